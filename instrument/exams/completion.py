"""Turning an exam's measured fields into its first stored result."""

from collections.abc import Sequence

from instrument.config import Config
from instrument.exams.verdict import ExamField, conclude
from instrument.store.exams import ExamRecord, end_running_exam
from instrument.store.opened import Store
from instrument.store.results import add_result


def complete_exam(
    store: Store, exam: ExamRecord, fields: Sequence[ExamField], config: Config
) -> None:
    source = exam.summary.source
    result = conclude(fields, exam.protocol, exam.preparation, config.analysis, source)
    with store.database.writing() as db:
        add_result(db, exam.summary.id, result, "exam", analysis=1)
        end_running_exam(db, "complete", None)
