"""A field's tracks and frames, for the screen to play."""

from typing import Annotated

import numpy as np
from fastapi import APIRouter, Path, Response

from analysis.measurements import AnalysedField
from analysis.settings import AnalysisSettings, Frozen
from analysis.video import marks
from instrument.api.display.footage import Footage
from instrument.api.display.media import JPEG, answers_with
from instrument.api.parameters import Id, TheInstrument
from instrument.errors import NotFoundError
from instrument.store.results import newest_result

router = APIRouter(prefix="/exams/{exam_id}/fields/{field}", tags=["pictures"])

Index = Annotated[int, Path(ge=0, le=1_000_000)]


class MarkStyle(Frozen):
    label: str
    rgb: tuple[int, int, int]
    outline: list[list[tuple[float, float]]]
    """Strokes round the head, in units of `mark_radius_px`."""
    trail: bool


class PlayedTrack(Frozen):
    track: int
    mark: marks.Mark
    marked: bool
    """By the operator."""
    start: int
    """The place in `frames` of its first point. It has one for each frame from there."""
    x_px: list[float]
    y_px: list[float]


class Playback(Frozen):
    width_px: int
    height_px: int
    um_per_px: float
    video_kept: bool
    frames: list[int]
    times_s: list[float]
    gain: float
    """Dims the frames enough for the marks to show."""
    mark_radius_px: float
    styles: dict[marks.Mark, MarkStyle]
    tracks: list[PlayedTrack]


@router.get("/playback")
def playback(exam_id: Id, field: Index, instrument: TheInstrument) -> Playback:
    """Every object's path, marked as the newest version of the result takes it."""
    with instrument.store.database.reading() as db:
        newest = newest_result(db, exam_id)
    if newest is None:
        raise NotFoundError(f"Exam {exam_id} has no result.")
    footage, settings = Footage(instrument.store, exam_id, field), newest.result.provenance.settings
    analysed, kept = footage.analysed(newest), instrument.store.videos.times_s(exam_id, field)
    measured = analysed.measurement
    numbers = np.unique(np.append(analysed.paths.frame, 0)).tolist()
    times_s = kept or {n: n * measured.duration_s / max(measured.frames, 1) for n in numbers}
    pixels = footage.pixels(min(times_s), analysed)
    return Playback(
        width_px=pixels.shape[1],
        height_px=pixels.shape[0],
        um_per_px=measured.um_per_px,
        video_kept=bool(kept),
        frames=list(times_s),
        times_s=list(times_s.values()),
        gain=marks.dimming(float(pixels.mean())),
        mark_radius_px=marks.CLEAR_RADIUS_UM / measured.um_per_px,
        styles={mark: _style(mark) for mark in marks.legend(settings)},
        tracks=_tracks(analysed, list(times_s), settings, footage.marks(newest)),
    )


@router.get("/frames/{frame}.jpg", **answers_with(JPEG))
def kept_frame(exam_id: Id, field: Index, frame: Index, instrument: TheInstrument) -> Response:
    return Response(Footage(instrument.store, exam_id, field).jpeg(frame), media_type=JPEG)


def _style(mark: marks.Mark) -> MarkStyle:
    label, rgb = marks.STYLES[mark]
    outline = marks.outline(mark).round(3).tolist()
    return MarkStyle(label=label, rgb=rgb, outline=outline, trail=mark in marks.WITH_TRAIL)


def _tracks(
    analysed: AnalysedField, frames: list[int], settings: AnalysisSettings, said: dict[int, bool]
) -> list[PlayedTrack]:
    measured, paths = analysed.measurement, analysed.paths
    order = np.lexsort((paths.frame, paths.track))
    ids, places = paths.track[order], np.searchsorted(frames, paths.frame[order])
    x_px, y_px = (column[order].astype(float).round(1) for column in (paths.x_px, paths.y_px))
    played = []
    for track in measured.tracks:
        first, end = np.searchsorted(ids, np.array([track.track, track.track + 1], ids.dtype))
        counted = False if measured.rejection else said.get(track.track)
        if first < end:
            one = PlayedTrack(
                track=track.track,
                mark=marks.mark_of(track, settings, counted),
                marked=track.track in said,
                start=int(places[first]),
                x_px=x_px[first:end].tolist(),
                y_px=y_px[first:end].tolist(),
            )
            played.append(one)
    return played
