"""Quality control as the operator runs it each day."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from analysis.settings import Frozen, Preparation
from instrument.api.exams import Accepted
from instrument.api.parameters import Id, TheInstrument
from instrument.qc.control import LotInUse
from instrument.qc.models import Lot, QcRun
from instrument.store.database import LARGEST_ID
from instrument.store.service.qc import get_lot, list_runs
from instrument.text import Label

router = APIRouter(prefix="/qc", tags=["quality control"])


class ControlRequest(Frozen):
    lot_id: int = Field(ge=1, le=LARGEST_ID)
    operator: Label | None = None
    preparation: Preparation | None = None


class Chart(Frozen):
    """Levey-Jennings: the runs in order, against the lot's target ± 1, 2 and 3 SD."""

    lot: Lot
    runs: list[QcRun]


@router.get("/lots")
async def lots_in_use(instrument: TheInstrument) -> list[LotInUse]:
    return instrument.qc.in_use


@router.get("/lots/{lot_id}/chart")
def chart(
    lot_id: Id, instrument: TheInstrument, limit: Annotated[int, Query(ge=1, le=2000)] = 60
) -> Chart:
    with instrument.store.database.reading() as db:
        return Chart(lot=get_lot(db, lot_id), runs=list_runs(db, lot_id, limit))


@router.post("/runs", status_code=202)
def start_control_run(asked: ControlRequest, instrument: TheInstrument) -> Accepted:
    """Count the beads on the stage. The id is an exam's, followed and cancelled like any other."""
    exam_id = instrument.exams.start_control(asked.lot_id, asked.operator, asked.preparation)
    return Accepted(id=exam_id)
