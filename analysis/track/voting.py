"""The track classifier's votes, and how they become a track's probabilities."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from analysis.arrays import Floats, Mask
from analysis.engine.networks import Network
from analysis.track.patches import SAMPLES
from analysis.track.tracker import Look

OUTPUTS = ("sperm", "bead", "tail_beats")
_BATCH = 32


class Vote(NamedTuple):
    logits: Floats
    """One for each of OUTPUTS."""
    patches: int


def vote(network: Network, looks: Sequence[Look]) -> dict[int, Vote]:
    """Each sample is shown with the mean and the change, and the answers are averaged."""
    views = [[0, 1, 2 + sample] for sample in range(SAMPLES)]
    votes: dict[int, Vote] = {}
    for start in range(0, len(looks), _BATCH):
        batch = looks[start : start + _BATCH]
        planes = np.concatenate([look.planes[views] for look in batch])
        logits = network(planes).reshape(len(batch), SAMPLES, -1).mean(axis=1)
        votes |= {look.tracklet: Vote(logits[n], look.patches) for n, look in enumerate(batch)}
    return votes


def with_field_prior(logit: Floats, presence: Floats, swims: Mask) -> Floats:
    """Probabilities under the share of sperm that this field's own still objects suggest.

    The classifier learns from even numbers of sperm and debris. On a slide of debris alone,
    its few mistakes would read as sperm; here they must outweigh all the other objects.
    """
    # Swimmers are seldom without still companions.
    expected = 0.25 * presence[swims].sum()
    share = 0.5
    for _ in range(40):
        odds = min(np.log(share / (1 - share)), 0)
        believed = presence[~swims] @ expit(logit[~swims] + odds)
        share = (believed + expected + 1e-4) / (presence[~swims].sum() + expected + 1)
    probability: Floats = expit(logit + np.where(swims, 0, odds))
    return probability
