"""The track classifier's votes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.arrays import Floats
from analysis.engine.networks import Network
from analysis.track.patches import SAMPLES
from analysis.track.tracker import Look

OUTPUTS = ("sperm", "bead", "tail_beats")
_BATCH = 32


class Vote(NamedTuple):
    tracklet: int
    logits: Floats
    """One for each of OUTPUTS."""
    patches: int


def vote(network: Network, looks: Sequence[Look]) -> list[Vote]:
    """Each sample is shown with the mean and the change, and the answers are averaged."""
    views = [[0, 1, 2 + sample] for sample in range(SAMPLES)]
    votes = []
    for start in range(0, len(looks), _BATCH):
        batch = looks[start : start + _BATCH]
        planes = np.concatenate([look.planes[views] for look in batch])
        logits = network(planes).reshape(len(batch), SAMPLES, -1).mean(axis=1)
        votes += [Vote(look.tracklet, logits[n], look.patches) for n, look in enumerate(batch)]
    return votes
