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
    variance = n * (n - 1) * (2 * n + 5) / 18
    pulls = None
    if method == "equivariant":
        # The textbook variance is too small where scatter grows with concentration, as a
        # count's does. Daniels and Kendall's estimate takes it from the points themselves.
        (alpha,) = _slopes_around_median(x, y, method, [0])
        if math.isinf(alpha):
            return None
        pulls = _pulls(x, y, alpha)
        variance = max(variance, float(pulls @ pulls) * n / (n - 2))
    c = round(Z_95 * math.sqrt(variance))
    low, alpha, high = _slopes_around_median(x, y, method, [-c / 2, 0, c / 2])
    if not np.isfinite([low, high]).all():
        return None
    betas = [_intercept(x, y, slope) for slope in (alpha, low, high)]
    beta = Estimate(value=betas[0], low=min(betas), high=max(betas))
    if pulls is not None:
        beta = _with_error_of_median(beta, y - alpha * x, pulls)
    return Estimate(value=alpha, low=low, high=high), beta


def _pulls(x: Floats, y: Floats, alpha: float) -> Floats:
    """For each point, how many of its slopes are steeper than α, less how many are flatter."""
    along = zip(x, y, strict=True)
    return np.array([np.sign(np.abs(y - y0) - alpha * np.abs(x - x0)).sum() for x0, y0 in along])


def _with_error_of_median(beta: Estimate, intercepts: Floats, pulls: Floats) -> Estimate:
    """The textbook limits of β carry only the slope's error, and not the median's own."""
    reach = Z_95 / (2 * math.sqrt(len(intercepts)))
    ends = np.quantile(intercepts, np.clip([0.5 - reach, 0.5 + reach], 0, 1), method="hazen")
    own = np.abs(ends - beta.value)
    from_slope = np.array([beta.value - beta.low, beta.high - beta.value])
    sides = np.sign(intercepts - beta.value)
    # Points above the line that also steepen it lower β by one route and raise it by the other.
    correlation = sides @ pulls / (np.linalg.norm(sides) * np.linalg.norm(pulls) or 1)
    squares = own**2 + from_slope**2 - 2 * correlation * own * from_slope
    below, above = np.sqrt(np.maximum(squares, from_slope**2))
    return Estimate(value=beta.value, low=beta.value - below, high=beta.value + above)


def _slopes_around_median(x: Floats, y: Floats, method: Method, steps: list[float]) -> list[float]:
    """The slopes so many ranks from the median. A half rank is the mean of its neighbours."""
    slopes = pairwise_slopes(x, y)
    if method == "equivariant":
        np.abs(slopes, out=slopes)
        shift = 0
    else:
        slopes = slopes[np.abs(slopes + 1) > _ROUNDING]
        shift = int(np.count_nonzero(slopes < -1))
    return [_at_rank(slopes, (len(slopes) - 1) / 2 + shift + step) for step in steps]


def _at_rank(values: Floats, place: float) -> float:
    if not 0 <= place <= len(values) - 1:
        return math.inf
    upper = math.ceil(place)
    values.partition(upper)
    return float(values[upper] if upper == place else (values[:upper].max() + values[upper]) / 2)


def _intercept(x: Floats, y: Floats, slope: float) -> float:
    return float(np.median(y - slope * x))
