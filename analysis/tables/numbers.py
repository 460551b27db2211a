"""Numbers as people write them: 1234.5, 1234,5, 1,234.5, 1.234,5 or 1 234,5."""

import math
import re
from collections.abc import Iterable

from analysis.tables.sheets import Cell

_PLAIN_SIGNS = str.maketrans("−–\u00a0\u202f\u2009’", "--   '")


def _spelling(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+"
    number = rf"(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(rf"[+-]?(?:{number})(?:[eE][+-]?\d+)?")


_SPELLINGS = {
    mark: (_spelling(mark, other), str.maketrans(mark, ".", f"{other} '"))
    for mark, other in (".,", ",.")
}


def readings(cell: Cell) -> dict[str, float]:
    """The cell's value under each decimal mark with which it is a number."""
    if not isinstance(cell, str):
        return dict.fromkeys(_SPELLINGS, cell)
    text = cell.translate(_PLAIN_SIGNS).strip()
    values = {
        mark: float(text.translate(plain))
        for mark, (spelling, plain) in _SPELLINGS.items()
        if spelling.fullmatch(text)
    }
    return {mark: value for mark, value in values.items() if math.isfinite(value)}


def marks_shown(read: Iterable[dict[str, float]]) -> set[str]:
    """The decimal marks of the cells that can be read in only one way."""
    return {mark for values in read if len(values) == 1 for mark in values}
