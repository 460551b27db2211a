"""The way into the service routes."""

from fastapi import APIRouter

from analysis.settings import Frozen
from instrument.access.accounts import Credentials
from instrument.access.sessions import Login
from instrument.api.parameters import TheInstrument, Token
from instrument.store.service.accounts import account_names

router = APIRouter(tags=["login"])


class WaysIn(Frozen):
    has_accounts: bool
    """If not, make the first with `motiscope account add`."""
    demo: bool


@router.get("/login")
def ways_in(instrument: TheInstrument) -> WaysIn:
    with instrument.store.database.reading() as db:
        return WaysIn(has_accounts=bool(account_names(db)), demo=instrument.sessions.offers_demo)


@router.post("/login")
def log_in(credentials: Credentials, instrument: TheInstrument) -> Login:
    return instrument.sessions.log_in(credentials)


@router.post("/login/demo")
def log_in_as_demo(instrument: TheInstrument) -> Login:
    """With no account, on a simulated instrument only."""
    return instrument.sessions.log_in_as_demo()


@router.post("/logout", status_code=204)
def log_out(token: Token, instrument: TheInstrument) -> None:
    instrument.sessions.log_out(token)
