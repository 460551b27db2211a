"""Tokens for the remote listener. Only their hashes are kept."""

from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, insert, select, update

from analysis.settings import Frozen
from instrument.store.database import now
from instrument.store.schema import tokens
from instrument.text import Label

Scope = Literal["status", "results"]


class NewToken(Frozen):
    name: Label
    """Who or what will hold it."""
    scope: Scope = "status"
    """`status` sees nothing about any specimen. `results` also reads approved results."""


class TokenRecord(NewToken):
    id: int
    created_at: datetime
    created_by: str
    revoked_at: datetime | None


def add_token(db: Connection, new: NewToken, token_hash: str, by: str) -> None:
    db.execute(
        insert(tokens).values(**dict(new), token_hash=token_hash, created_at=now(), created_by=by)
    )


def tokens_by_hash(db: Connection) -> dict[str, TokenRecord]:
    """Oldest first, revoked ones too."""
    return {
        row["token_hash"]: TokenRecord(**{name: row[name] for name in TokenRecord.model_fields})
        for row in db.execute(select(tokens).order_by(tokens.c.id)).mappings()
    }


def revoke_tokens(db: Connection, only: int | None = None) -> int:
    revoking = update(tokens).filter_by(revoked_at=None).values(revoked_at=now())
    return db.execute(revoking if only is None else revoking.filter_by(id=only)).rowcount
