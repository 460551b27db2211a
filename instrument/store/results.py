"""Versions of an exam's result. They are only ever added."""

from sqlalchemy import Connection, func, insert, select

from analysis.results import SpecimenResult
from instrument.exams.models import ResultReason, ResultVersion
from instrument.store.database import now
from instrument.store.schema import results


def add_result(
    db: Connection, exam_id: int, result: SpecimenResult, reason: ResultReason, analysis: int
) -> None:
    versions = db.execute(select(func.count()).where(results.c.exam_id == exam_id)).scalar_one()
    db.execute(
        insert(results).values(
            exam_id=exam_id,
            version=versions + 1,
            analysis=analysis,
            reason=reason,
            created_at=now(),
            result_json=result.model_dump_json(),
        )
    )


def list_results(db: Connection, exam_id: int, limit: int | None = None) -> list[ResultVersion]:
    """Newest first."""
    query = select(results).where(results.c.exam_id == exam_id).order_by(results.c.version.desc())
    return [
        ResultVersion(
            version=row.version,
            created_at=row.created_at,
            reason=row.reason,
            analysis=row.analysis,
            result=SpecimenResult.model_validate_json(row.result_json),
        )
        for row in db.execute(query.limit(limit))
    ]


def newest_result(db: Connection, exam_id: int) -> ResultVersion | None:
    return next(iter(list_results(db, exam_id, limit=1)), None)
