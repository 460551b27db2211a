"""What goes into the analysis, from a file or a camera alike."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Gray = NDArray[np.uint8]


@dataclass(frozen=True, slots=True)
class Frame:
    pixels: Gray
    """Rows by columns, one channel."""
    time_s: float
    """When it was taken, from any origin. A gap in time is how lost frames show."""
    number: int
    """Its place in the source, from 0. Exported tracks refer to it."""
