"""Cuts what was observed into fields, and measures each."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.engine.timeline import Timeline
from analysis.engine.tracks import MARGIN_UM, measure_tracks
from analysis.measure.drift import measure_drift
from analysis.measure.kinematics import path_at
from analysis.measurements import AnalysedField, FieldMeasurement, Paths
from analysis.quality.moves import still_spans
from analysis.quality.rejections import fault_in_frames, fault_in_view, rejection
from analysis.quality.survey import Survey
from analysis.track.joining import join_tracklets
from analysis.track.sightings import Sightings
from analysis.track.voting import Vote

FEWEST_SIGHTINGS = 3
# A recording that is still for this share of its time is one field, measured around the nudge.
LEAST_STILL_SHARE = 0.6


@dataclass(frozen=True)
class Observations:
    timeline: Timeline
    tracklets: Sightings
    votes: list[Vote]
    tracers: Sightings
    ticks_s: Floats
    surveys: list[Survey]
    um_per_px: float
    size_um: Floats
    model_version: str


def measure_fields(seen: Observations, split_on_move: bool) -> list[AnalysedField]:
    fields = []
    first_id = 0
    for rows, still in _stretches(seen, split_on_move):
        fields.append(_measure_field(seen, rows, still, first_id))
        first_id += len(fields[-1].measurement.tracks)
    return fields


def _stretches(seen: Observations, split_on_move: bool) -> list[tuple[slice, slice | None]]:
    """The frames of each field, and those of them in which the slide stood still."""
    time_s = seen.timeline.time_s
    everything = slice(0, len(time_s))
    if not len(time_s):
        return [(everything, everything)]
    spans = still_spans(seen.tracers, seen.ticks_s, (time_s[0], time_s[-1]))
    still = [
        slice(int(np.searchsorted(time_s, start_s)), int(np.searchsorted(time_s, end_s, "right")))
        for start_s, end_s in spans
    ]
    if len(still) == 1 and still[0].stop - still[0].start >= LEAST_STILL_SHARE * len(time_s):
        return [(everything, still[0])]
    if not split_on_move:
        return [(everything, None)]
    cuts = sorted({0, len(time_s), *(cut for rows in still for cut in (rows.start, rows.stop))})
    stretches = [slice(*ends) for ends in pairwise(cuts)]
    return [(rows, rows if rows in still else None) for rows in stretches]


def _measure_field(
    seen: Observations, rows: slice, still: slice | None, first_id: int
) -> AnalysedField:
    filmed, timeline = seen.timeline[rows], seen.timeline[still or rows]
    heads, logits = _joined(seen.tracklets.between(*filmed.ends_s), seen.votes, first_id)
    paths = _paths_by_frame(heads.each_track(), filmed, seen.um_per_px)
    start_s, end_s = timeline.ends_s
    tracks = [_part_of(track, start_s, end_s) for track in heads.each_track()]
    drift = None
    if end_s > start_s:
        drift = measure_drift(heads.beside(seen.tracers).between(start_s, end_s), start_s, end_s)
    measured = measure_tracks(tracks, logits, drift, timeline.fresh_s, seen.size_um)
    surveys = [survey for survey in seen.surveys if start_s <= survey.time_s <= end_s]
    area_um2 = float(np.prod(seen.size_um - 2 * MARGIN_UM))
    sperm_in_view = sum(track.presence for track in measured if track.sperm_probability >= 0.5)
    drift_um_per_s = drift.mean_um_per_s if drift else None
    fault = fault_in_frames(timeline)
    if not still and fault in (None, "too_short"):
        fault = "slide_moved"
    fault = fault or fault_in_view(surveys, drift_um_per_s, 1e6 * sperm_in_view / area_um2)
    measurement = FieldMeasurement(
        rejection=rejection(fault),
        first_frame=int(timeline.number[0]) if len(timeline.number) else 0,
        frames=len(timeline.number),
        frames_lost=timeline.frames_lost,
        duration_s=round(timeline.duration_s, 4),
        frame_rate_hz=round(timeline.rate_hz, 2),
        um_per_px=seen.um_per_px,
        area_um2=area_um2,
        foreground_share=sum(survey.foreground_share for survey in surveys) / (len(surveys) or 1),
        drift_um_per_s=drift_um_per_s,
        model_version=seen.model_version,
        tracks=measured,
    )
    return AnalysedField(measurement, paths)


def _part_of(track: Sightings, start_s: float, end_s: float) -> Sightings:
    part = track.between(start_s, end_s)
    return part if len(part) >= FEWEST_SIGHTINGS else track


def _joined(
    tracklets: Sightings, votes: list[Vote], first_id: int
) -> tuple[Sightings, dict[int, Floats]]:
    """Whole tracks, numbered in order of appearance, each with its tracklets' pooled logits."""
    if not len(tracklets):
        return tracklets, {}
    chain = join_tracklets(tracklets)
    ids, first_rows = np.unique(tracklets.track, return_index=True)
    track_of = dict(zip(ids.tolist(), chain[first_rows].tolist(), strict=True))
    pooled: dict[int, list[Vote]] = {}
    for vote in votes:
        if vote.tracklet in track_of:
            pooled.setdefault(track_of[vote.tracklet], []).append(vote)
    chains, sightings = np.unique(chain, return_counts=True)
    kept = chains[(sightings >= FEWEST_SIGHTINGS) & np.isin(chains, list(pooled))]
    whole = replace(tracklets, track=chain)[np.isin(chain, kept)]
    return whole.renamed(first_id + np.searchsorted(kept, whole.track)), {
        first_id + n: _pool(pooled[track]) for n, track in enumerate(kept.tolist())
    }


def _pool(votes: list[Vote]) -> Floats:
    patches = [vote.patches for vote in votes]
    return np.asarray(np.average([vote.logits for vote in votes], axis=0, weights=patches))


def _paths_by_frame(tracks: list[Sightings], timeline: Timeline, um_per_px: float) -> Paths:
    """A row for every frame within a track's span, whether or not its head was seen there."""
    shown_s = timeline.shown_s()
    pieces = [np.zeros((0, 4))]
    for track in tracks:
        rows = slice(
            np.searchsorted(shown_s, track.time_s[0]),
            np.searchsorted(shown_s, track.time_s[-1], "right"),
        )
        xy_um = path_at(track.time_s, track.xy_um, shown_s[rows])
        pieces.append(
            np.column_stack([timeline.number[rows], np.full(len(xy_um), track.track[0]), xy_um])
        )
    table = np.concatenate(pieces)
    return paths_in_pixels(table[:, 0], table[:, 1], table[:, 2:], um_per_px)


def paths_in_pixels(
    frame: Ints | Floats, track: Ints | Floats, xy_um: Floats, um_per_px: float
) -> Paths:
    x_px, y_px = (xy_um / um_per_px - 0.5).astype(np.float32).T
    return Paths(frame.astype(np.int32), track.astype(np.int32), x_px, y_px)
