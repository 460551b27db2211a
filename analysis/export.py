"""Tracks and per-sperm kinematics as CSV. Fields are numbered from 1."""

import csv
from collections.abc import Iterable
from typing import IO

import numpy as np

from analysis.measure.grades import grade_of, is_counted
from analysis.measurements import AnalysedField, FieldMeasurement, Kinematics
from analysis.settings import AnalysisSettings

_ROWS_AT_ONCE = 20_000
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def inert(text: str) -> str:
    """Users' text for a CSV cell: a spreadsheet shows it, and never runs it as a formula."""
    if text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(_FORMULA_STARTS):
        return f"'{text}"
    return text


def write_tracks(
    file: IO[str], fields: Iterable[AnalysedField], settings: AnalysisSettings
) -> None:
    """A row for each frame of each track, sperm or not, in rejected fields too."""
    file.write("field,frame,track,x,y,sperm\n")
    for number, field in enumerate(fields, 1):
        paths = field.paths
        counted = [t.track for t in field.measurement.tracks if is_counted(t, settings)]
        sperm = np.isin(paths.track, counted)
        order = np.lexsort((paths.track, paths.frame))
        row = f"{number},%d,%d,%.2f,%.2f,%d\n"
        columns = (paths.frame, paths.track, paths.x_px, paths.y_px, sperm)
        for start in range(0, len(order), _ROWS_AT_ONCE):
            rows = order[start : start + _ROWS_AT_ONCE]
            values = zip(*(column[rows].tolist() for column in columns), strict=True)
            file.write("".join(map(row.__mod__, values)))


def write_kinematics(
    file: IO[str], fields: Iterable[FieldMeasurement], settings: AnalysisSettings
) -> None:
    """A row for each sperm of the accepted fields."""
    table = csv.writer(file, lineterminator="\n")
    names = tuple(Kinematics.model_fields)
    table.writerow(["field", "track", "grade", "time_in_view_s", "forward_um_per_s", *names])
    for number, field in enumerate(fields, 1):
        if field.rejection:
            continue
        for track in field.tracks:
            if is_counted(track, settings):
                figures = [track.presence * field.duration_s, track.forward_um_per_s]
                figures += [getattr(track.kinematics, name) for name in names]
                rounded = [f"{figure:.3f}" for figure in figures]
                table.writerow([number, track.track, grade_of(track, settings), *rounded])
