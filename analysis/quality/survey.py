"""The slow look at a whole picture, taken about once a second."""

from typing import NamedTuple

from analysis.arrays import Floats
from analysis.detect.edges import foreground_share
from analysis.engine.networks import Network
from analysis.engine.picture import Picture
from analysis.quality.bubbles import shows_bubble
from analysis.quality.focus import focus_evidence


class Survey(NamedTuple):
    time_s: float
    foreground_share: float
    focus: Floats
    """For each tile, the probabilities that it is sharp and that it is blurred."""
    bubble: bool


def survey(focus_judge: Network, picture: Picture, time_s: float) -> Survey:
    focus = focus_evidence(focus_judge, picture)
    return Survey(time_s, foreground_share(picture), focus, shows_bubble(picture))
