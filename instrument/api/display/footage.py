"""One stored field as it is shown: its tracks, and single frames of its video where kept."""

import math
from dataclasses import dataclass

import numpy as np

from analysis.frame import Gray
from analysis.measurements import AnalysedField
from instrument.errors import NotFoundError
from instrument.exams.models import ResultVersion
from instrument.store.fields import get_fields, get_paths
from instrument.store.opened import Store

_PLAIN_GRAY = 70


@dataclass(frozen=True)
class Footage:
    store: Store
    exam_id: int
    field: int

    def analysed(self, version: ResultVersion) -> AnalysedField:
        with self.store.database.reading() as db:
            paths = get_paths(db, self.exam_id, self.field, version.analysis)
            [found] = get_fields(db, self.exam_id, version.analysis, only=self.field)
        return AnalysedField(found.measurement, paths)

    def marks(self, version: ResultVersion) -> dict[int, bool]:
        """The tracks that an operator marked as sperm, or as not."""
        return {m.track: m.sperm for m in version.corrections.tracks if m.field == self.field}

    def jpeg(self, frame: int) -> bytes:
        if jpeg := self.store.videos.jpeg(self.exam_id, self.field, frame):
            return jpeg
        raise NotFoundError(f"Exam {self.exam_id} keeps no frame {frame} of field {self.field}.")

    def pixels(self, frame: int, analysed: AnalysedField) -> Gray:
        """Without video, a plain picture that holds all the tracks."""
        if (kept := self.store.videos.pixels(self.exam_id, self.field, frame)) is not None:
            return kept
        measured, paths = analysed.measurement, analysed.paths
        side_px = math.sqrt(measured.area_um2) / measured.um_per_px
        height_px = paths.y_px.max(initial=0.75 * side_px)
        width_px = paths.x_px.max(initial=side_px)
        return np.full((int(height_px) + 2, int(width_px) + 2), _PLAIN_GRAY, np.uint8)
