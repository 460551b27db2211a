"""The instrument itself: its state, and what an operator asks of it between exams."""

from fastapi import APIRouter

from analysis.settings import Preparation
from instrument.acquisition.protocol import ExamProtocol
from instrument.api.parameters import TheInstrument
from instrument.daemon.status import InstrumentStatus
from instrument.settings import Lab

router = APIRouter(tags=["instrument"])


# Async, so that it does not wait for a worker thread either.
@router.get("/status")
async def status(instrument: TheInstrument) -> InstrumentStatus:
    return instrument.status()


@router.get("/protocols")
async def protocols(instrument: TheInstrument) -> dict[str, ExamProtocol]:
    return instrument.config.protocols


@router.get("/preparation")
async def usual_preparation(instrument: TheInstrument) -> Preparation:
    """For exams that do not state their own."""
    return instrument.settings.preparation


@router.get("/lab")
async def lab(instrument: TheInstrument) -> Lab:
    return instrument.settings.current.lab


@router.post("/recover", status_code=202)
def recover(instrument: TheInstrument) -> InstrumentStatus:
    """Connect and home afresh. The state goes through `starting` to `idle` or `fault`."""
    instrument.recover()
    return instrument.status()


@router.post("/load-position")
def load_position(instrument: TheInstrument) -> InstrumentStatus:
    """Answers once the stage is where the slide is changed."""
    instrument.hardware.run_job("moving to the load position", lambda rig: rig.stage.move_to_load())
    return instrument.status()
