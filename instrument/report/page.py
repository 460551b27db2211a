"""Sets the blocks on one page, smaller if they need it."""

import io
from threading import Lock

from reportlab import rl_config
from reportlab.lib.pagesizes import A4, LETTER
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable

from analysis.results import SpecimenResult
from instrument.report import findings, statements
from instrument.report.details import Details
from instrument.report.grid import grid
from instrument.report.lettering import BOLD, REGULAR, WARNING, load_fonts

_MARGIN = 38
_LEAST_GAP, _MOST_GAP = 8, 18
# reportlab's fonts keep their read position, so two pages cannot be made at once.
_ONE_AT_A_TIME = Lock()
rl_config.useA85 = 0  # Binary streams are smaller, and far quicker to write.


def report_pdf(result: SpecimenResult, details: Details) -> bytes:
    """Always one page."""
    size = A4 if details.paper == "a4" else LETTER
    pdf = io.BytesIO()
    with _ONE_AT_A_TIME:
        load_fonts()
        canvas = Canvas(pdf, size, initialFontName=REGULAR, lang="en")  # type: ignore[arg-type]
        canvas.setTitle(statements.title_of(result))
        canvas.setAuthor("")
        canvas.setSubject("For research use only")
        canvas.setCreator("Motiscope")
        canvas.saveState()
        canvas.translate(_MARGIN, _MARGIN)
        _set(canvas, result, details, size[0] - 2 * _MARGIN, size[1] - 2 * _MARGIN)
        canvas.restoreState()
        if result.provenance.source in statements.NOT_FROM_A_SLIDE:
            _watermark(canvas, result.provenance.source.upper(), *size)
        canvas.save()
    return pdf.getvalue()


def _set(
    canvas: Canvas, result: SpecimenResult, details: Details, width: float, height: float
) -> None:
    scale = 1.0
    while True:
        blocks = _blocks(result, details, width / scale)
        heights = [block.wrapOn(canvas, width / scale, height / scale)[1] for block in blocks]
        needed = sum(heights) + _LEAST_GAP * (len(blocks) - 1)
        if needed * scale <= height:
            break
        # Smaller type also wraps less, so the whole shortfall would be too much.
        scale *= min(0.985, (height / (needed * scale)) ** 0.6)
    canvas.scale(scale, scale)
    top = height / scale
    gap = min(_MOST_GAP, (top - sum(heights)) / (len(blocks) - 1))
    for block, block_height in zip(blocks[:-1], heights, strict=False):
        block.drawOn(canvas, 0, top - block_height)
        top -= block_height + gap
    blocks[-1].drawOn(canvas, 0, 0)


def _blocks(result: SpecimenResult, details: Details, width: float) -> list[Flowable]:
    blocks = (
        statements.header(result, details, width),
        statements.specimen(result, details, width),
        findings.results(result, width),
        statements.flags(result, width),
        findings.motion_and_picture(result, details.picture, width),
        statements.approval(details, width),
        statements.footer(result, details, width),
    )
    return [grid([[block]], [width]) for block in blocks if block]


def _watermark(canvas: Canvas, word: str, width: float, height: float) -> None:
    """Across the figures, so that no part cut from the page passes for a real result."""
    canvas.translate(width / 2, 0.56 * height)
    canvas.rotate(40)
    canvas.setFillColor(WARNING, alpha=0.13)
    canvas.setFont(BOLD, 104)
    canvas.drawCentredString(0, -36, word)
