"""Where the specimen lies, from pictures of it taken at several heights."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from analysis.arrays import Floats
from analysis.engine.picture import FINE_UM_PER_PX, Picture
from analysis.frame import Gray

# Each band is the difference of two Gaussian blurs.
_FINE_BAND_UM = (0.3, 0.5)
_BROAD_BAND_UM = (0.8, 1.3)
_TILE_UM = 4.0
# A camera's encoder may flatten an empty tile, and rounding to 8 bits leaves at least this much.
_LEAST_NOISE = np.array([1e-6, 2e-7])
_ABOVE_NOISE = 2.5
_MEAN_NOISE = 1.1  # Of its median.
_LOG_LEVEL = np.log1p(np.arange(256, dtype=np.float32))


class Layer(NamedTuple):
    z_um: float
    """The middle of what is sharp."""
    sharpness: Floats
    """Of each picture, with 1 for the sharpest."""
    evidence: float
    """By how many standard errors the most detailed picture beats the least detailed."""


class FocusScorer:
    """Only what moves with the stage is evidence of focus.

    `shifted` were taken with the stage at different places, so their median is what stays put:
    dirt on the optics, the sensor's flaws and uneven light. Every picture is divided by it.
    """

    def __init__(self, shifted: Sequence[Gray], um_per_px: float) -> None:
        self._um_per_px = um_per_px
        self._fixed = _median([self._log_light(pixels) for pixels in shifted])

    def detail(self, pixels: Gray) -> Floats:
        """The power of the fine and of the broad band, in tiles about the size of a head."""
        light = self._log_light(pixels) - self._fixed
        tile_px = round(_TILE_UM / FINE_UM_PER_PX)
        rows, columns = (size // tile_px for size in light.shape)
        light = light[: rows * tile_px, : columns * tile_px]
        tiles = []
        for band_um in (_FINE_BAND_UM, _BROAD_BAND_UM):
            near, far = (cv2.GaussianBlur(light, (0, 0), um / FINE_UM_PER_PX) for um in band_um)
            power = np.square(near - far)
            tiles.append(cv2.resize(power, (columns, rows), interpolation=cv2.INTER_AREA).ravel())
        return np.array(tiles)

    def _log_light(self, pixels: Gray) -> Floats:
        """Relative to its mean, so that a flickering lamp changes nothing."""
        light = cv2.LUT(Picture.from_pixels(pixels, self._um_per_px).fine, _LOG_LEVEL)
        return np.asarray(light - cv2.mean(light)[0])


def locate_layer(heights_um: Sequence[float], details: Sequence[Floats]) -> Layer:
    """From evenly spaced pictures of one place. Cells may swim between them."""
    power = np.array(details)
    power /= np.maximum(np.median(power, axis=2).min(axis=0), _LEAST_NOISE)[:, None]
    sharpness = _sharpness(power)
    weight = sharpness**2
    weight -= 0.7 * weight.min()
    return Layer(float(np.average(heights_um, weights=weight)), sharpness, _evidence(power[:, 0]))


def _sharpness(power: Floats) -> Floats:
    """Fine detail ÷ the root of broad detail, over the tiles that hold something.

    In bright field a cell is faint at exact focus and darkest some µm to one side, and the more
    so in the broad band. The ratio takes that lean out, and phase contrast has none to take.
    """
    broad_power = power[:, 1:]
    # The root keeps one clump from outvoting a dozen sperm.
    say = (broad_power > _ABOVE_NOISE) / np.sqrt(np.maximum(broad_power, _ABOVE_NOISE))
    fine, broad = np.maximum((say * (power - _MEAN_NOISE)).mean(axis=2).T, 1e-6)
    sharpness = fine / np.sqrt(broad + 0.1 * broad.max())
    return np.asarray(sharpness / sharpness.max())


def _evidence(fine_power: Floats) -> float:
    contrast = np.sqrt(np.maximum(fine_power, _ABOVE_NOISE))
    totals = contrast.sum(axis=1)
    gain = contrast[totals.argmax()] - contrast[totals.argmin()]
    return float(gain.sum() / np.sqrt(np.square(gain).sum() + 1))


def _median(pictures: list[Floats]) -> Floats:
    """By a bubble sort of whole pictures, which for so few is ten times as fast as NumPy's."""
    for end in range(len(pictures) - 1, len(pictures) // 2 - 1, -1):
        for n in range(end):
            pair = pictures[n], pictures[n + 1]
            pictures[n], pictures[n + 1] = np.minimum(*pair), np.maximum(*pair)
    return pictures[len(pictures) // 2]
