"""The classifier's examples: the shipped tracker's own tracklets, answered from the labels."""

from collections.abc import Iterable
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from analysis.arrays import Floats, Ints, Mask
from analysis.detect.detections import Detector
from analysis.detect.edges import find_edges
from analysis.detect.heads import find_heads
from analysis.engine.networks import load_network
from analysis.engine.picture import Picture
from analysis.measure.kinematics import forward_gain_um_per_s
from analysis.track.assignment import assign, pairs_within
from analysis.track.patches import PATCH_PX, SAMPLES
from analysis.track.sightings import Sightings
from analysis.track.tracker import Look, Tracker
from analysis.track.voting import OUTPUTS
from analysis.training.clips import Clip
from analysis.training.crops import UNLABELLED_EDGE_UM
from analysis.training.shots import LabelledFrame, virtual_shot

SHOT_S = 3.0
SIDE_UM = 176
PLANE_LEVELS = 127
PLAINLY_SWIMMING_UM_PER_S = 8.0


class Examples(NamedTuple):
    planes: Ints
    answers: Floats


def virtual_looks(detector_file: Path, seed: int) -> Examples:
    by_edges = seed % 8 == 0
    detect = find_edges if by_edges else partial(find_heads, load_network(detector_file))
    return _examples(virtual_shot(seed, SIDE_UM, SHOT_S), detect)


def real_looks(detector_file: Path, clip: Clip, by_edges: bool) -> Examples:
    """The detector knows these clips' debris by heart, so only edges bring much of it up."""
    detect = find_edges if by_edges else partial(find_heads, load_network(detector_file))
    shots = groupby(clip.frames(), lambda frame: frame.time_s // (SHOT_S / 1.5))
    return joined([_examples(shot, detect) for _, shot in shots])


def joined(parts: list[Examples]) -> Examples:
    return Examples(
        np.concatenate([part.planes for part in parts]),
        np.concatenate([part.answers for part in parts]),
    )


def _examples(shot: Iterable[LabelledFrame], detect: Detector) -> Examples:
    tracker = Tracker(detect)
    looks: list[Look] = []
    frames = list(shot)
    for frame in frames:
        picture = Picture.from_pixels(frame.pixels, frame.um_per_px)
        looks += tracker.add(picture, frame.time_s, tracker.detect_if_due(picture, frame.time_s))
    looks += tracker.finish()

    seen = tracker.log.table()
    labels = np.zeros((len(seen), len(OUTPUTS)))
    unknown = np.zeros(len(seen), bool)
    for frame in frames:
        rows = np.flatnonzero(seen.time_s == frame.time_s)
        labels[rows], unknown[rows] = _labels(seen.xy_um[rows], frame)

    planes = np.zeros((len(looks), 2 + SAMPLES, PATCH_PX, PATCH_PX), np.int8)
    answers = np.zeros((len(looks), len(OUTPUTS)), np.float32)
    for n, look in enumerate(looks):
        own = seen.track == look.tracklet
        planes[n] = (look.planes * PLANE_LEVELS).round()
        answers[n] = _answer(seen[own], labels[own], unknown[own], frames[0].exact)
    clear = ~np.isnan(answers[:, 0])
    return Examples(planes[clear], answers[clear])


def _labels(xy_um: Floats, frame: LabelledFrame) -> tuple[Floats, Mask]:
    reach_um = 3.5 if frame.exact else 6.0
    rows, heads, distance_um = pairs_within(xy_um, frame.heads_um, reach_um)
    rows, heads = assign(rows, heads, 2 * reach_um - distance_um)
    labels = np.zeros((len(xy_um), len(OUTPUTS)))
    labels[rows] = frame.answers[heads]
    boxes_um = frame.unresolved_um
    in_box = np.abs(xy_um[:, None] - boxes_um[:, :2]) <= boxes_um[:, 2:] / 2
    unknown: Mask = in_box.all(2).sum(1) > 0
    size_um = np.array(frame.pixels.shape[::-1]) * frame.um_per_px
    unknown |= (np.minimum(xy_um, size_um - xy_um) < UNLABELLED_EDGE_UM / (1 + frame.exact)).any(1)
    unknown[rows] = False
    return labels, unknown


def _answer(track: Sightings, labels: Floats, unknown: Mask, exact: bool) -> Floats:
    """NaN where the tracklet's rows disagree, as when it strayed from one object to another."""
    if unknown.mean() > 0.5:
        return np.full(len(OUTPUTS), np.nan)
    shares = labels[~unknown].mean(axis=0)
    answer = np.where(np.abs(shares - 0.5) > 0.3, shares.round(), np.nan)
    if not exact and forward_gain_um_per_s(track.time_s, track.xy_um) > PLAINLY_SWIMMING_UM_PER_S:
        # A swimmer's tail beats; a swimmer with no label is the label's mistake.
        answer[:] = (1, 0, 1) if answer[0] == 1 else np.nan
    return answer
