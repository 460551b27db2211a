"""WHO's rule for whether two preparations of one specimen agree."""

import math
from bisect import bisect_left

from analysis.errors import InputError
from analysis.measure.limits import Z_95
from analysis.results import Motility, SpecimenResult
from analysis.settings import Frozen

# WHO 5's table for 200 sperm in each preparation: the highest mean percentage for which a
# difference of 1, 2, 3... points is allowed. No rounding of the formula reproduces it.
_TABLE_SPERM = 200
_TABLE_MEANS = (0, 1, 2, 4, 7, 11, 16, 23, 34, 50)


class Check(Frozen):
    figure: str
    first: float
    second: float
    allowed_difference: float
    agree: bool


class Agreement(Frozen):
    agree: bool
    checks: tuple[Check, ...]


def compare(first: SpecimenResult, second: SpecimenResult) -> Agreement:
    """Compares concentration, and motility on the commonest grade where both have any."""
    checks = [_concentrations(first, second)]
    if first.motility_percent and second.motility_percent:
        sperm = (first.sperm_assessed, second.sperm_assessed)
        checks.append(_commonest_grade(first.motility_percent, second.motility_percent, sperm))
    return Agreement(agree=all(check.agree for check in checks), checks=tuple(checks))


def _concentrations(first: SpecimenResult, second: SpecimenResult) -> Check:
    """|N1 − N2| ≤ 1.96·√(N1 + N2), in its form for unequal volumes and dilutions."""
    values, semen_nl = [], []
    for result in (first, second):
        if result.concentration_m_per_ml is None:
            raise InputError("a preparation with no usable field cannot be compared")
        values.append(result.concentration_m_per_ml.value)
        # Where sperm were seen, this volume also takes in the calibration.
        seen_nl = result.volume_seen_nl / result.provenance.preparation.dilution
        semen_nl.append(result.sperm_assessed / values[-1] if values[-1] else seen_nl)
    sperm = first.sperm_assessed + second.sperm_assessed
    allowed = Z_95 * math.sqrt(sperm / (semen_nl[0] * semen_nl[1]))
    return _check("concentration_m_per_ml", values[0], values[1], allowed)


def _commonest_grade(first: Motility, second: Motility, sperm: tuple[int, int]) -> Check:
    pairs = {
        grade: (getattr(first, grade).value, getattr(second, grade).value)
        for grade in ("rapid", "slow", "non_progressive", "immotile")
    }
    grade = max(pairs, key=lambda name: sum(pairs[name]))
    one, other = pairs[grade]
    pooled = min((one * sperm[0] + other * sperm[1]) / sum(sperm), 100)
    if sperm == (_TABLE_SPERM, _TABLE_SPERM):
        allowed = bisect_left(_TABLE_MEANS, round(min(pooled, 100 - pooled))) + 1.0
    else:
        allowed = Z_95 * math.sqrt(pooled * (100 - pooled) * (1 / sperm[0] + 1 / sperm[1]))
    return _check(f"motility_percent.{grade}", one, other, allowed)


def _check(figure: str, first: float, second: float, allowed: float) -> Check:
    agree = abs(first - second) <= allowed + 1e-9
    return Check(figure=figure, first=first, second=second, allowed_difference=allowed, agree=agree)
