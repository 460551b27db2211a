"""Turning an exam's measured fields into its first stored result."""

from collections.abc import Sequence

from instrument.config import Config
from instrument.exams.verdict import ExamField, conclude
from instrument.qc.runs import record_run
from instrument.store.exams import ExamRecord, end_running_exam
from instrument.store.opened import Store
from instrument.store.results import add_result


def complete_exam(
    store: Store, exam: ExamRecord, fields: Sequence[ExamField], config: Config
) -> None:
    summary = exam.summary
    result = conclude(
        fields, exam.protocol, exam.preparation, config.analysis, summary.source, exam.conditions
    )
    with store.database.writing() as db:
        if summary.qc_lot_id is not None:
            result = record_run(db, summary.qc_lot_id, summary, result)
        add_result(db, summary, result, exam.conditions, "exam", analysis=1)
        end_running_exam(db, "complete", None)
