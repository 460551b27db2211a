"""Sorts arriving frames into fresh pictures and those that hold nothing new."""

from collections import deque
from enum import IntEnum
from statistics import median

import cv2
import numpy as np

from analysis.arrays import Image

DARKEST_MEAN = 15
SATURATED_LEVEL = 250
MOST_SATURATED_SHARE = 0.3
FLAT_RANGE = 2
# A codec does not give back a repeated frame exactly. Sensor noise alone changes more than this.
REPEAT_MEAN_CHANGE = 0.06
REPEAT_PEAK_CHANGE = 14
REPEAT_SHARE_OF_USUAL = 0.2


class Verdict(IntEnum):
    FRESH = 0
    REPEAT = 1
    DARK = 2
    SATURATED = 3
    FLAT = 4


class FrameScreen:
    def __init__(self) -> None:
        self._last: Image | None = None
        self._changes: deque[tuple[float, float]] = deque(maxlen=9)

    def judge(self, pixels: Image) -> Verdict:
        sample = np.ascontiguousarray(pixels[::3, ::3])
        darkest, brightest, _, _ = cv2.minMaxLoc(sample)
        if cv2.mean(sample)[0] < DARKEST_MEAN:
            return Verdict.DARK
        if np.count_nonzero(sample >= SATURATED_LEVEL) > MOST_SATURATED_SHARE * sample.size:
            return Verdict.SATURATED
        if brightest - darkest <= FLAT_RANGE:
            return Verdict.FLAT
        last, self._last = self._last, pixels
        return Verdict.REPEAT if last is not None and self._repeats(pixels, last) else Verdict.FRESH

    def _repeats(self, pixels: Image, last: Image) -> bool:
        mean = cv2.norm(pixels, last, cv2.NORM_L1) / pixels.size
        peak = cv2.norm(pixels, last, cv2.NORM_INF)
        if mean <= REPEAT_MEAN_CHANGE and peak <= REPEAT_PEAK_CHANGE:
            return True
        if self._changes:
            usual_mean, usual_peak = map(median, zip(*self._changes, strict=True))
            if max(mean / usual_mean, peak / usual_peak) < REPEAT_SHARE_OF_USUAL:
                return True
        self._changes.append((mean, peak))
        return False
