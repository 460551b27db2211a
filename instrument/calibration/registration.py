"""How far the pictures of a slide shift when the stage moves. Pure: no devices."""

from collections.abc import Sequence

import cv2
import numpy as np

from analysis.arrays import Floats
from analysis.frame import Gray
from instrument.errors import ExamError

_LEAST_MATCH = 0.25
_DETAIL_PX, _SHADING_PX = 1.0, 6.0

NO_MATCH = (
    "The pictures could not be matched. Use a slide with plenty of still detail in focus, such "
    "as beads or a specimen, and not a ruled scale."
)


def fixed_pattern(unrelated: Sequence[Gray]) -> Floats:
    """Dirt on the optics and uneven light, which would vote for no shift at all."""
    return np.asarray(np.median(unrelated, axis=0), np.float32)


def detail(pixels: Gray, pattern: Floats) -> Floats:
    slide = pixels - pattern
    fine, coarse = (cv2.GaussianBlur(slide, (0, 0), px) for px in (_DETAIL_PX, _SHADING_PX))
    band = np.asarray(fine - coarse)
    # One bright swimmer must not outvote many faint, still specks.
    limit = 3 * float(band.std()) or 1.0
    return np.asarray(np.tanh(band / limit), np.float32)


def shift_px(before: Floats, after: Floats) -> Floats:
    """(x, y), to a fraction of a pixel, and up to a quarter of the picture."""
    top, left = before.shape[0] // 4, before.shape[1] // 4
    match = cv2.matchTemplate(after, before[top:-top, left:-left], cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(match)
    if best < _LEAST_MATCH or not (0 < x < 2 * left and 0 < y < 2 * top):
        raise ExamError(NO_MATCH)
    across, down = match[y, x - 1 : x + 2], match[y - 1 : y + 2, x]
    return np.array([x - left + _peak(*across), y - top + _peak(*down)])


def px_per_um(moves_um: Floats, gaps_s: Floats, shifts_px: Floats) -> tuple[float, float]:
    """Along one axis, with its standard error. Moves both ways tell it from a steady flow."""
    terms = np.column_stack([moves_um, gaps_s])
    fitted = np.linalg.lstsq(terms, shifts_px)[0]
    variance = ((shifts_px - terms @ fitted) ** 2).sum() / (len(terms) - 2)
    error = np.sqrt(variance * np.linalg.inv(terms.T @ terms)[0, 0])
    return float(np.linalg.norm(fitted[0])), float(error)


def _peak(before: float, at: float, after: float) -> float:
    bend = 2 * at - before - after
    return (after - before) / (2 * bend) if bend > 0 else 0.0
