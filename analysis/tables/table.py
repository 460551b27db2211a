"""Finds the header, and gives each named column as text or numbers."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.tables.numbers import marks_shown, readings
from analysis.tables.sheets import Cell, Sheet, sheets_of

MAX_BYTES = 100_000_000
MAX_ROWS = 2_000_000
_HEADER_WITHIN_ROWS = 50
_MAX_EMPTY_ROWS = 1_048_576
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "median", "sd", "stdev"}

Columns = Sequence[str] | Mapping[str, Sequence[str]]
"""Names, or each name with other headings that mean the same."""


@dataclass(frozen=True)
class Table:
    name: str
    row_numbers: list[int]
    """As a spreadsheet shows them."""
    headings: dict[str, str]
    """Each column that was found, as the file spells it."""
    _cells: dict[str, list[Cell]]
    _separator: str | None

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __contains__(self, column: str) -> bool:
        return column in self.headings

    def error(self, index: int, column: str, cause: str) -> InputError:
        """For the caller's own checks too. `index` counts the data rows from 0."""
        place = f"row {self.row_numbers[index]}, column {self.headings[column]}"
        return InputError(f"{self.name}, {place}: {cause}")

    def texts(self, column: str, *, allow_empty: bool = False) -> list[str]:
        texts = [str(cell).replace("\u00a0", " ").strip() for cell in self._cells[column]]
        if not allow_empty and "" in texts:
            raise self.error(texts.index(""), column, "the cell is empty")
        return texts

    def decimals(self, column: str, *, allow_empty: bool = False) -> Floats:
        """Finite numbers; an empty cell, if allowed, is NaN."""
        cells = self._cells[column]
        if self._separator == ",":
            # What programs write, and so what long tables are.
            with suppress(ValueError):
                values = np.array(cells, dtype=float)
                if np.isfinite(values).all() and "_" not in "".join(map(str, cells)):
                    return values
        read = {cell: readings(cell) for cell in dict.fromkeys(cells)}
        mark = None
        numbers = {}
        for cell, by_mark in read.items():
            text = str(cell).strip()
            if len(meanings := set(by_mark.values())) == 1:
                numbers[cell] = meanings.pop()
            elif meanings and (mark := mark or self._decimal_mark(read.values())):
                numbers[cell] = by_mark[mark]
            elif allow_empty and not text:
                numbers[cell] = np.nan
            else:
                raise self.error(cells.index(cell), column, _why_no_number(text, meanings))
        return np.array([numbers[cell] for cell in cells], dtype=float)

    def whole_numbers(self, column: str) -> Ints:
        values = self.decimals(column)
        for index in np.flatnonzero((values != np.rint(values)) | (np.abs(values) > 2**53))[:1]:
            cause = f"{_quoted(str(self._cells[column][index]))} is not a whole number"
            raise self.error(int(index), column, cause)
        return values.astype(np.int64)

    def _decimal_mark(self, in_column: Iterable[dict[str, float]]) -> str | None:
        """What settles 1,234: the rest of its column or, failing that, the other columns."""
        marks = marks_shown(in_column) or marks_shown(
            readings(cell) for cells in self._cells.values() for cell in set(cells)
        )
        return marks.pop() if len(marks) == 1 else None


def read_table(
    source: Path | bytes,
    columns: Columns,
    optional: Columns = (),
    *,
    name: str | None = None,
    max_rows: int = MAX_ROWS,
    max_bytes: int = MAX_BYTES,
) -> Table:
    """Headings match whatever their case, spacing or unit in brackets. Raises `InputError`."""
    name = name or (str(source) if isinstance(source, Path) else "the table")
    if isinstance(source, Path):
        try:
            with source.open("rb") as file:
                source = file.read(max_bytes + 1)
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}") from error
    if len(source) > max_bytes:
        raise InputError(f"{name}: the file is over the limit of {max_bytes / 1e6:g} MB")
    required = _headings_of(columns)
    wanted = required | _headings_of(optional)
    found: list[tuple[Sheet, int, Sequence[Cell]]] = []
    nearest: tuple[int, int, list[str]] = (0, 0, [])
    for sheet in sheets_of(source, name):
        for number, row in enumerate(islice(sheet.rows, _HEADER_WITHIN_ROWS), 1):
            matched = [column for column in required if _places(row, required[column])]
            if len(matched) == len(required):
                found.append((sheet, number, row))
                break
            if (len(matched), len(_filled(row))) > nearest[:2]:
                nearest = len(matched), len(_filled(row)), _filled(row)
        if found and sheet.separator and len(found[-1][2]) > 1:
            found = found[-1:]
            break
    if not found:
        seen = f"found {_quoted(', '.join(nearest[2]), 80)}" if nearest[2] else "it is empty"
        raise InputError(f"{name}: no header row with the columns {', '.join(required)}; {seen}")
    if len(found) > 1 and found[0][0].title:
        titles = " and ".join(_quoted(str(sheet.title)) for sheet, _, _ in found[:2])
        raise InputError(f"{name}: the sheets {titles} both have these columns; keep one")
    return _below_header(*found[0], wanted, name, max_rows)


