import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import kendalltau

from analysis.calibration.agreement import bland_altman, line_error
from analysis.calibration.fit import FitRefusedError, fit_line
from analysis.calibration.passing_bablok import line, line_with_limits
from analysis.calibration.plots import plots
from analysis.tables import read_table

PUBLISHED = Path(__file__).parents[4] / "shared/data/method-comparison"
published = pytest.mark.skipif(not PUBLISHED.exists(), reason="the published cases are absent")


def pairs(seed=0, n=20, proportional=True):
    """Both methods are noisy, and the true line is y = 1.6·x + 2."""
    rng = np.random.default_rng(seed)
    truth = np.exp(rng.uniform(np.log(5), np.log(150), n))
    x, y = truth + rng.normal(size=(2, n)) * (0.12 * truth if proportional else 4)
    return x, 1.6 * y + 2


def published_pairs(case):
    table = read_table(PUBLISHED / f"{case}.csv", ["x", "y"])
    return table.decimals("x"), table.decimals("y")


@published
@pytest.mark.parametrize("case", ["td9", "td13", "td15", "intranet-01"])
def test_classical_matches_the_published_cases(case):
    expected = json.loads((PUBLISHED / "expected.json").read_text())[case]
    fit = fit_line(*published_pairs(case), "classical")
    assert fit.alpha.model_dump() == pytest.approx(expected["slope"], rel=1e-4, abs=0)
    assert fit.beta.model_dump() == pytest.approx(expected["intercept"], rel=1e-4, abs=0)


@published
@pytest.mark.parametrize(("case", "reason"), [("td20", "no_relation"), ("td75", "falling")])
@pytest.mark.parametrize("method", ["classical", "equivariant"])
def test_the_published_non_calibrations_are_refused(case, reason, method):
    with pytest.raises(FitRefusedError) as refusal:
        fit_line(*published_pairs(case), method)
    assert refusal.value.reason == reason


@pytest.mark.parametrize("seed", range(5))
def test_the_slopes_follow_their_definitions_with_ties(seed):
    x, y = np.round(np.divide(pairs(seed, 25), 4))
    slopes = [
        (y1 - y0) / (x1 - x0) if x1 != x0 else np.inf
        for (x0, y0), (x1, y1) in combinations(zip(x, y, strict=True), 2)
        if (x0, y0) != (x1, y1)
    ]
    shifted = [np.inf if slope < -1 else slope for slope in slopes if slope != -1]
    assert line(x, y, "equivariant")[0] == pytest.approx(np.median(np.abs(slopes)))
    assert line(x, y, "classical")[0] == pytest.approx(np.median(shifted))
    assert fit_line(x, y).kendall_tau == pytest.approx(kendalltau(x, y).statistic)


@pytest.mark.parametrize("seed", range(5))
def test_units_and_the_order_of_rows_do_not_matter(seed):
    x, y = pairs(seed)
    plain, scaled = fit_line(x, y), fit_line(1000 * x[::-1], y[::-1])
    assert [1000 * v for _, v in scaled.alpha] == pytest.approx([v for _, v in plain.alpha])
    assert scaled.beta.value == pytest.approx(plain.beta.value)
    assert dict(scaled.cross_validated_error) == pytest.approx(dict(plain.cross_validated_error))


@pytest.mark.parametrize("proportional", [True, False])
def test_the_limits_cover_the_true_line(proportional):
    fits = [line_with_limits(*pairs(s, 30, proportional), "equivariant") for s in range(300)]
    assert 0.92 <= np.mean([alpha.low <= 1.6 <= alpha.high for alpha, _ in fits]) <= 0.99
    assert np.mean([beta.low <= 2 <= beta.high for _, beta in fits]) >= 0.92


def test_each_pair_is_read_by_a_line_that_never_saw_it():
    x, y = pairs(1, 10)
    lines = [line(np.delete(x, n), np.delete(y, n), "equivariant") for n in range(10)]
    misses = [alpha * x[n] + beta - y[n] for n, (alpha, beta) in enumerate(lines)]
    assert fit_line(x, y).cross_validated_error.mean_absolute == pytest.approx(
        np.abs(misses).mean()
    )


def test_errors_and_agreement_of_a_worked_example():
    error = line_error(np.array([0.0, 5, 10]), np.array([0.0, 10, 25]), 2, 1)
    assert [value for _, value in error] == pytest.approx([-2 / 3, 2, 6**0.5, 13])
    figures = bland_altman(np.array([1.0, 2, 3]))
    assert (figures.lower_limit, figures.upper_limit) == pytest.approx((0.04, 3.96), abs=1e-3)
    assert figures.bias.high == pytest.approx(2 + 4.303 / 3**0.5, abs=1e-3)


def test_a_perfect_line_is_fitted_and_drawn():
    x = np.arange(12.0)
    fit = fit_line(x, 2 * x)
    assert (fit.alpha.low, fit.alpha.high, fit.beta.value) == (2, 2, 0)
    assert b"nan" not in plots(x, 2 * x, fit, "svg")


X, Y = pairs(0, 30)


@pytest.mark.parametrize(
    ("x", "y", "reason"),
    [
        (X[:9], Y[:9], "too_few_pairs"),
        (np.arange(5001), np.arange(5001), "too_many_pairs"),
        ([*X, np.nan], [*Y, 1], "bad_value"),
        (X + 500, Y + 800, "narrow_range"),
        ([*(X + 500), 1], [*(Y + 800), 2], "narrow_range"),
        (0 * X, Y, "narrow_range"),
        (X, np.roll(Y, 1), "no_relation"),
        (X, 0 * Y, "no_relation"),
        ([0] * 24 + [1] * 3 + [2] * 3, range(30), "no_relation"),
        (X, 400 - Y, "falling"),
    ],
)
def test_refusals_give_their_reason(x, y, reason):
    with pytest.raises(FitRefusedError) as refusal:
        fit_line(x, y)
    assert refusal.value.reason == reason
