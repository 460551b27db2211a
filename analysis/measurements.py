"""What the analysis keeps of a field. Results are computed from this, with no video."""

import io
from dataclasses import dataclass, fields
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from analysis.settings import Frozen

RejectionCode = Literal[
    "out_of_focus",
    "featureless",
    "too_dark",
    "saturated",
    "frozen",
    "frames_lost",
    "too_short",
    "flow_too_fast",
    "slide_moved",
    "bubble",
    "too_crowded",
]


class Rejection(Frozen):
    code: RejectionCode
    message: str
    """What was wrong and what the operator should do."""


class Kinematics(Frozen):
    """Of one head's drift-corrected path."""

    vcl_um_per_s: float
    vsl_um_per_s: float
    vap_um_per_s: float
    lin: float
    str: float
    wob: float
    alh_um: float
    bcf_hz: float


class TrackMeasurement(Frozen):
    """One object followed through a field, sperm or not."""

    track: int
    presence: float
    """The share of the field's frames that show it inside the counted area."""
    duration_s: float
    sperm_probability: float
    bead_probability: float
    forward_um_per_s: float
    """Net drift-corrected gain over one second, averaged along the track."""
    tail_beats: bool
    kinematics: Kinematics


class FieldMeasurement(Frozen):
    rejection: Rejection | None
    first_frame: int
    frames: int
    frames_lost: int
    duration_s: float
    frame_rate_hz: float
    """Of distinct pictures, from their timestamps."""
    um_per_px: float
    area_um2: float
    """The counted area: the view less a margin in which heads are cut off."""
    foreground_share: float
    """A_fg, in µm² of edge proposals per µm² of field."""
    drift_um_per_s: tuple[float, float] | None
    model_version: str
    tracks: tuple[TrackMeasurement, ...]


@dataclass(frozen=True)
class Paths:
    """One row for each frame of each track, in the source's pixels, with drift left in."""

    frame: NDArray[np.int32]
    track: NDArray[np.int32]
    x_px: NDArray[np.float32]
    y_px: NDArray[np.float32]

    def to_bytes(self) -> bytes:
        packed = io.BytesIO()
        np.savez(packed, **{column.name: getattr(self, column.name) for column in fields(self)})
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        return cls(**np.load(io.BytesIO(packed)))


@dataclass(frozen=True)
class AnalysedField:
    measurement: FieldMeasurement
    paths: Paths
