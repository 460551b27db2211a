"""Where on the slide the fields lie."""

import math
from typing import NamedTuple

from instrument.acquisition.protocol import ExamProtocol
from instrument.devices.config import Range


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
