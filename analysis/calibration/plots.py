"""The regression and Bland-Altman plots of a fit, side by side, as SVG or PDF."""

import io
from typing import Literal

import numpy as np
from reportlab.graphics import renderPDF, renderSVG
from reportlab.graphics.shapes import Circle, Drawing, Group, Line, Rect, String
from reportlab.lib.colors import HexColor, white

from analysis.arrays import Floats
from analysis.calibration.fit import Fit

_INK, _GRID, _POINT, _LINE = map(HexColor, ("#1c2530", "#dfe3e8", "#14649b", "#b5451b"))
_SIDE = 300
_BOTTOM = 50


def plots(x: Floats, y: Floats, fit: Fit, kind: Literal["svg", "pdf"]) -> bytes:
    drawing = Drawing(2 * _SIDE + 190, _SIDE + 110)
    paper = Rect(0, 0, drawing.width, drawing.height)
    paper.fillColor, paper.strokeColor = white, None
    drawing.add(paper)
    drawing.add(_regression(x, y, fit))
    drawing.add(_bland_altman(x, y, fit))
    if kind == "pdf":
        pdf = io.BytesIO()
        renderPDF.drawToFile(drawing, pdf)
        return pdf.getvalue()
    return str(renderSVG.drawToString(drawing)).encode()


def _regression(x: Floats, y: Floats, fit: Fit) -> Group:
    alpha, beta, ends = fit.alpha, fit.beta, np.array(fit.x_range)
    lines = [
        (alpha.value * ends + beta.value, False),
        (alpha.low * ends + beta.low, True),
        (alpha.high * ends + beta.high, True),
    ]
    panel = _Panel(70, x, np.concatenate([y, *(heights for heights, _ in lines)]))
    panel.label(
        f"Passing-Bablok, {fit.method}, {fit.pairs} pairs",
        f"α {alpha.value:.4g} ({alpha.low:.4g} to {alpha.high:.4g}), "
        f"β {beta.value:.4g} ({beta.low:.4g} to {beta.high:.4g})",
        "Measured, x",
        "Reference, y",
    )
    panel.points(x, y)
    for heights, dashed in lines:
        panel.line(ends, heights, dashed)
    return panel.group


def _bland_altman(x: Floats, y: Floats, fit: Fit) -> Group:
    readings = fit.alpha.value * x + fit.beta.value
    means, differences = (readings + y) / 2, readings - y
    figures = fit.bland_altman
    levels = [figures.bias.value, figures.lower_limit, figures.upper_limit]
    panel = _Panel(_SIDE + 160, means, np.append(differences, levels))
    panel.label(
        "Bland-Altman, after calibration",
        "Bias {:.3g}, limits of agreement {:.3g} to {:.3g}".format(*levels),
        "Mean of reading and reference",
        "Reading minus reference",
    )
    panel.points(means, differences)
    for index, level in enumerate(levels):
        panel.line(np.array([means.min(), means.max()]), np.full(2, level), dashed=index > 0)
    return panel.group


class _Panel:
    """Axes with a grid that holds the given values."""

    def __init__(self, left: float, x: Floats, y: Floats) -> None:
        self.group = Group()
        self.group.translate(left, _BOTTOM)
        self._x_ticks, self._y_ticks = _ticks(x), _ticks(y)
        for tick, at in zip(self._x_ticks, _placed(self._x_ticks, self._x_ticks), strict=True):
            self.group.add(Line(at, 0, at, _SIDE, strokeColor=_GRID, strokeWidth=0.5))
            self.group.add(_text(at, -14, f"{tick:.4g}", 9, "middle"))
        for tick, at in zip(self._y_ticks, _placed(self._y_ticks, self._y_ticks), strict=True):
            self.group.add(Line(0, at, _SIDE, at, strokeColor=_GRID, strokeWidth=0.5))
            self.group.add(_text(-6, at - 3, f"{tick:.4g}", 9, "end"))

    def label(self, title: str, figures: str, x_name: str, y_name: str) -> None:
        self.group.add(_text(0, _SIDE + 32, title, 13, "start"))
        self.group.add(_text(0, _SIDE + 14, figures, 9, "start"))
        self.group.add(_text(_SIDE / 2, -32, x_name, 10, "middle"))
        upright = Group(_text(_SIDE / 2, 50, y_name, 10, "middle"))
        upright.rotate(90)
        self.group.add(upright)

    def points(self, x: Floats, y: Floats) -> None:
        radius = 2.4 if len(x) <= 300 else 1.2
        for at_x, at_y in zip(_placed(x, self._x_ticks), _placed(y, self._y_ticks), strict=True):
            self.group.add(Circle(at_x, at_y, radius, fillColor=_POINT, strokeColor=None))

    def line(self, x: Floats, y: Floats, dashed: bool) -> None:
        (x0, x1), (y0, y1) = _placed(x, self._x_ticks), _placed(y, self._y_ticks)
        dashes, width = ([4, 3], 0.8) if dashed else ([1, 0], 1.4)
        self.group.add(
            Line(x0, y0, x1, y1, strokeColor=_LINE, strokeWidth=width, strokeDashArray=dashes)
        )


def _ticks(values: Floats) -> Floats:
    low, high = float(values.min()), float(values.max())
    if high == low:
        low, high = low - 1, high + 1
    decade = 10 ** np.floor(np.log10((high - low) / 7))
    step = next(n * decade for n in (1, 2, 5, 10, 20) if 7 * n * decade >= high - low)
    ticks: Floats = np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step + 0.0
    return ticks


def _placed(values: Floats, ticks: Floats) -> list[float]:
    places: list[float] = np.round((values - ticks[0]) / np.ptp(ticks) * _SIDE, 2).tolist()
    return places


def _text(
    x: float, y: float, text: str, size: float, anchor: Literal["start", "middle", "end"]
) -> String:
    return String(
        x, y, text, fontName="Helvetica", fontSize=size, fillColor=_INK, textAnchor=anchor
    )
