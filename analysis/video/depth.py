"""One fixed mapping from a recording's 10 to 16 bits, or floats, to the analysis's 8."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from analysis.frame import Gray
from analysis.video.source import Pixels

_SENSOR_CEILINGS = (255, 1023, 4095, 16383, 65535)
_HEADROOM = 1.25
_LEAST_SPAN = 0.25
"""The share of the gray scale that a picture is given at least."""


@dataclass(frozen=True)
class Levels:
    """Linear, and the same for every frame, so that no flicker is added or hidden."""

    black: float
    white: float

    @classmethod
    def of(cls, samples: Iterable[Pixels]) -> Self:
        """White is a little above the brightest detail, and never above the sensor's ceiling.

        So dim data fills the scale, and a pixel that saturated the sensor reads 255.
        """
        darkest, brightest, highest = [], [], 0.0
        for pixels in samples:
            values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
            highest = max(highest, float(values.max()))
            without_hot_pixels = cv2.medianBlur(values, 3)
            darkest.append(without_hot_pixels.min())
            brightest.append(without_hot_pixels.max())
        if not darkest:
            return cls(0.0, 1.0)
        # Quartiles, since a sampled frame may be blank or a flash.
        dark = float(np.quantile(darkest, 0.25, method="higher"))
        bright = float(np.quantile(brightest, 0.75, method="lower"))
        # Faint detail on a high pedestal would be left with a few gray levels.
        span = min(bright - min(dark, 0), (bright - dark) / _LEAST_SPAN) or bright or 1.0
        black = bright - span
        ceiling: float = next((top for top in _SENSOR_CEILINGS if top >= highest), np.inf)
        if highest > 0.95 * ceiling:  # Many sensors clip a little short of their last code.
            ceiling = highest
        return cls(black, min(black + _HEADROOM * span, ceiling))

    def to_8_bits(self, pixels: Pixels) -> Gray:
        if pixels.dtype != np.uint16:
            pixels = pixels.astype(np.float32)
        gain = 255 / (self.white - self.black)
        scaled = cv2.addWeighted(pixels, gain, pixels, 0, -gain * self.black, dtype=cv2.CV_8U)
        return np.asarray(scaled, np.uint8)
