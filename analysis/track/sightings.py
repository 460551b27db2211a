"""The table that tracking builds and every later step reads."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from analysis.arrays import Floats, Ints, Mask, runs


@dataclass(frozen=True)
class Sightings:
    """One row for each time that an object was seen, sorted by track and then by time."""

    track: Ints
    time_s: Floats
    xy_um: Floats
    score: Floats

    def __getitem__(self, rows: slice | Mask | Ints) -> Self:
        return type(self)(self.track[rows], self.time_s[rows], self.xy_um[rows], self.score[rows])

    def __len__(self) -> int:
        return len(self.track)

    def renamed(self, track: Ints) -> Self:
        return replace(self, track=track)[np.lexsort((self.time_s, track))]

    def beside(self, other: Self) -> Self:
        """Both tables as one, with the other's tracks renumbered to follow these."""
        return type(self)(
            np.concatenate([self.track, other.track + self.track.max(initial=0) + 1]),
            np.concatenate([self.time_s, other.time_s]),
            np.concatenate([self.xy_um, other.xy_um]),
            np.concatenate([self.score, other.score]),
        )

    def between(self, start_s: float, end_s: float) -> Self:
        return self[(self.time_s >= start_s) & (self.time_s <= end_s)]

    def each_track(self) -> list[Self]:
        return [self[run] for run in runs(self.track)]

    def lines(self, weight: Floats | None = None) -> "Lines":
        """A least-squares line through each track."""
        ids, row = np.unique(self.track, return_inverse=True)
        weights = np.ones(len(self)) if weight is None else weight
        total = np.bincount(row, weights)

        def mean(values: Floats) -> Floats:
            return np.bincount(row, weights * values) / total

        time_s = mean(self.time_s)
        xy_um = np.column_stack([mean(axis) for axis in self.xy_um.T])
        from_mean_s, from_mean_um = self.time_s - time_s[row], self.xy_um - xy_um[row]
        spread_s2 = mean(from_mean_s**2)
        velocity = np.column_stack([mean(from_mean_s * axis) for axis in from_mean_um.T])
        velocity /= spread_s2[:, None] + 1e-9
        residual_um = np.linalg.norm(from_mean_um - velocity[row] * from_mean_s[:, None], axis=1)
        return Lines(ids, time_s, xy_um, velocity, np.sqrt(12 * spread_s2), mean(residual_um))


@dataclass(frozen=True)
class Lines:
    """One row for each track: where it was at its mean time, and how it moved."""

    track: Ints
    time_s: Floats
    xy_um: Floats
    velocity_um_per_s: Floats
    span_s: Floats
    residual_um: Floats

    def at(self, rows: Ints, time_s: Floats | float) -> Floats:
        since_s = time_s - self.time_s[rows]
        return self.xy_um[rows] + self.velocity_um_per_s[rows] * since_s[:, None]


class SightingLog:
    """Collects sightings picture by picture."""

    def __init__(self) -> None:
        self._pictures: list[tuple[float, Floats]] = []

    def add(self, time_s: float, track: Ints, xy_um: Floats, score: Floats) -> None:
        self._pictures.append((time_s, np.column_stack([track, xy_um, score])))

    def table(self, last_s: float = np.inf) -> Sightings:
        first = len(self._pictures)
        while first and self._pictures[first - 1][0] >= self._pictures[-1][0] - last_s:
            first -= 1
        pictures = self._pictures[first:]
        rows = np.concatenate([np.zeros((0, 4)), *(rows for _, rows in pictures)])
        time_s = np.repeat([time_s for time_s, _ in pictures], [len(r) for _, r in pictures] or 0)
        track = rows[:, 0].astype(np.int64)
        return Sightings(track, time_s, rows[:, 1:3], rows[:, 3])[np.argsort(track, kind="stable")]
