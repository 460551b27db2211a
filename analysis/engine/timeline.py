"""Every frame that arrived: its number, its time, and whether it was a fresh picture."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from analysis.arrays import Floats, Ints, runs
from analysis.quality.screening import Verdict


@dataclass(frozen=True)
class Timeline:
    number: Ints
    time_s: Floats
    verdict: Ints

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(self.number[rows], self.time_s[rows], self.verdict[rows])

    @cached_property
    def fresh_s(self) -> Floats:
        return self.time_s.compress(self.verdict == Verdict.FRESH)

    @cached_property
    def step_s(self) -> float:
        return float(np.median(np.diff(self.time_s))) if len(self.time_s) > 1 else 0.0

    @property
    def ends_s(self) -> tuple[float, float]:
        return (self.time_s[0], self.time_s[-1]) if len(self.time_s) else (0.0, 0.0)

    @property
    def duration_s(self) -> float:
        return float(np.ptp(self.time_s)) + self.step_s if len(self.time_s) else 0.0

    @property
    def rate_hz(self) -> float:
        return len(self.fresh_s) / self.duration_s if self.duration_s else 0.0

    @property
    def frames_lost(self) -> int:
        """Blank frames, and those missing from gaps in time. A repeat is padding, not a loss."""
        steps = np.diff(self.time_s) / (self.step_s or 1)
        missing = (steps[steps > 1.75].round() - 1).sum()
        return int(missing + (self.verdict > Verdict.REPEAT).sum())

    def frozen_s(self, longer_than_s: float) -> float:
        """The time spent in long runs of one picture."""
        repeats = self.verdict == Verdict.REPEAT
        lengths_s = [(r.stop - r.start) * self.step_s for r in runs(repeats) if repeats[r.start]]
        return sum(length_s for length_s in lengths_s if length_s > longer_than_s)

    def shown_s(self) -> Floats:
        """For each frame, the time of the picture that it shows: a repeat shows an earlier one."""
        own_s = np.where(self.verdict == Verdict.REPEAT, -np.inf, self.time_s)
        return np.maximum.accumulate(own_s)
