"""Deleting specimens' exams, so that the data folder's files hold no trace of whose they were."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator
from sqlalchemy import Connection, delete, select

from analysis.settings import Frozen
from instrument.errors import NotFoundError
from instrument.exams.models import ExamSummary
from instrument.store.audit import audit, without_identifiers
from instrument.store.database import LARGEST_ID
from instrument.store.exams import IDENTIFIERS, SUMMARY_COLUMNS, summary_of
from instrument.store.opened import Store
from instrument.store.outbox import UNSENT
from instrument.store.schema import exams, outbox
from instrument.store.search import forget_deleted
from instrument.text import Label, Reason


class Subject(Frozen):
    """Give exactly one. Ids must match exactly."""

    specimen_id: Label | None = None
    patient_id: Label | None = None
    exam_id: int | None = Field(None, ge=1, le=LARGEST_ID)

    @model_validator(mode="after")
    def _only_one(self) -> Self:
        if sum(getattr(self, name) is not None for name in Subject.model_fields) != 1:
            raise ValueError("Give one of specimen_id, patient_id and exam_id")
        return self


class DeletionRequest(Subject):
    reason: Reason
    """It stays in the audit trail, with the exams' ids taken out of it."""


class Deletion(Frozen):
    exams: list[ExamSummary]
    unsent_results: int
    """Approved results among them that the laboratory system then never gets."""


def preview(db: Connection, subject: Subject) -> Deletion:
    if subject.specimen_id is not None:
        chosen = exams.c.specimen_id == subject.specimen_id
    elif subject.patient_id is not None:
        chosen = exams.c.patient_id == subject.patient_id
    else:
        chosen = exams.c.id == subject.exam_id
    # Runs of control beads are the instrument's record, and nobody's data.
    chosen &= exams.c.qc_lot_id.is_(None)
    rows = db.execute(select(*SUMMARY_COLUMNS).where(chosen).order_by(exams.c.id)).mappings()
    found = [summary_of(row) for row in rows]
    if not found:
        raise NotFoundError("No specimen's exam has exactly that id.")
    unsent = select(outbox.c.id).where(
        UNSENT, outbox.c.exam_id.in_(select(exams.c.id).where(chosen))
    )
    return Deletion(exams=found, unsent_results=len(db.execute(unsent).all()))


def delete_subject(store: Store, asked: DeletionRequest, engineer: str) -> Deletion:
    with store.database.reading() as db:
        deletion = preview(db, asked)
    known = {getattr(exam, name) for exam in deletion.exams for name in IDENTIFIERS}
    reason = without_identifiers(asked.reason, known)
    delete_exams(store, [exam.id for exam in deletion.exams], engineer, reason)
    erase_traces(store)
    return deletion


def delete_exams(store: Store, exam_ids: Sequence[int], who: str, reason: str) -> None:
    """Follow it with `erase_traces`. Neither may run during an exam, whose writes would wait."""
    # Video first: after a power cut the exams are still there to be deleted again.
    for exam_id in exam_ids:
        store.videos.drop(exam_id)
    with store.database.writing() as db:
        db.execute(delete(exams).where(exams.c.id.in_(exam_ids)))
        audit(db, who, "exams.delete", exams=list(exam_ids), reason=reason)


def erase_traces(store: Store) -> None:
    with store.database.writing() as db:
        forget_deleted(db)
    store.database.rewrite(exams, outbox)
    store.database.empty_log()
