"""What either detector hands to the linker."""

from collections.abc import Callable
from typing import NamedTuple

from analysis.arrays import Floats
from analysis.engine.picture import Picture


class Detections(NamedTuple):
    xy_um: Floats
    score: Floats
    """From 0 to 1. A weak detection can continue a track but not start one."""


Detector = Callable[[Picture], Detections]
