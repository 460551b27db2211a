"""Settings, lots of control beads, accounts and the audit trail."""

from typing import Annotated

from fastapi import APIRouter, Query

from analysis.settings import Frozen
from instrument.access import accounts
from instrument.api.parameters import Engineer, Id, TheInstrument
from instrument.qc.models import Lot, NewLot
from instrument.settings import Settings
from instrument.store.audit import AuditEntry, list_audit
from instrument.store.database import LARGEST_ID
from instrument.store.service.accounts import account_names
from instrument.store.service.qc import list_lots
from instrument.text import Label, Reason

router = APIRouter(tags=["service"])


class Retirement(Frozen):
    reason: Reason


class AuditPage(Frozen):
    entries: list[AuditEntry]
    next_before: int | None


@router.get("/settings")
def get_settings(instrument: TheInstrument) -> Settings:
    return instrument.settings.current


@router.patch("/settings")
def change_settings(asked: Settings, instrument: TheInstrument, engineer: Engineer) -> Settings:
    """Only the keys given change."""
    return instrument.settings.change(asked, engineer)


@router.get("/qc/lots")
def all_lots(instrument: TheInstrument) -> list[Lot]:
    """Retired ones too."""
    with instrument.store.database.reading() as db:
        return list_lots(db)


@router.post("/qc/lots", status_code=201)
def add_lot(new: NewLot, instrument: TheInstrument, engineer: Engineer) -> Lot:
    return instrument.qc.add_lot(new, engineer)


@router.post("/qc/lots/{lot_id}/retire")
def retire_lot(lot_id: Id, why: Retirement, instrument: TheInstrument, engineer: Engineer) -> Lot:
    return instrument.qc.retire_lot(lot_id, why.reason, engineer)


@router.get("/accounts")
def list_accounts(instrument: TheInstrument) -> list[str]:
    with instrument.store.database.reading() as db:
        return account_names(db)


@router.post("/accounts", status_code=201)
def add_account(
    new: accounts.Credentials, instrument: TheInstrument, engineer: Engineer
) -> list[str]:
    accounts.add_account(instrument.store.database, new, engineer)
    return list_accounts(instrument)


@router.get("/audit")
def audit_trail(
    instrument: TheInstrument,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
    before: Annotated[int | None, Query(ge=1, le=LARGEST_ID)] = None,
    action: Label | None = None,
) -> AuditPage:
    """Newest first."""
    with instrument.store.database.reading() as db:
        found = list_audit(db, limit + 1, before, action)
    more = len(found) > limit
    return AuditPage(entries=found[:limit], next_before=found[limit - 1].id if more else None)
