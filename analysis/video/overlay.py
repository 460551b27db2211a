"""The analysed video again, with each track marked by its grade and numbered as in the export."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from analysis.errors import InputError
from analysis.measure.grades import grade_of, is_counted
from analysis.measurements import AnalysedField
from analysis.settings import AnalysisSettings
from analysis.video.container import OVERLAY_MARK
from analysis.video.recording import Recording
from analysis.video.source import Pixels

CODEC_OF_SUFFIX = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}


class _Style(NamedTuple):
    label: str
    bgr: tuple[int, int, int]
    corners: int


# Colours after Okabe and Ito, which colour-blind readers can tell apart; shapes differ too.
_STYLES = {
    "rapid": _Style("rapid", (0, 94, 213), 16),
    "slow": _Style("slow", (66, 228, 240), 16),
    "non_progressive": _Style("non-progressive", (233, 180, 86), 3),
    "immotile": _Style("immotile", (178, 114, 0), 4),
    "other": _Style("not counted", (170, 170, 170), 2),
}
_CLEAR_RADIUS_UM = 5.5
"""Nothing of a track's mark is drawn this near its head."""
_TRAIL_S = 1.0
_LEAST_WIDTH_PX = 640
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_SUBPIXEL_BITS = 3


def write_overlay(
    path: Path,
    videos: Sequence[tuple[Recording, Sequence[AnalysedField]]],
    settings: AnalysisSettings,
    on_frame: Callable[[int], None],
) -> None:
    """The videos play one after another, above a legend. `path` goes to FFmpeg as it is."""
    width = max(_LEAST_WIDTH_PX, *(recording.width for recording, _ in videos))
    zoom = width / _LEAST_WIDTH_PX
    height = max(recording.height for recording, _ in videos)
    size = (width + width % 2, 2 * round((height + 44 * zoom) / 2))
    codec = cv2.VideoWriter.fourcc(*CODEC_OF_SUFFIX[path.suffix.lower()])
    # MPEG-4 cannot hold every fraction as a rate.
    fps = round(videos[0][0].fps, 2 if videos[0][0].fps < 600 else 0)
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, codec, fps, size)
    if not writer.isOpened():
        raise InputError(f"an overlay of {size[0]} × {size[1]} pixels cannot be written; try .avi")
    written, first_field = 0, 1
    try:
        for recording, fields in videos:
            canvas = np.zeros((size[1], size[0], 3), np.uint8)
            _draw_legend(canvas[height:], zoom)
            caption = canvas[height + round(24 * zoom) :]
            view = canvas[: recording.height, : recording.width]
            for picture, text in _marked(recording, fields, settings, first_field, zoom):
                view[:] = picture
                caption[:] = 0
                _write(caption, text, (6 * zoom, 13 * zoom), (255, 255, 255), 0.42 * zoom)
                writer.write(canvas)
                written += 1
                on_frame(written)
            first_field += len(fields)
    finally:
        writer.release()
    _check_complete(path, written)
    with path.open("ab") as file:
        file.write(OVERLAY_MARK)


def _marked(
    recording: Recording,
    fields: Sequence[AnalysedField],
    settings: AnalysisSettings,
    first_field: int,
    zoom: float,
) -> Iterator[tuple[Pixels, str]]:
    marks = [_Marks(field, recording, settings, zoom) for field in fields]
    with closing(recording.frames()) as frames:
        for frame in frames:
            picture = cv2.cvtColor(frame.pixels, cv2.COLOR_GRAY2BGR)
            place = "between fields"
            for number, field in enumerate(marks, first_field):
                if frame.number in field.frames:
                    field.draw(picture, frame.number)
                    place = f"field {number}{field.verdict}"
            yield picture, f"frame {frame.number}   {frame.time_s:.2f} s   {place}"


