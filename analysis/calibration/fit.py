"""A calibration from pairs, or the reason why they make none."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from analysis.arrays import Floats
from analysis.calibration.agreement import (
    BlandAltman,
    LineError,
    bland_altman,
    cross_validated_error,
)
from analysis.calibration.passing_bablok import Method, line_with_limits, pairwise_slopes
from analysis.errors import InputError
from analysis.results import Estimate
from analysis.settings import Frozen

MIN_PAIRS = 10
MAX_PAIRS = 5000
MIN_RANGE_RATIO = 2.0
MIN_KENDALL_TAU = 0.4
_Z_99 = 2.576
_MAX_VALUE = 1e30

Reason = Literal[
    "too_few_pairs", "too_many_pairs", "bad_value", "narrow_range", "no_relation", "falling"
]


class FitRefusedError(InputError):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Fit(Frozen):
    method: Method
    pairs: int
    alpha: Estimate
    beta: Estimate
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    kendall_tau: float
    cross_validated_error: LineError
    bland_altman: BlandAltman
    """Of the line's readings against the reference."""


def fit_line(
    x: Sequence[float] | Floats, y: Sequence[float] | Floats, method: Method = "equivariant"
) -> Fit:
    """x is the instrument's predictor and y the reference. Raises `FitRefusedError`."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    _check_values(x, y)
    # In order of x, so that the sign of a vertical slope does not depend on the order of rows.
    order = np.lexsort((y, x))
    x, y = x[order], y[order]
    _check_range(x, "measured values (x)")
    tau = _rising_tau(x, y)
    _check_range(y, "reference values (y)")
    fitted = line_with_limits(x, y, method)
    if fitted is None or fitted[0].low <= 0:
        raise FitRefusedError(
            "no_relation", "the pairs leave α undetermined: too many of them share one value"
        )
    alpha, beta = fitted
    return Fit(
        method=method,
        pairs=len(x),
        alpha=alpha,
        beta=beta,
        x_range=(x.min(), x.max()),
        y_range=(y.min(), y.max()),
        kendall_tau=tau,
        cross_validated_error=cross_validated_error(x, y, method),
        bland_altman=bland_altman(alpha.value * x + beta.value - y),
    )


def _check_values(x: Floats, y: Floats) -> None:
    if len(x) < MIN_PAIRS:
        raise FitRefusedError(
            "too_few_pairs", f"too few pairs: {len(x)}, where a fit needs at least {MIN_PAIRS}"
        )
    if len(x) > MAX_PAIRS:
        raise FitRefusedError(
            "too_many_pairs", f"too many pairs: {len(x):,}, where the limit is {MAX_PAIRS:,}"
        )
    for pair in np.flatnonzero(~(np.abs([x, y]) < _MAX_VALUE).all(axis=0))[:1]:
        raise FitRefusedError("bad_value", f"pair {pair + 1} holds a value that is no measurement")


def _check_range(values: Floats, what: str) -> None:
    # Without the extremes, since one stray value is no range.
    low, high = np.sort(values)[[1, -2]]
    if high <= low or high < MIN_RANGE_RATIO * low:
        raise FitRefusedError(
            "narrow_range",
            f"too narrow a range: but for the two extremes, the {what} run from {low:.4g} to "
            f"{high:.4g}; add specimens until the high ones are {MIN_RANGE_RATIO:g} times the low",
        )


def _rising_tau(x: Floats, y: Floats) -> float:
    """Kendall's τ-b, if it shows y rising with x."""
    slopes = pairwise_slopes(x, y)
    vertical, level = np.count_nonzero(np.isinf(slopes)), np.count_nonzero(slopes == 0)
    falling = np.count_nonzero(slopes < 0)
    rising = len(slopes) - vertical - level - falling
    untied = math.sqrt((len(slopes) - vertical) * (len(slopes) - level))
    tau = float((rising - falling) / max(untied, 1))
    n = len(x)
    needed = max(MIN_KENDALL_TAU, _Z_99 * math.sqrt(2 * (2 * n + 5) / (9 * n * (n - 1))))
    if tau <= -needed:
        raise FitRefusedError(
            "falling",
            f"a falling relation: the reference goes down as x goes up (Kendall's τ {tau:.2f}); "
            "check the columns and the pairing",
        )
    if tau < needed:
        raise FitRefusedError(
            "no_relation",
            f"no relation to calibrate on: Kendall's τ is {tau:.2f}, where {n} pairs need "
            f"{needed:.2f}; check the columns and the pairing",
        )
    return tau
