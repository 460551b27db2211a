"""The second assignment: one tracklet's end to another's start, seen from both sides."""

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.track.assignment import assign, pairs_within
from analysis.track.linking import GATE_UM, miss_cost
from analysis.track.sightings import Sightings

# Method A joins across 0.1 s. A head can be hidden for longer in a crossing, and a line
# through each side makes the longer reach safe.
LONGEST_GAP_S = 0.6
END_MEMORY_S = 0.15
JOIN_GAIN = 6.5
GAP_COST_PER_S = 3.0
# Time is a third axis of the KD-tree, so the search stays linear in a long recording.
_REACH_UM = 2 * GATE_UM


def join_tracklets(tracklets: Sightings) -> Ints:
    """For each row, the id of the first tracklet in its chain."""
    ids, first, row, count = np.unique(
        tracklets.track, return_index=True, return_inverse=True, return_counts=True
    )
    last = first + count - 1
    start_s, end_s = tracklets.time_s[first], tracklets.time_s[last]
    heads = tracklets.lines(np.exp((start_s[row] - tracklets.time_s) / END_MEMORY_S))
    tails = tracklets.lines(np.exp((tracklets.time_s - end_s[row]) / END_MEMORY_S))

    def points(rows: Ints) -> Floats:
        time_um = tracklets.time_s[rows] * _REACH_UM / (1.4 * LONGEST_GAP_S)
        return np.column_stack([tracklets.xy_um[rows], time_um])

    before, after, _ = pairs_within(points(last), points(first), _REACH_UM)
    gap_s = start_s[after] - end_s[before]
    possible = (gap_s > 0) & (gap_s <= LONGEST_GAP_S) & (count[before] > 2) & (count[after] > 2)
    before, after, gap_s = before[possible], after[possible], gap_s[possible]

    forward_um = tails.at(before, start_s[after]) - heads.at(after, start_s[after])
    backward_um = heads.at(after, end_s[before]) - tails.at(before, end_s[before])
    miss_um2 = ((forward_um**2).sum(axis=1) + (backward_um**2).sum(axis=1)) / 2
    speed = np.minimum(
        np.linalg.norm(tails.velocity_um_per_s[before], axis=1),
        np.linalg.norm(heads.velocity_um_per_s[after], axis=1),
    )
    wobble_um = tails.residual_um[before] + heads.residual_um[after]
    variance_um2 = 1 + wobble_um**2 + (0.4 * speed * gap_s) ** 2
    gain = JOIN_GAIN - miss_cost(miss_um2, variance_um2) - GAP_COST_PER_S * gap_s
    before, after = assign(before, after, gain)

    chain = ids.copy()
    in_time = np.argsort(start_s[after])
    for earlier, later in zip(before[in_time], after[in_time], strict=True):
        chain[later] = chain[earlier]
    joined: Ints = chain[row]
    return joined
