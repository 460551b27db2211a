"""Approved results on their way to the laboratory system.

A row names a version of a result, which never changes, so it needs no copy of the message.
"""

import secrets
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Select, exists, func, insert, or_, select, update

from analysis.results import Source
from analysis.settings import Frozen
from instrument.errors import NotFoundError
from instrument.store.database import as_stored, now
from instrument.store.schema import exams, outbox
from instrument.store.service.settings import get_setting, put_setting

ProcessingId = Literal["P", "T"]
DeliveryState = Literal["waiting", "held", "sent", "withdrawn"]

UNSENT = outbox.c.state.in_(("waiting", "held"))
STUCK_AFTER = timedelta(minutes=10)


class Delivery(Frozen):
    id: int
    exam_id: int
    specimen_id: str
    version: int
    control_id: str
    """MSH-10. It is the same at every attempt, so that the receiver can tell a repeat."""
    processing_id: ProcessingId
    state: DeliveryState
    """`waiting` is tried again by itself. `held` needs an engineer to retry or withdraw it."""
    stuck: bool
    """Held, or waiting for over ten minutes."""
    queued_at: datetime
    attempts: int
    attempted_at: datetime | None
    problem: str | None


class _Sending(Frozen):
    processing_id: ProcessingId | None


def set_sending(db: Connection, processing_id: ProcessingId | None) -> None:
    """How later approvals are queued. None queues nothing."""
    put_setting(db, "sending", _Sending(processing_id=processing_id))


def queue_result(db: Connection, exam_id: int, version: int, source: Source) -> None:
    sending = get_setting(db, "sending", _Sending)
    if sending is None or sending.processing_id is None:
        return
    if sending.processing_id == "P" and source != "real":
        return
    db.execute(
        insert(outbox).values(
            exam_id=exam_id,
            version=version,
            control_id=secrets.token_hex(10).upper(),
            processing_id=sending.processing_id,
            state="waiting",
            queued_at=now(),
            attempts=0,
        )
    )


def sendable(db: Connection, processing_id: ProcessingId) -> list[int]:
    """Oldest first. A correction never overtakes the result that it corrects."""
    earlier = outbox.alias()
    behind_another = exists().where(
        earlier.c.exam_id == outbox.c.exam_id,
        earlier.c.id < outbox.c.id,
        earlier.c.state.in_(("waiting", "held")),
    )
    query = select(outbox.c.id).filter_by(state="waiting", processing_id=processing_id)
    return list(db.scalars(query.where(~behind_another).order_by(outbox.c.id)))


def record_attempt(
    db: Connection, delivery_id: int, state: DeliveryState, problem: str | None
) -> None:
    attempt = {"attempts": outbox.c.attempts + 1, "attempted_at": now(), "problem": problem}
    row = update(outbox).filter_by(id=delivery_id)
    # One that was withdrawn meanwhile stays so, unless it did arrive.
    db.execute(
        (row if state == "sent" else row.filter_by(state="waiting")).values(state=state, **attempt)
    )


def set_state(db: Connection, delivery_id: int, state: DeliveryState) -> None:
    db.execute(update(outbox).filter_by(id=delivery_id).values(state=state))


def hold_unsent(db: Connection, problem: str) -> int:
    return db.execute(update(outbox).where(UNSENT).values(state="held", problem=problem)).rowcount


def get_delivery(db: Connection, delivery_id: int) -> Delivery:
    row = db.execute(_deliveries().where(outbox.c.id == delivery_id)).mappings().one_or_none()
    if row is None:
        raise NotFoundError(f"There is no message {delivery_id}.")
    return Delivery.model_validate(dict(row))


def list_deliveries(
    db: Connection, limit: int, before: int | None, *, unsent: bool, exam_id: int | None = None
) -> list[Delivery]:
    """Newest first."""
    query = _deliveries().order_by(outbox.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(outbox.c.id < before)
    if exam_id is not None:
        query = query.where(outbox.c.exam_id == exam_id)
    rows = db.execute(query.where(UNSENT) if unsent else query).mappings()
    return [Delivery.model_validate(dict(row)) for row in rows]


def count_unsent(db: Connection) -> tuple[int, int]:
    """All of them, and those that are stuck."""
    unsent, stuck = db.execute(
        select(func.count(), func.count().filter(_stuck())).where(UNSENT)
    ).one()
    return unsent, stuck


def _stuck() -> ColumnElement[bool]:
    long_ago = as_stored(datetime.now(UTC) - STUCK_AFTER)
    return UNSENT & or_(outbox.c.state == "held", outbox.c.queued_at < long_ago)


def _deliveries() -> Select[*tuple[Any, ...]]:
    return select(outbox, exams.c.specimen_id, _stuck().label("stuck")).join_from(
        outbox, exams, exams.c.id == outbox.c.exam_id
    )
