"""An index of every three letters in a row of each exam's identifiers."""

import re
import unicodedata
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, column, delete, insert, table

# FTS5 is beyond SQLAlchemy's schema: the migration makes this table.
exam_search = table("exam_search", column("rowid"), column("identifiers"))

# Put before each word, it lets one or two letters be looked up as three. No label holds it.
_WORD_START = "\x02\x02"


def index_exam(db: Connection, exam_id: int, identifiers: Sequence[str | None]) -> None:
    texts = [_plain(text) for text in identifiers if text]
    words = (word[:2] for text in texts for word in re.findall(r"[^\W_]+", text))
    indexed = "".join(_WORD_START + part for part in (*texts, *words))
    db.execute(insert(exam_search).values(rowid=exam_id, identifiers=indexed))


def unindex_exam(db: Connection, exam_id: int) -> None:
    db.execute(delete(exam_search).where(exam_search.c.rowid == exam_id))


def forget_deleted(db: Connection) -> None:
    """The index only marks what is deleted, and keeps its letters until it is merged."""
    db.exec_driver_sql("INSERT INTO exam_search (exam_search) VALUES ('optimize')")


def matches(sought: str) -> ColumnElement[bool]:
    """Three letters or more match anywhere, and fewer at the start of a word."""
    text = _plain(sought)
    if len(text) < 3:
        text = (_WORD_START + text)[-3:]
    phrase = '"' + text.replace('"', '""') + '"'
    return exam_search.c.identifiers.bool_op("MATCH")(phrase)


def _plain(text: str) -> str:
    """Without case or accents, which an on-screen keyboard may not offer."""
    parts = unicodedata.normalize("NFKD", text.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part))
