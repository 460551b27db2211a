"""Each field of an exam: how it was filmed, and what each analysis of it measured.

Fields count from 0, as in the result. Analyses count from 1.
"""

from sqlalchemy import Connection, insert, select

from analysis.measurements import AnalysedField, FieldMeasurement, Paths
from instrument.errors import NotFoundError
from instrument.exams.models import Capture
from instrument.exams.verdict import ExamField
from instrument.store.schema import fields, measurements


def add_field(db: Connection, exam_id: int, field: int, capture: Capture) -> None:
    db.execute(
        insert(fields).values(exam_id=exam_id, field=field, capture_json=capture.model_dump_json())
    )


def add_measurement(
    db: Connection, exam_id: int, field: int, analysis: int, analysed: AnalysedField
) -> None:
    db.execute(
        insert(measurements).values(
            exam_id=exam_id,
            field=field,
            analysis=analysis,
            measurement_json=analysed.measurement.model_dump_json(),
            paths=analysed.paths.to_bytes(),
        )
    )


def get_fields(
    db: Connection, exam_id: int, analysis: int, only: int | None = None
) -> list[ExamField]:
    query = (
        select(fields.c.capture_json, measurements.c.measurement_json)
        .join_from(fields, measurements)
        .where(fields.c.exam_id == exam_id, measurements.c.analysis == analysis)
        .order_by(fields.c.field)
    )
    rows = db.execute(query if only is None else query.where(fields.c.field == only))
    return [
        ExamField(Capture.model_validate_json(capture), FieldMeasurement.model_validate_json(found))
        for capture, found in rows
    ]


def get_paths(db: Connection, exam_id: int, field: int, analysis: int) -> Paths:
    key = {"exam_id": exam_id, "field": field, "analysis": analysis}
    packed = db.scalar(select(measurements.c.paths).filter_by(**key))
    if packed is None:
        raise NotFoundError(f"Exam {exam_id} has no field {field}.")
    return Paths.from_bytes(packed)
