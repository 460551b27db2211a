"""A bounded, head-centred summary of how one track looked."""

import cv2
import numpy as np

from analysis.arrays import Floats, Image, middle

PATCH_PX = 64
SAMPLES = 3
# A passing head changes a pixel a great deal, once; a beating tail changes it a little, always.
CHANGE_CAP_OF_BRIGHTNESS = 0.08


class PatchSummary:
    """A few single patches, the mean of all, and how much each pixel keeps changing."""

    def __init__(self) -> None:
        self.count = 0
        self._samples: list[Image] = []
        self._sample_every = 1
        self._sum = np.zeros((PATCH_PX, PATCH_PX), np.float32)
        self._change = np.zeros((PATCH_PX, PATCH_PX), np.float32)
        self._last: Image | None = None

    def add(self, fine: Image, centre_px: tuple[float, float], brightness: float) -> None:
        patch = cv2.getRectSubPix(fine, (PATCH_PX, PATCH_PX), centre_px, patchType=cv2.CV_32F)
        self._sum += patch
        if self._last is not None:
            change = cv2.absdiff(patch, self._last)
            self._change += np.minimum(change, CHANGE_CAP_OF_BRIGHTNESS * brightness, out=change)
        self._last = patch
        if self.count % self._sample_every == 0:
            self._samples.append(patch)
            if len(self._samples) == 2 * SAMPLES:
                # Thinning by half keeps the samples spread over the track, however long it gets.
                del self._samples[1::2]
                self._sample_every *= 2
        self.count += 1

    def planes(self) -> Floats:
        """The mean, the change and the samples, relative to the background and within ±1."""
        mean = self._sum / self.count
        background = middle(mean[::4, ::4]) + 1
        picks = (round(n * (len(self._samples) - 1) / (SAMPLES - 1)) for n in range(SAMPLES))
        change = self._change / max(self.count - 1, 1)
        planes = np.stack([mean + 1, change + background, *(self._samples[n] + 1 for n in picks)])
        return squash(planes / background - 1)


def squash(contrast: Floats) -> Floats:
    """Gives a faint tail a range like that of a glaring head."""
    return contrast / (np.abs(contrast) + np.float32(0.15))
