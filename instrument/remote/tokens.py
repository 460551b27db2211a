"""Who may read from afar. Safe from any thread, and a check never touches the disk."""

import hashlib
import secrets
import threading

from instrument.errors import ConflictError, NotFoundError
from instrument.store.audit import audit
from instrument.store.database import Database
from instrument.store.service.tokens import (
    NewToken,
    Scope,
    TokenRecord,
    add_token,
    revoke_tokens,
    tokens_by_hash,
)


class IssuedToken(TokenRecord):
    token: str
    """Shown this once. Send it as `Authorization: Bearer TOKEN`."""


class TokenRegister:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._load()

    @property
    def records(self) -> list[TokenRecord]:
        return list(self._by_hash.values())

    def scope_of(self, token: str) -> Scope | None:
        record = self._by_hash.get(_hashed(token))
        return record.scope if record and record.revoked_at is None else None

    def issue(self, new: NewToken, engineer: str) -> IssuedToken:
        token = f"motiscope_{secrets.token_hex(24)}"
        with self._lock:
            in_use = (one.name.casefold() for one in self.records if one.revoked_at is None)
            if new.name.casefold() in in_use:
                raise ConflictError(f"{new.name} has a token. Revoke it, or choose another name.")
            with self._database.writing() as db:
                add_token(db, new, _hashed(token), engineer)
                audit(db, engineer, "token.issue", **dict(new))
            self._load()
            return IssuedToken(**dict(self._by_hash[_hashed(token)]), token=token)

    def revoke(self, token_id: int, engineer: str) -> TokenRecord:
        with self._lock:
            name = self._record(token_id).name
            with self._database.writing() as db:
                if revoke_tokens(db, only=token_id):
                    audit(db, engineer, "token.revoke", name=name)
            self._load()
            return self._record(token_id)

    def _record(self, token_id: int) -> TokenRecord:
        for record in self.records:
            if record.id == token_id:
                return record
        raise NotFoundError(f"There is no token {token_id}.")

    def _load(self) -> None:
        with self._database.reading() as db:
            self._by_hash = tokens_by_hash(db)


def _hashed(token: str) -> str:
    """A fast hash will do: 192 random bits cannot be guessed."""
    return hashlib.sha256(token.encode()).hexdigest()
