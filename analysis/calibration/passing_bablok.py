"""Passing-Bablok regression: the slope is a median of the slopes between all pairs of points.

The classical form (1983) takes x and y to be on one scale. The equivariant form (1988) takes the
median of the slopes' sizes, so that a change of unit changes α by that factor and nothing else.
"""

import math
from typing import Literal

import numpy as np

from analysis.arrays import Floats
from analysis.results import Estimate

Method = Literal["equivariant", "classical"]

Z_95 = 1.959963984540054
_ROUNDING = 1e-12


def pairwise_slopes(x: Floats, y: Floats) -> Floats:
    """Points with one x have an infinite slope, and identical points have none."""
    slopes = np.empty(len(x) * (len(x) - 1) // 2)
    start = 0
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        for lag in range(1, len(x)):
            end = start + len(x) - lag
            np.divide(y[lag:] - y[:-lag], x[lag:] - x[:-lag], out=slopes[start:end])
            start = end
    undefined = np.isnan(slopes)
    return slopes[~undefined] if undefined.any() else slopes


def line(x: Floats, y: Floats, method: Method) -> tuple[float, float]:
    """α and β alone."""
    (alpha,) = _slopes_around_median(x, y, method, [0])
    return alpha, _intercept(x, y, alpha)


def line_with_limits(x: Floats, y: Floats, method: Method) -> tuple[Estimate, Estimate] | None:
    """α and β with 95 % limits, or None if the points leave the slope without bounds."""
    n = len(x)
    c = round(Z_95 * math.sqrt(n * (n - 1) * (2 * n + 5) / 18))
    low, alpha, high = _slopes_around_median(x, y, method, [-c / 2, 0, c / 2])
    if not np.isfinite([low, high]).all():
        return None
    betas = [_intercept(x, y, slope) for slope in (alpha, low, high)]
    return (
        Estimate(value=alpha, low=low, high=high),
        Estimate(value=betas[0], low=min(betas), high=max(betas)),
    )


def _slopes_around_median(x: Floats, y: Floats, method: Method, steps: list[float]) -> list[float]:
    """The slopes so many ranks from the median. A half rank is the mean of its neighbours."""
    slopes = pairwise_slopes(x, y)
    if method == "equivariant":
        np.abs(slopes, out=slopes)
        shift = 0
    else:
        slopes = slopes[np.abs(slopes + 1) > _ROUNDING]
        shift = int(np.count_nonzero(slopes < -1))
    slopes.sort()
    places = [(len(slopes) - 1) / 2 + shift + step for step in steps]
    return [
        float(slopes[math.floor(place)] + slopes[math.ceil(place)]) / 2
        if 0 <= place <= len(slopes) - 1
        else math.inf
        for place in places
    ]


def _intercept(x: Floats, y: Floats, slope: float) -> float:
    return float(np.median(y - slope * x))
