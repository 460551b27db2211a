"""The track classifier's votes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.arrays import Floats
from analysis.engine.networks import Network
from analysis.track.patches import SAMPLES
from analysis.track.tracker import Look

OUTPUTS = ("sperm", "bead", "tail_beats")
_BATCH = 8
_TURNS = 4


class Vote(NamedTuple):
    tracklet: int
    logits: Floats
    """One for each of OUTPUTS."""
    patches: int


def vote(network: Network, looks: Sequence[Look]) -> list[Vote]:
    """The mean and the change are shown turned each way with a sample, and answers averaged."""
    votes = []
    for start in range(0, len(looks), _BATCH):
        batch = looks[start : start + _BATCH]
        planes = np.stack([look.planes for look in batch])
        views = [np.rot90(planes[:, [0, 1, 2 + n % SAMPLES]], n, (2, 3)) for n in range(_TURNS)]
        logits = network(np.concatenate(views)).reshape(_TURNS, len(batch), -1).mean(axis=0)
        votes += [Vote(look.tracklet, logits[n], look.patches) for n, look in enumerate(batch)]
    return votes
