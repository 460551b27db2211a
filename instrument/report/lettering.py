"""The page's font and colours. Every text passes through here, and none is read as markup."""

import unicodedata
from functools import cache
from pathlib import Path
from typing import Literal
from xml.sax.saxutils import escape

from reportlab.lib.colors import Color, HexColor
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph

REGULAR, BOLD = "NotoSans-Regular", "NotoSans-Bold"
INK, MUTED, RULE, TINT, ACCENT, WARNING = map(
    HexColor, ("#17212b", "#55616e", "#c9d0d8", "#eef2f6", "#14507d", "#8f3d00")
)
MOST_CHARACTERS = 2000
_SAME = str.maketrans({"−": "–", "≥": ">=", "≤": "<="})
_ALIGNMENTS: dict[str, Literal[0, 1, 2]] = {"left": 0, "centre": 1, "right": 2}


@cache
def load_fonts() -> frozenset[int]:
    """Gives the characters that both weights have."""
    folder = Path(__file__).parent / "fonts"
    fonts = [TTFont(name, folder / f"{name}.ttf") for name in (REGULAR, BOLD)]
    for font in fonts:
        pdfmetrics.registerFont(font)
    return frozenset(fonts[0].face.charToGlyph.keys() & fonts[1].face.charToGlyph.keys())


def legible(text: str) -> str:
    """A character that the font lacks, or that would print as nothing, is shown by its number."""
    known = load_fonts()
    cut = len(text) - MOST_CHARACTERS
    lines = unicodedata.normalize("NFC", text[:MOST_CHARACTERS]).translate(_SAME).splitlines()
    shown = "".join(
        char
        if char == "\n" or (ord(char) in known and char.isprintable())
        else f"[U+{ord(char):04X}]"
        for char in "\n".join(" ".join(line.split()) for line in lines if line.strip())
    )
    return f"{shown} … [{cut} more characters]" if cut > 0 else shown


def text(
    words: str,
    size: float = 8.5,
    *,
    bold: bool = False,
    colour: Color = INK,
    align: Literal["left", "centre", "right"] = "left",
    lead_in: str = "",
) -> Paragraph:
    """`lead_in` comes first, in bold."""
    markup = escape(legible(words)).replace("\n", "<br/>")
    if lead_in:
        markup = f'<font name="{BOLD}">{escape(legible(lead_in))}</font> {markup}'
    style = ParagraphStyle(
        "text",
        fontName=BOLD if bold else REGULAR,
        fontSize=size,
        leading=1.32 * size,
        textColor=colour,
        alignment=_ALIGNMENTS[align],
    )
    return Paragraph(markup, style)
