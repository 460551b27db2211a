"""Analysing an exam's kept video again, with today's software and settings."""

import threading
from collections.abc import Iterator

from analysis.frame import Frame
from analysis.settings import AnalysisSettings
from instrument.devices.interfaces import StoppedError
from instrument.errors import ConflictError
from instrument.exams.analysing import analyse_field
from instrument.exams.verdict import ExamField, conclude
from instrument.store.exams import get_exam
from instrument.store.fields import add_measurement, get_fields
from instrument.store.opened import Store
from instrument.store.results import add_result, newest_result


def reanalyse(
    store: Store, exam_id: int, settings: AnalysisSettings, interrupt: threading.Event
) -> None:
    """Add a version of the result. If anything fails, nothing is added."""
    with store.database.reading() as db:
        exam = get_exam(db, exam_id)
        newest = newest_result(db, exam_id)
        if newest is None:
            raise ConflictError(f"Exam {exam_id} has no result to analyse again.")
        before = get_fields(db, exam_id, newest.analysis)

    def frames(field: int) -> Iterator[Frame]:
        for frame in store.videos.frames(exam_id, field):
            if interrupt.is_set():
                raise StoppedError
            yield frame

    analysed = [
        analyse_field(frames(number), field.measurement.um_per_px, settings)
        for number, field in enumerate(before)
    ]
    fields = [
        ExamField(old.capture, new.measurement) for old, new in zip(before, analysed, strict=True)
    ]
    result = conclude(fields, exam.protocol, exam.preparation, settings, exam.summary.source)
    with store.database.writing() as db:
        for number, field in enumerate(analysed):
            add_measurement(db, exam_id, number, newest.analysis + 1, field)
        add_result(db, exam_id, result, "reanalysis", newest.analysis + 1)