def _below_header(
    sheet: Sheet,
    header_number: int,
    header: Sequence[Cell],
    wanted: dict[str, list[str]],
    name: str,
    max_rows: int,
) -> Table:
    places = {}
    for column, headings in wanted.items():
        if len(matches := _places(header, headings)) > 1:
            raise InputError(f"{name}, row {header_number}: more than one column is named {column}")
        if matches:
            places[column] = matches[0]
    width = len(header)
    if sheet.separator == ",":
        width = max(place for place, cell in enumerate(header) if cell) + 1
    cells: dict[str, list[Cell]] = {column: [] for column in places}
    takers = [(cells[column].append, place) for column, place in places.items()]
    numbers: list[int] = []
    for number, row in enumerate(sheet.rows, header_number + 1):
        if (len(numbers) == max_rows and _filled(row)) or number > max_rows + _MAX_EMPTY_ROWS:
            raise InputError(f"{name}: the table is over the limit of {max_rows:,} rows")
        first = str(row[0]).strip() if row else ""
        if not (first or _filled(row)) or row == header:
            continue
        if first.rstrip(":").lower() in _SUMMARIES:
            raise InputError(f"{name}, row {number}: {_quoted(first)} is a summary; remove the row")
        if len(row) < width:
            row = [*row, *[""] * (width - len(row))]
        elif len(row) > width and sheet.separator and _filled(row[width:]):
            hint = "; decimal commas need semicolons between cells" * (sheet.separator == ",")
            raise InputError(f"{name}, row {number}: more cells than the header has{hint}")
        numbers.append(number)
        for take, place in takers:
            take(row[place])
    if not numbers:
        raise InputError(f"{name}: there are no rows below the header")
    spelled = {column: " ".join(str(header[place]).split()) for column, place in places.items()}
    return Table(name, numbers, spelled, cells, sheet.separator)


def _headings_of(columns: Columns) -> dict[str, list[str]]:
    others = columns if isinstance(columns, Mapping) else {}
    return {name: [_key(text) for text in (name, *others.get(name, ()))] for name in columns}


def _places(row: Sequence[Cell], headings: list[str]) -> list[int]:
    """Where the first of these headings stands that is there at all, best without a unit."""
    texts = [str(cell)[:200] for cell in row[:1000]]
    for spelled in (texts, [re.sub(r"[(\[].*[)\]]\s*$", "", text) for text in texts]):
        keys = [_key(text) for text in spelled]
        for heading in headings:
            if heading in keys:
                return [place for place, key in enumerate(keys) if key == heading]
    return []


def _key(heading: str) -> str:
    return re.sub(r"[^\w,;|\t]|_", "", unicodedata.normalize("NFKC", heading).casefold().strip())


def _filled(row: Sequence[Cell]) -> list[str]:
    return [text for cell in row if (text := str(cell).strip(" \t\u00a0\x1a"))]


def _why_no_number(text: str, meanings: set[float]) -> str:
    if meanings:
        small, large = sorted(meanings, key=abs)
        return f"{_quoted(text)} may mean {small:g} or {large:g}; write {small:.4f} or {large:g}"
    return f"{_quoted(text)} is not a number" if text else "the cell is empty"


def _quoted(text: str, length: int = 40) -> str:
    return repr(text if len(text) <= length else text[:length] + "…")
