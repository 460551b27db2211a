"""How a track of each grade is marked, in the overlay and on paper."""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from analysis.arrays import Floats
from analysis.measure.grades import grade_of, is_counted
from analysis.measurements import TrackMeasurement
from analysis.results import Grade
from analysis.settings import AnalysisSettings

Mark = Grade | Literal["bead", "other"]

CLEAR_RADIUS_UM = 5.5
"""Nothing of a track's mark is drawn this near its head."""


class Style(NamedTuple):
    label: str
    rgb: tuple[int, int, int]


# Light, to show on a dimmed picture. The shapes differ too, for colour-blind readers.
STYLES: dict[Mark, Style] = {
    "rapid": Style("rapid", (40, 215, 150)),
    "slow": Style("slow", (245, 215, 60)),
    "non_progressive": Style("non-progressive", (105, 190, 250)),
    "immotile": Style("immotile", (255, 125, 140)),
    "bead": Style("bead", (40, 215, 150)),
    "other": Style("not counted", (185, 185, 185)),
}
WITH_TRAIL: tuple[Mark, ...] = ("rapid", "slow")


def mark_of(
    track: TrackMeasurement, settings: AnalysisSettings, counted: bool | None = None
) -> Mark:
    """`counted` is an operator's word, in place of the classifier's."""
    if not (is_counted(track, settings) if counted is None else counted):
        return "other"
    return "bead" if settings.counting == "beads" else grade_of(track, settings)


def legend(settings: AnalysisSettings) -> list[Mark]:
    beads = settings.counting == "beads"
    return [mark for mark in STYLES if mark == "other" or (mark == "bead") == beads]


@cache
def outline(mark: Mark) -> Floats:
    """Strokes × points × (x, y), round a clear radius of 1, with y downward."""
    if mark == "other":
        return np.array([[[side, -0.3], [side, 0.3]] for side in (-0.8, 0.8)])
    corners = {"slow": 4, "non_progressive": 3, "immotile": 4}.get(mark, 16)
    turn = 0 if mark == "slow" else np.pi / 2 + np.pi / corners
    angles = turn + 2 * np.pi * np.arange(corners + 1) / corners
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) / np.sqrt(np.cos(np.pi / corners))
    return np.asarray(ring[np.newaxis])


def dimming(pixels_mean: float) -> float:
    """The gain that makes a bright field dark enough for the marks."""
    return min(1.0, 105 / max(pixels_mean, 1))
