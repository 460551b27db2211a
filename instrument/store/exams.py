"""The record of each exam, from its start to however it ended."""

from dataclasses import dataclass

from sqlalchemy import Connection, insert, select, update

from analysis.results import Source
from analysis.settings import Preparation
from instrument.acquisition.protocol import ExamProtocol
from instrument.errors import NotFoundError
from instrument.exams.models import ExamState, ExamSummary
from instrument.store.database import now
from instrument.store.schema import exams

_SUMMARY = [exams.c[name] for name in ExamSummary.model_fields]


@dataclass(frozen=True)
class ExamRecord:
    summary: ExamSummary
    protocol: ExamProtocol
    """As it was when the exam ran, whatever the configuration says now."""
    preparation: Preparation


def add_exam(
    db: Connection,
    specimen_id: str,
    source: Source,
    protocol_name: str,
    protocol: ExamProtocol,
    preparation: Preparation,
) -> ExamRecord:
    new = insert(exams).values(
        specimen_id=specimen_id,
        state="running",
        source=source,
        protocol=protocol_name,
        protocol_json=protocol.model_dump_json(),
        preparation_json=preparation.model_dump_json(),
        started_at=now(),
    )
    return get_exam(db, db.execute(new.returning(exams.c.id)).scalar_one())


def end_running_exam(db: Connection, state: ExamState, message: str | None) -> None:
    """At most one exam is running. One that has ended is never touched again."""
    running = update(exams).where(exams.c.state == "running")
    db.execute(running.values(state=state, message=message, ended_at=now()))


def get_exam(db: Connection, exam_id: int) -> ExamRecord:
    row = db.execute(select(exams).where(exams.c.id == exam_id)).mappings().one_or_none()
    if row is None:
        raise NotFoundError(f"There is no exam {exam_id}.")
    return ExamRecord(
        ExamSummary.model_validate({name: row[name] for name in ExamSummary.model_fields}),
        ExamProtocol.model_validate_json(row["protocol_json"]),
        Preparation.model_validate_json(row["preparation_json"]),
    )


def list_exams(
    db: Connection, limit: int, before: int | None = None, specimen_id: str | None = None
) -> list[ExamSummary]:
    """Newest first."""
    query = select(*_SUMMARY).order_by(exams.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(exams.c.id < before)
    if specimen_id is not None:
        query = query.where(exams.c.specimen_id == specimen_id)
    return [ExamSummary.model_validate(dict(row)) for row in db.execute(query).mappings()]
