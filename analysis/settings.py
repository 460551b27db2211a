"""Everything besides the pictures that a result depends on."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MIN_UM_PER_PX = 0.1
MAX_UM_PER_PX = 1.2
UmPerPx = Annotated[float, Field(ge=MIN_UM_PER_PX, le=MAX_UM_PER_PX)]

Chamber = Literal["wet-mount", "makler", "leja", "custom"]
CHAMBER_DEPTH_UM: dict[Chamber, float] = {"wet-mount": 20.7, "makler": 10.0, "leja": 20.0}


class Frozen(BaseModel):
    """A value at a boundary: immutable, finite, and with no unknown key."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class AnalysisSettings(Frozen):
    detector: Literal["network", "edges"] = "network"
    counting: Literal["sperm", "beads"] = "sperm"
    """Beads are counted in place of sperm for quality control, and have no motility."""
    model_folder: Path | None = None
    """Retrained networks to use in place of the shipped ones."""
    rapid_um_per_s: float = Field(25.0, gt=0)
    slow_um_per_s: float = Field(5.0, gt=0)
    fast_um_per_s: float = Field(34.5, gt=0)
    fast_line_percent: float = Field(58.0, ge=0, le=100)

    @model_validator(mode="after")
    def _grades_in_order(self) -> Self:
        if self.slow_um_per_s >= self.rapid_um_per_s:
            raise ValueError("slow_um_per_s must be below rapid_um_per_s")
        return self


class Preparation(Frozen):
    """How the specimen was put on the slide."""

    chamber: Chamber = "custom"
    depth_um: float = Field(20.0, ge=2, le=200)
    """Set by the chamber unless that is `custom`."""
    dilution: float = Field(1.0, ge=1, le=1000)
    """Final volume ÷ volume of semen: 5 for one part in five."""
    volume_ml: float | None = Field(None, gt=0, le=50)
    """The whole ejaculate, for total counts."""

    @model_validator(mode="before")
    @classmethod
    def _depth_of_chamber(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        for chamber, depth_um in CHAMBER_DEPTH_UM.items():
            if given.get("chamber") == chamber:
                if given.get("depth_um") not in (None, depth_um):
                    raise ValueError(
                        f"a {chamber} chamber is {depth_um:g} µm deep; "
                        "choose the custom chamber for another depth"
                    )
                return {**given, "depth_um": depth_um}
        return given


class Calibration(Frozen):
    """The line C = α·x + β, in M/mL of what is on the slide, before any dilution is undone."""

    version: int
    predictor: Literal["count", "area"]
    alpha: float = Field(gt=0)
    beta: float
    range_m_per_ml: tuple[float, float] | None = None
    """What the fit covered. A result outside it is flagged."""


class TrackCorrection(Frozen):
    field: int = Field(ge=0)
    track: int = Field(ge=0)
    sperm: bool


class Corrections(Frozen):
    """What an operator changed on review. Fields count from 0."""

    excluded_fields: tuple[int, ...] = ()
    tracks: tuple[TrackCorrection, ...] = ()
