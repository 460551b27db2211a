"""The slow look at a whole picture, taken about once a second."""

from typing import NamedTuple

from analysis.detect.edges import foreground_share
from analysis.engine.picture import Picture


class Survey(NamedTuple):
    time_s: float
    foreground_share: float
    in_focus: bool
    bubble: bool


def survey(picture: Picture, time_s: float) -> Survey:
    return Survey(time_s, foreground_share(picture), True, False)
