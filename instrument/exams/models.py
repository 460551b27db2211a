"""An exam as it is asked for, stored and served."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import StringConstraints

from analysis.results import Source, SpecimenResult
from analysis.settings import Frozen, Preparation

Label = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=64, pattern=r"^\P{Cc}*$"),
]
"""A short typed or scanned text, with no control characters."""

ExamState = Literal["running", "complete", "cancelled", "failed"]
FocusState = Literal["found", "not_found", "fixed"]
ResultReason = Literal["exam", "reanalysis"]


class ExamRequest(Frozen):
    specimen_id: Label
    protocol: Label = "standard"
    preparation: Preparation | None = None
    """Left out, the instrument's configured preparation."""


class Capture(Frozen):
    """How one field was filmed."""

    x_um: float
    y_um: float
    z_um: float
    focus: FocusState
    """`fixed` where autofocus is off."""
    exposure_s: float
    lamp: float
    frames_dropped: int = 0
    """By a full queue. Frames that the camera lost show in the measurement."""


class ResultVersion(Frozen):
    version: int
    """From 1. A version never changes."""
    created_at: datetime
    reason: ResultReason
    analysis: int
    """Which analysis of the fields it was computed from: 1, then one more for each reanalysis."""
    result: SpecimenResult


class ExamSummary(Frozen):
    id: int
    specimen_id: str
    state: ExamState
    message: str | None
    """Why it has no result, and what to do."""
    source: Source
    protocol: str
    started_at: datetime
    ended_at: datetime | None


class Exam(ExamSummary):
    preparation: Preparation
    result_version: int | None
    result: SpecimenResult | None
    """The newest version. Only a complete exam has one."""
    video_kept: bool
