"""Pictures to tracklets: detect, link, and keep each tracklet's look until it ends."""

from dataclasses import dataclass

import cv2
import numpy as np

from analysis.arrays import Floats, Ints
from analysis.detect.detections import Detector
from analysis.engine.picture import Picture
from analysis.track.linking import Linker
from analysis.track.patches import PatchSummary
from analysis.track.sightings import SightingLog


@dataclass(frozen=True)
class Look:
    tracklet: int
    planes: Floats
    patches: int


class Tracker:
    def __init__(self, detect: Detector) -> None:
        self.log = SightingLog()
        self._detect = detect
        self._linker = Linker()
        self._summaries: dict[int, PatchSummary] = {}
        self._last_s: float | None = None

    def add(self, picture: Picture, time_s: float, take_patches: bool) -> list[Look]:
        """Returns the looks of tracklets that have ended."""
        found = self._detect(picture)
        step_s = 0.0 if self._last_s is None else time_s - self._last_s
        self._last_s = time_s
        ids = self._linker.link(time_s, step_s, found)
        linked = ids >= 0
        self.log.add(time_s, ids[linked], found.xy_um[linked], found.score[linked])
        if not take_patches:
            return []
        self._take_patches(picture, ids[linked], found.xy_um[linked])
        return self._close(self._summaries.keys() - set(self._linker.open_ids.tolist()))

    def finish(self) -> list[Look]:
        return self._close(set(self._summaries))

    def _take_patches(self, picture: Picture, ids: Ints, xy_um: Floats) -> None:
        brightness = cv2.mean(picture.coarse)[0]
        centres_px = picture.to_px(xy_um, picture.fine).clip(0).tolist()
        for tracklet, centre_px in zip(ids.tolist(), centres_px, strict=True):
            if tracklet not in self._summaries:
                self._summaries[tracklet] = PatchSummary()
            self._summaries[tracklet].add(picture.fine, centre_px, brightness)

    def _close(self, ended: set[int]) -> list[Look]:
        summaries = {tracklet: self._summaries.pop(tracklet) for tracklet in sorted(ended)}
        return [
            Look(tracklet, summary.planes(), summary.count)
            for tracklet, summary in summaries.items()
            if summary.count > 1
        ]


class Ticker:
    """Picks the pictures, about ten a second, on which the slower work is done."""

    # Uneven, so that no tail beat can keep in step and look still.
    _INTERVALS_S = (0.055, 0.09, 0.125, 0.09, 0.055, 0.125, 0.09)

    def __init__(self) -> None:
        self.count = 0
        self._due_s = -np.inf

    def ticks(self, time_s: float) -> bool:
        if time_s < self._due_s:
            return False
        self._due_s = time_s + self._INTERVALS_S[self.count % len(self._INTERVALS_S)]
        self.count += 1
        return True
