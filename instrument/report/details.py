"""Everything on the page that the result itself does not hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import numpy as np

from analysis.frame import Gray
from analysis.measurements import AnalysedField

Paper = Literal["a4", "letter"]

TRAIL_S = 1.0


@dataclass(frozen=True)
class Signature:
    """An approval or an amendment."""

    by: str
    at: datetime
    reason: str | None = None


@dataclass(frozen=True)
class TrackPicture:
    """One frame of one field. Its tracks are drawn over it, up to that frame."""

    analysed: AnalysedField
    field_number: int
    """From 1."""
    frame: int
    pixels: Gray
    """That frame or, where no video was kept, a plain gray picture of its size."""
    corrections: Mapping[int, bool] = field(default_factory=dict)
    """The tracks that an operator marked as sperm, or as not."""
    y_scale: float = 1.0
    """From the paths' rows to the picture's, where a file's pixels are not square."""


@dataclass(frozen=True)
class Details:
    """What is None is left off the page. Times print in the zone that they carry."""

    specimen_id: str
    lab_name: str | None = None
    lab_lines: tuple[str, ...] = ()
    """Address, telephone and the like."""
    patient_id: str | None = None
    order_number: str | None = None
    operator: str | None = None
    temperature_c: float | None = None
    collected_at: datetime | None = None
    analysed_at: datetime | None = None
    printed_at: datetime | None = None
    exam: str | None = None
    instrument: str | None = None
    version: int | None = None
    approval: Signature | None = None
    """Without one, the page says that it is preliminary."""
    amendment: Signature | None = None
    """Who changed an approved result, and why."""
    calibration_note: str | None = None
    """Follows the calibration's line: its date and reference method, say."""
    picture: TrackPicture | None = None
    paper: Paper = "a4"


def frame_to_show(analysed: AnalysedField) -> int:
    """Late enough for the trails to have their length, and not a blank one."""
    measured, frames = analysed.measurement, analysed.paths.frame
    share = min(1.0, 1.5 * TRAIL_S / (measured.duration_s or 1))
    wanted = measured.first_frame + int(share * (measured.frames - 1))
    return int(frames[np.abs(frames - wanted).argmin()]) if len(frames) else wanted
