"""Engineers' accounts. Letter case makes no other name."""

import unicodedata
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from instrument.store.schema import accounts


class Account(NamedTuple):
    name: str
    password_hash: str


def account_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def put_account(db: Connection, account: Account) -> None:
    replace = insert(accounts).prefix_with("OR REPLACE")
    db.execute(replace.values(key=account_key(account.name), **account._asdict()))


def find_account(db: Connection, name: str) -> Account | None:
    row = db.execute(select(accounts).filter_by(key=account_key(name))).one_or_none()
    return None if row is None else Account(row.name, row.password_hash)


def delete_account(db: Connection, name: str) -> None:
    db.execute(delete(accounts).filter_by(key=account_key(name)))


def account_names(db: Connection) -> list[str]:
    return list(db.scalars(select(accounts.c.name).order_by(accounts.c.key)))
