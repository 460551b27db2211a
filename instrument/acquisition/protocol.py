"""How much of a slide an exam looks at."""

from typing import Self

from pydantic import Field, model_validator

from analysis.settings import Frozen


class ExamProtocol(Frozen):
    min_fields: int = Field(5, ge=1, le=500)
    """With fewer usable fields there is no result."""
    max_fields: int = Field(12, ge=1, le=500)
    target_sperm: int | None = Field(400, ge=1)
    """Between `min_fields` and `max_fields`, the exam ends once this many are assessed."""
    max_replacements: int = Field(6, ge=0, le=500)
    """How many rejected fields are made up for."""
    field_s: float = Field(3.0, ge=1, le=30)
    flow_wait_s: float = Field(5.0, ge=0, le=120)
    """After a field rejected for flow, before the next."""
    autofocus: bool = True
    focus_reach_um: float = Field(60.0, ge=40, le=500)
    """How far above and below the nominal focus the first search looks."""
    focus_attempts: int = Field(6, ge=1, le=100)
    """How many places are tried for the first focus."""
    gap_um: float = Field(200.0, ge=0, le=5000)
    """Between the edges of neighbouring fields."""
    reach_um: float = Field(6000.0, gt=0, le=10000)
    """From the slip's centre, in X and in Y. The default keeps 5 mm inside a 22 mm slip."""

    @model_validator(mode="after")
    def _fields_in_order(self) -> Self:
        if self.min_fields > self.max_fields:
            raise ValueError("min_fields must not be above max_fields")
        return self

    def wants_more(self, accepted: int, rejected: int, sperm: float) -> bool:
        if rejected > self.max_replacements or accepted >= self.max_fields:
            return False
        return accepted < self.min_fields or self.target_sperm is None or sperm < self.target_sperm

    def for_replay(self, videos: int) -> "ExamProtocol":
        """Every video is a field, and none can be focused, waited for or replaced."""
        return ExamProtocol(
            min_fields=1,
            max_fields=videos,
            target_sperm=None,
            max_replacements=videos,
            field_s=self.field_s,
            flow_wait_s=0,
            autofocus=False,
        )


BUILT_IN_PROTOCOLS = {
    "standard": ExamProtocol(),
    "low-count": ExamProtocol(
        min_fields=10,
        max_fields=60,
        target_sperm=100,
        max_replacements=15,
        field_s=2.0,
        focus_attempts=20,
    ),
}
