"""Lots of control beads, and the runs made with them."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from analysis.settings import Frozen
from instrument.text import Label

Rule = Literal["1-2s", "1-3s", "2-2s", "R-4s", "4-1s", "10x"]
Verdict = Literal["passed", "warning", "failed"]


class NewLot(Frozen):
    name: Label
    target_m_per_ml: float = Field(ge=0.1, le=1000)
    sd_m_per_ml: float = Field(ge=0.001, le=1000)
    """Of runs on this instrument. A label's range is usually two or three of them."""
    expires_on: date | None = None
    """The last day on which it may be used."""


class Lot(NewLot):
    """Its targets never change: retire it and enter it again."""

    id: int
    retired: bool

    @property
    def expired(self) -> bool:
        return self.expires_on is not None and self.expires_on < date.today()


class QcRun(Frozen):
    """One point of a Levey-Jennings chart, as it was judged when it was made."""

    lot_id: int
    exam_id: int | None
    measured_at: datetime
    operator: str | None
    value_m_per_ml: float
    z: float
    rules: tuple[Rule, ...]
    verdict: Verdict


class QcStatus(Frozen):
    state: Literal["not_set_up", "passed", "warning", "overdue", "failed"]
    message: str
    due_at: datetime | None = None
