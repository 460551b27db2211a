"""Pages of exams. Each is read from an index in order, so a long history costs no more."""

from datetime import date, datetime, time
from typing import Annotated, Literal

from pydantic import Field
from sqlalchemy import Connection, select, tuple_

from analysis.settings import Frozen
from instrument.exams.models import ExamState, ExamSummary, Standing
from instrument.store.database import LARGEST_ID, as_stored
from instrument.store.exams import SUMMARY_COLUMNS, summary_of
from instrument.store.schema import exams
from instrument.store.search import exam_search, matches
from instrument.text import Label, Line

Day = Annotated[date, Field(ge=date(1971, 1, 1), le=date(2999, 1, 1))]


class ExamQuery(Frozen):
    limit: int = Field(50, ge=1, le=200)
    before: int | None = Field(None, ge=1, le=LARGEST_ID)
    search: Line = ""
    """Part of a specimen id, a patient id or an order number, in any letter case."""
    specimen_id: Label | None = None
    state: ExamState | None = None
    standing: Standing | None = None
    kind: Literal["specimen", "control"] | None = None
    since: Day | None = None
    until: Day | None = None
    """Both days are included, in the instrument's time zone."""


class ExamPage(Frozen):
    exams: list[ExamSummary]
    next_before: int | None
    """Pass it as `before` for the next page. Null on the last."""


def list_exams(db: Connection, asked: ExamQuery) -> ExamPage:
    """Newest first."""
    query = select(*SUMMARY_COLUMNS).limit(asked.limit + 1)
    by_day = bool(asked.since or asked.until) and not (asked.search or asked.specimen_id)
    has_index = by_day or bool(asked.search)
    for name in ("specimen_id", "standing", "state"):
        if (value := getattr(asked, name)) is not None:
            # As an expression, a broad filter cannot draw SQLite away from the better index.
            query = query.where((exams.c[name] + "" if has_index else exams.c[name]) == value)
            has_index = True
    if asked.kind is not None:
        lot = exams.c.qc_lot_id
        query = query.where(lot.is_(None) if asked.kind == "specimen" else lot.is_not(None))
    if asked.since is not None:
        query = query.where(exams.c.started_at >= _moment(asked.since, time.min))
    if asked.until is not None:
        query = query.where(exams.c.started_at <= _moment(asked.until, time.max))
    if by_day:
        query = query.order_by(exams.c.started_at.desc(), exams.c.id.desc())
        if asked.before is not None:
            # If that exam has been deleted, the page goes on from the one after it.
            last = select(exams.c.started_at).where(exams.c.id >= asked.before)
            started_at = db.scalar(last.order_by(exams.c.id).limit(1)) or "9"
            query = query.where(tuple_(exams.c.started_at, exams.c.id) < (started_at, asked.before))
    else:
        number = exam_search.c.rowid if asked.search else exams.c.id
        if asked.search:
            query = query.join_from(exam_search, exams, exams.c.id == number)
            query = query.where(matches(asked.search))
        query = query.order_by(number.desc()).where(number < (asked.before or LARGEST_ID))
    found = [summary_of(row) for row in db.execute(query).mappings()]
    page = found[: asked.limit]
    return ExamPage(exams=page, next_before=page[-1].id if len(found) > len(page) else None)


def _moment(day: date, at: time) -> str:
    return as_stored(datetime.combine(day, at))