class _Marks:
    """One field's tracks, arranged to be drawn a frame at a time."""

    def __init__(
        self, field: AnalysedField, recording: Recording, settings: AnalysisSettings, zoom: float
    ) -> None:
        measured, paths = field.measurement, field.paths
        end = max(measured.first_frame + measured.frames, int(paths.frame.max(initial=0)) + 1)
        self.frames = range(measured.first_frame, end)
        rejection = measured.rejection
        self.verdict = f", rejected: {rejection.code.replace('_', ' ')}" if rejection else ""
        self._grades = {
            track.track: grade_of(track, settings)
            for track in measured.tracks
            if is_counted(track, settings) and not rejection
        }
        by_track = np.lexsort((paths.frame, paths.track))
        self._track = paths.track[by_track]
        y_px = (paths.y_px + 0.5) * recording.height / recording.file_height - 0.5
        self._xy_px = np.column_stack([paths.x_px, y_px])[by_track]
        self._track_start = np.searchsorted(self._track, self._track)
        self._by_frame = np.argsort(paths.frame[by_track], kind="stable")
        self._frame = paths.frame[by_track][self._by_frame]
        self._radius_px = _CLEAR_RADIUS_UM / measured.um_per_px
        self._trail_rows = round(_TRAIL_S * recording.fps)
        self._zoom = zoom
        self._outlines = {name: _outline(s.corners, self._radius_px) for name, s in _STYLES.items()}

    def draw(self, picture: Pixels, frame: int) -> None:
        start, stop = np.searchsorted(self._frame, np.array([frame, frame + 1], np.int32))
        for row in self._by_frame[start:stop].tolist():
            track, head = int(self._track[row]), self._xy_px[row]
            grade = self._grades.get(track, "other")
            colour = _STYLES[grade].bgr
            lines = [head + line for line in self._outlines[grade]]
            if grade in ("rapid", "slow"):
                trail = self._xy_px[max(self._track_start[row], row - self._trail_rows) : row + 1]
                near = np.hypot(*(trail - head).T) < self._radius_px
                lines.append(trail[: near.argmax()])
            _draw_lines(picture, lines, colour, self._zoom)
            if grade != "other":
                corner = (head[0] + self._radius_px + 2, head[1] - self._radius_px)
                _write(picture, str(track), corner, colour, 0.36 * self._zoom)


def _outline(corners: int, radius_px: float) -> list[NDArray[np.float64]]:
    """A polygon that keeps `radius_px` clear; with two corners, a pair of ticks."""
    if corners == 2:
        return [radius_px * np.array([[side, -0.3], [side, 0.3]]) for side in (-0.8, 0.8)]
    angles = np.pi / 2 + np.pi * (2 * np.arange(corners + 1) + 1) / corners
    reach_px = radius_px / np.sqrt(np.cos(np.pi / corners))
    return [reach_px * np.column_stack([np.cos(angles), np.sin(angles)])]


def _draw_legend(strip: Pixels, zoom: float) -> None:
    x = 14 * zoom
    for style in _STYLES.values():
        lines = [line + np.array([x, 14 * zoom]) for line in _outline(style.corners, 6 * zoom)]
        _draw_lines(strip, lines, style.bgr, 2 * zoom)
        _write(strip, style.label, (x + 13 * zoom, 18 * zoom), (255, 255, 255), 0.42 * zoom)
        x += cv2.getTextSize(style.label, _FONT, 0.42 * zoom, 1)[0][0] + 42 * zoom


def _draw_lines(
    picture: Pixels, lines: list[NDArray[np.float64]], bgr: tuple[int, int, int], width_px: float
) -> None:
    points = [(line * (1 << _SUBPIXEL_BITS)).astype(np.int32) for line in lines if len(line)]
    cv2.polylines(picture, points, False, bgr, round(width_px), cv2.LINE_AA, _SUBPIXEL_BITS)


def _write(
    picture: Pixels, text: str, at_px: tuple[float, float], bgr: tuple[int, int, int], size: float
) -> None:
    cv2.putText(picture, text, (int(at_px[0]), int(at_px[1])), _FONT, size, bgr, 1, cv2.LINE_AA)


def _check_complete(path: Path, frames: int) -> None:
    """OpenCV's writer says nothing of a full disk."""
    written = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
    complete = written.get(cv2.CAP_PROP_FRAME_COUNT) >= frames - 1
    written.release()
    if not complete:
        raise InputError("the overlay could not be written to its end; is the disk full?")
