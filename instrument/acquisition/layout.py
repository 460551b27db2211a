"""Where on the slide the fields lie, and at what height the focus is expected there."""

import math
from typing import NamedTuple

import numpy as np

from instrument.acquisition.protocol import ExamProtocol
from instrument.devices.config import Range
from instrument.devices.interfaces import Position

# A slope is believed only from points spread further than this; closer ones show focus noise.
_TILT_BASELINE_UM = 100.0


class Place(NamedTuple):
    x_um: float
    y_um: float


def field_places(
    protocol: ExamProtocol, view_um: float, x_range_um: Range, y_range_um: Range
) -> list[Place]:
    """A square spiral from the slip's centre, so that each move is short.

    `view_um` is the picture's longer side, so it does not matter which way the camera is turned.
    """
    pitch_um = view_um + protocol.gap_um
    rings = math.floor((protocol.reach_um - view_um / 2) / pitch_um)
    steps = range(-rings, rings + 1)
    cells = sorted(
        ((column, row) for column in steps for row in steps),
        key=lambda cell: (max(map(abs, cell)), math.atan2(cell[1], cell[0]) % math.tau),
    )
    places = (Place(column * pitch_um, row * pitch_um) for column, row in cells)
    return [
        place
        for place in places
        if x_range_um[0] <= place.x_um <= x_range_um[1]
        and y_range_um[0] <= place.y_um <= y_range_um[1]
    ]


def expected_focus(place: Place, focused: list[Position], z_range_um: Range) -> Position:
    """On the tilted plane through the places focused so far; at the nominal focus before any."""
    if not focused:
        return Position(*place, 0.0)
    points = np.array([(point.x_um, point.y_um, point.z_um) for point in focused])
    centre = points.mean(axis=0)
    across, heights = (points - centre)[:, :2], (points - centre)[:, 2]
    tilt = np.linalg.solve(across.T @ across + _TILT_BASELINE_UM**2 * np.eye(2), across.T @ heights)
    z_um = centre[2] + tilt @ (np.array(place) - centre[:2])
    return Position(*place, float(np.clip(z_um, *z_range_um)))
