"""Pictures to tracklets: detect, link, and gather how each tracklet looks."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from analysis.arrays import Floats, Ints
from analysis.detect.detections import Detections, Detector
from analysis.engine.picture import Picture
from analysis.track.between import follow
from analysis.track.linking import Linker
from analysis.track.patches import PatchSummary
from analysis.track.sightings import SightingLog

# At up to 33 a second, every picture goes to the detector.
DETECT_EVERY_S = 0.03
STILL_STEP_UM = 0.25
# Over much more than 3 s a still sperm turns, and its mean looks like a beating tail. A long
# tracklet gives a look of that length, rests, and gives another.
LOOK_PATCHES = 36
REST_S = 5.0
# Uneven, so that no tail beat can keep in step and look still.
_TICKS_S = (0.055, 0.09, 0.125, 0.09, 0.055, 0.125, 0.09)


@dataclass(frozen=True)
class Look:
    tracklet: int
    planes: Floats
    patches: int


class _Detected(NamedTuple):
    picture: Picture
    time_s: float
    ids: Ints
    xy_um: Floats
    score: Floats


class Tracker:
    def __init__(self, detect: Detector) -> None:
        self.log = SightingLog()
        self.ticks_s: list[float] = []
        """The times, about ten a second, of the pictures on which the slower work is done."""
        self._detect = detect
        self._linker = Linker()
        self._summaries: dict[int, PatchSummary] = {}
        self._resting: dict[int, float] = {}
        self._last: _Detected | None = None
        self._skipped: list[tuple[Picture, float]] = []
        self._detection_due_s = self._tick_due_s = -np.inf

    def detect_if_due(self, picture: Picture, time_s: float) -> Detections | None:
        """Shares nothing with `add`, so it may run ahead of it on another thread."""
        if time_s < self._detection_due_s:
            return None
        self._detection_due_s = time_s + DETECT_EVERY_S
        return self._detect(picture)

    def add(self, picture: Picture, time_s: float, found: Detections | None) -> list[Look]:
        """Returns the looks that are complete."""
        if found is None:
            self._skipped.append((picture, time_s))
            return []
        seen = self._link(picture, time_s, found)
        if time_s < self._tick_due_s:
            return []
        self._tick_due_s = time_s + _TICKS_S[len(self.ticks_s) % len(_TICKS_S)]
        self.ticks_s.append(time_s)
        # The detector's jitter would make a still tail seem to beat.
        self._take_patches(picture, seen.ids, self._linker.steadied_um(seen.ids, seen.xy_um))
        open_ids = set(self._linker.open_ids.tolist())
        self._resting = {id_: s for id_, s in self._resting.items() if s > time_s}
        full = {id_ for id_, summary in self._summaries.items() if summary.count == LOOK_PATCHES}
        self._resting |= dict.fromkeys(full, time_s + REST_S)
        return self._close(full | (self._summaries.keys() - open_ids))

    def finish(self) -> list[Look]:
        if self._skipped:
            picture, time_s = self._skipped.pop()
            self._link(picture, time_s, self._detect(picture))
        return self._close(set(self._summaries))

    def _link(self, picture: Picture, time_s: float, found: Detections) -> _Detected:
        last = self._last
        ids = self._linker.link(time_s, time_s - last.time_s if last else 0.0, found)
        linked = ids >= 0
        seen = _Detected(picture, time_s, ids[linked], found.xy_um[linked], found.score[linked])
        if last is not None and self._skipped:
            self._fill_in(last, seen)
        self.log.add(time_s, seen.ids, seen.xy_um, seen.score)
        self._last, self._skipped = seen, []
        return seen

    def _fill_in(self, before: _Detected, after: _Detected) -> None:
        ids, first, second = np.intersect1d(before.ids, after.ids, True, True)
        step_um = after.xy_um[second] - before.xy_um[first]
        moved = np.hypot(*step_um.T) > STILL_STEP_UM
        if not moved.any():
            return
        ids, first, step_um = ids[moved], first[moved], step_um[moved]
        from_um, score = before.xy_um[first], before.score[first]
        for picture, time_s in self._skipped:
            share = (time_s - before.time_s) / (after.time_s - before.time_s)
            xy_um, sure = follow(before.picture, from_um, picture, from_um + share * step_um)
            self.log.add(time_s, ids[sure], xy_um[sure], score[sure])

    def _take_patches(self, picture: Picture, ids: Ints, xy_um: Floats) -> None:
        brightness = cv2.mean(picture.coarse)[0]
        centres_px = picture.to_px(xy_um, picture.fine).clip(0).tolist()
        for tracklet, centre_px in zip(ids.tolist(), centres_px, strict=True):
            if tracklet in self._resting:
                continue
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
