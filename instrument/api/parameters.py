"""Parameters that several routers take."""

from typing import Annotated

from fastapi import Depends, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from instrument.daemon.instrument import Instrument
from instrument.store.database import LARGEST_ID

_BEARER = HTTPBearer(auto_error=False, scheme_name="Engineer", description="From POST /login.")


async def _instrument(request: Request) -> Instrument:
    instrument: Instrument = request.app.state.instrument
    return instrument


async def _token(sent: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]) -> str:
    return sent.credentials if sent else ""


TheInstrument = Annotated[Instrument, Depends(_instrument)]
Token = Annotated[str, Depends(_token)]
Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]


def logged_in_engineer(instrument: TheInstrument, token: Token) -> str:
    return instrument.sessions.engineer(token)


Engineer = Annotated[str, Depends(logged_in_engineer)]
"""The name of the engineer who is calling. Anyone else gets 401."""
