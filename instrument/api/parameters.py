"""Parameters that several routers take."""

from typing import Annotated

from fastapi import Depends, Path, Request

from instrument.daemon.instrument import Instrument

LARGEST_ID = 2**53


async def _instrument(request: Request) -> Instrument:
    instrument: Instrument = request.app.state.instrument
    return instrument


TheInstrument = Annotated[Instrument, Depends(_instrument)]
ExamId = Annotated[int, Path(ge=1, le=LARGEST_ID)]
