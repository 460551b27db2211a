"""Rows and columns with no padding but what is asked for."""

from collections.abc import Sequence
from typing import Any

from reportlab.platypus import Flowable, Table

from instrument.report.lettering import ACCENT, REGULAR, RULE, text

Cell = Flowable | Sequence[Flowable] | str


def grid(
    rows: Sequence[Sequence[Cell]],
    widths: Sequence[float],
    *style: Any,
    padding: float = 0,
    gap: float = 0,
) -> Table:
    everywhere = {
        "FONTNAME": REGULAR,
        "LEADING": 0,
        "VALIGN": "TOP",
        "LEFTPADDING": 0,
        "RIGHTPADDING": gap,
        "TOPPADDING": padding,
        "BOTTOMPADDING": padding,
    }
    plain = [(name, (0, 0), (-1, -1), value) for name, value in everywhere.items()]
    return Table([list(row) for row in rows], widths, style=[*plain, *style])


def ruled(rows: Sequence[Sequence[Cell]], widths: Sequence[float], padding: float) -> Table:
    """The first row is the heading."""
    return grid(
        rows,
        widths,
        ("VALIGN", (0, 0), (-1, -1), "MIDDLE"),
        ("LINEBELOW", (0, 1), (-1, -1), 0.3, RULE),
        ("LINEBELOW", (0, 0), (-1, 0), 0.8, ACCENT),
        ("TOPPADDING", (0, 0), (-1, 0), 2),
        ("BOTTOMPADDING", (0, 0), (-1, 0), 2),
        padding=padding,
    )


def heading(words: str) -> Flowable:
    return text(words, 9.5, bold=True, colour=ACCENT)


def section(title: str, body: Cell, width: float) -> Table:
    rule = ("LINEBELOW", (0, 0), (-1, 0), 0.8, ACCENT)
    return grid(
        [[heading(title)], [body]], [width], rule, ("TOPPADDING", (0, 1), (0, 1), 4), padding=2
    )
