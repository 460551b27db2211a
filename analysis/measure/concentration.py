"""From counts to M/mL, through the calibration line where there is one."""

from typing import NamedTuple

from analysis.measure.limits import scaled
from analysis.results import Estimate, Flag, Predictors
from analysis.settings import Calibration

UM3_PER_NL = 1e6

_UNCALIBRATED = Flag(
    code="uncalibrated",
    message="Not calibrated against a reference method: the concentration is the plain count.",
)


class OnSlide(NamedTuple):
    m_per_ml: Estimate
    flags: list[Flag]


def concentration_on_slide(
    counted_m_per_ml: Estimate, predictors: Predictors, calibration: Calibration | None
) -> OnSlide:
    if calibration is None:
        return OnSlide(counted_m_per_ml, [_UNCALIBRATED])
    by_count = calibration.predictor == "count"
    if not predictors.count:
        # β is what the line gives an empty slide, and is no measurement of one.
        return OnSlide(scaled(counted_m_per_ml, max(calibration.alpha, 1) if by_count else 1), [])
    # The area has the count's sampling error, in proportion.
    x_per_count = 1 if by_count else predictors.area / predictors.count
    calibrated = scaled(counted_m_per_ml, calibration.alpha * x_per_count, calibration.beta)
    if not calibrated.value or not x_per_count:
        message = "Sperm were seen, but fewer than the calibration can express."
        return OnSlide(
            counted_m_per_ml, [Flag(code="out_of_range", message=message), _UNCALIBRATED]
        )
    if calibration.range_m_per_ml is not None:
        low, high = calibration.range_m_per_ml
        if not low <= calibrated.value <= high:
            message = f"Outside the calibrated range, {low:.1f} to {high:.1f} M/mL on the slide."
            return OnSlide(calibrated, [Flag(code="out_of_range", message=message)])
    return OnSlide(calibrated, [])
