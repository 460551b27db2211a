"""What a reference method read for the specimens of stored exams."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

from pydantic import Field
from sqlalchemy import Connection, delete, func, insert, select

from analysis.results import Predictors
from analysis.settings import Frozen, Preparation
from instrument.calibration.setup import Setup
from instrument.exams.models import Conditions
from instrument.store.schema import exams, reference_values, results
from instrument.text import Label

MOST_M_PER_ML = 5000


class Reference(Frozen):
    concentration_m_per_ml: Annotated[float, Field(ge=0, le=MOST_M_PER_ML)]
    """Of the semen, before any dilution."""
    method: Label


class Referenced(NamedTuple):
    """An exam's newest result, beside its reference."""

    exam_id: int
    specimen_id: str
    result_version: int
    reference: Reference
    predictors: Predictors
    dilution: float
    setup: Setup


def put_reference(db: Connection, exam_id: int, reference: Reference) -> Reference | None:
    """Returns the one that it replaces."""
    replaced = delete_reference(db, exam_id)
    db.execute(insert(reference_values).values(exam_id=exam_id, **dict(reference)))
    return replaced


def delete_reference(db: Connection, exam_id: int) -> Reference | None:
    columns = [reference_values.c[name] for name in Reference.model_fields]
    gone = delete(reference_values).filter_by(exam_id=exam_id).returning(*columns)
    row = db.execute(gone).one_or_none()
    return None if row is None else Reference(**row._asdict())


def referenced_exams(db: Connection) -> Iterator[Referenced]:
    other = results.alias()
    newest = select(func.max(other.c.version)).where(other.c.exam_id == exams.c.id)
    query = (
        select(
            reference_values,
            exams.c.specimen_id,
            exams.c.preparation_json,
            results.c.version,
            results.c.conditions_json,
            func.json_extract(results.c.result_json, "$.predictors").label("predictors_json"),
        )
        .join_from(reference_values, exams)
        .join(results)
        .where(results.c.version == newest.scalar_subquery())
        .order_by(reference_values.c.exam_id)
    )
    for row in db.execute(query):
        yield Referenced(
            row.exam_id,
            row.specimen_id,
            row.version,
            Reference(concentration_m_per_ml=row.concentration_m_per_ml, method=row.method),
            Predictors.model_validate_json(row.predictors_json),
            Preparation.model_validate_json(row.preparation_json).dilution,
            Conditions.model_validate_json(row.conditions_json).setup,
        )


def specimen_exams(db: Connection, specimen_id: str) -> list[int]:
    """Those with a result."""
    query = select(exams.c.id, exams.c.standing).filter_by(specimen_id=specimen_id)
    return [row.id for row in db.execute(query) if row.standing is not None]
