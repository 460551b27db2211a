"""Lots of control beads and their runs."""

import json

from sqlalchemy import Connection, insert, select, update

from instrument.errors import NotFoundError
from instrument.qc.models import Lot, NewLot, QcRun
from instrument.store.schema import qc_lots, qc_runs


def add_lot(db: Connection, new: NewLot) -> Lot:
    added = insert(qc_lots).values(**new.model_dump(mode="json"), retired=False)
    return get_lot(db, db.execute(added.returning(qc_lots.c.id)).scalar_one())


def retire_lot(db: Connection, lot_id: int) -> None:
    db.execute(update(qc_lots).filter_by(id=lot_id).values(retired=True))


def get_lot(db: Connection, lot_id: int) -> Lot:
    row = db.execute(select(qc_lots).filter_by(id=lot_id)).mappings().one_or_none()
    if row is None:
        raise NotFoundError(f"There is no lot {lot_id}.")
    return Lot.model_validate(dict(row))


def list_lots(db: Connection, *, in_use: bool = False) -> list[Lot]:
    query = select(qc_lots).order_by(qc_lots.c.id)
    rows = db.execute(query.filter_by(retired=False) if in_use else query).mappings()
    return [Lot.model_validate(dict(row)) for row in rows]


def add_run(db: Connection, run: QcRun) -> None:
    kept = run.model_dump_json(exclude={"lot_id", "exam_id"})
    db.execute(insert(qc_runs).values(lot_id=run.lot_id, exam_id=run.exam_id, run_json=kept))


def list_runs(db: Connection, lot_id: int, limit: int) -> list[QcRun]:
    """The newest ones, in the order in which they were made."""
    query = select(qc_runs).filter_by(lot_id=lot_id).order_by(qc_runs.c.id.desc()).limit(limit)
    return [
        QcRun(**json.loads(row.run_json), lot_id=lot_id, exam_id=row.exam_id)
        for row in reversed(db.execute(query).all())
    ]
