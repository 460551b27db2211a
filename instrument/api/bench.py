"""The instrument itself: its state, and what an operator asks of it between exams."""

from fastapi import APIRouter

from instrument.acquisition.protocol import ExamProtocol
from instrument.api.parameters import TheInstrument
from instrument.daemon.status import Status

router = APIRouter(tags=["instrument"])


# Async, so that it does not wait for a worker thread either.
@router.get("/status")
async def status(instrument: TheInstrument) -> Status:
    return instrument.hardware.status


@router.get("/protocols")
async def protocols(instrument: TheInstrument) -> dict[str, ExamProtocol]:
    return instrument.config.protocols


@router.post("/recover", status_code=202)
def recover(instrument: TheInstrument) -> Status:
    """Connect and home afresh. The state goes through `starting` to `idle` or `fault`."""
    instrument.recover()
    return instrument.hardware.status


@router.post("/load-position")
def load_position(instrument: TheInstrument) -> Status:
    """Answers once the stage is where the slide is changed."""
    instrument.hardware.run_job("moving to the load position", lambda rig: rig.stage.move_to_load())
    return instrument.hardware.status
