"""Deleting exams and video that are older than the lab keeps them."""

import logging
from datetime import UTC, datetime, timedelta

from sqlalchemy import exists, select

from analysis.settings import Frozen
from instrument.config import StorageConfig
from instrument.store.database import as_stored
from instrument.store.exams import newest_start
from instrument.store.opened import Store
from instrument.store.outbox import UNSENT
from instrument.store.schema import exams, outbox
from instrument.store.service.settings import get_setting, put_setting
from instrument.upkeep.deletion import delete_exams, erase_traces

log = logging.getLogger(__name__)

_LONGEST_STEP = timedelta(days=7)
_EXAMS_AT_ONCE = 200


class _Calendar(Frozen):
    today: datetime


def believed_today(store: Store) -> datetime:
    """It follows the clock by a week at most, so that a wrong year cannot empty the store."""
    now = datetime.now(UTC)
    with store.database.writing() as db:
        calendar = get_setting(db, "retention", _Calendar)
        last = calendar.today if calendar else newest_start(db) or now
        today = min(now, last + _LONGEST_STEP)
        put_setting(db, "retention", _Calendar(today=max(today, last)))
    return today


def expired_exams(store: Store, storage: StorageConfig, today: datetime) -> list[int]:
    """The oldest of them. A result stays until the laboratory system has it."""
    if storage.keep_exams_days is None:
        return []
    query = select(exams.c.id).where(
        exams.c.started_at < as_stored(today - timedelta(storage.keep_exams_days)),
        exams.c.qc_lot_id.is_(None),
        ~exists().where(outbox.c.exam_id == exams.c.id, UNSENT),
    )
    with store.database.reading() as db:
        return list(db.scalars(query.order_by(exams.c.started_at).limit(_EXAMS_AT_ONCE + 1)))


def expired_videos(store: Store, storage: StorageConfig, today: datetime) -> list[int]:
    if storage.keep_video_days is None:
        return []
    recent = exams.c.started_at >= as_stored(today - timedelta(storage.keep_video_days))
    kept = store.videos.exam_ids()
    with store.database.reading() as db:
        return sorted(set(kept).difference(db.scalars(select(exams.c.id).where(recent))))


def expire(store: Store, exam_ids: list[int], video_ids: list[int]) -> None:
    for exam_id in video_ids:
        store.videos.drop(exam_id)
    exam_ids, more = exam_ids[:_EXAMS_AT_ONCE], exam_ids[_EXAMS_AT_ONCE:]
    if exam_ids:
        delete_exams(store, exam_ids, "retention", "Older than storage.keep_exams_days.")
        if not more:
            erase_traces(store)
    log.info("Retention deleted %d exams, and the video of %d", len(exam_ids), len(video_ids))
