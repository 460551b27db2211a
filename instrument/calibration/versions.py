"""A calibration as it is kept, and whether it holds for the instrument as it now stands."""

from datetime import datetime
from typing import Literal

from analysis.calibration.fit import Fit
from analysis.results import Flag, Predictors
from analysis.settings import Calibration, Frozen
from instrument.calibration.setup import Setup

Predictor = Literal["count", "area"]


class Pair(Frozen):
    """One exam beside its reference value."""

    exam_id: int
    result_version: int
    predictors: Predictors
    reference_m_per_ml: float
    """Of what was on the slide: the semen's ÷ the dilution."""
    reference_method: str


class Evidence(Frozen):
    """What a fitted line rests on."""

    fit: Fit
    pairs: tuple[Pair, ...]


class CalibrationVersion(Calibration):
    """It never changes."""

    created_at: datetime
    engineer: str
    reason: str | None
    reference_method: str | None
    holds_for: Setup
    evidence: Evidence | None
    """Null where α and β were typed in."""


class CalibrationStatus(Frozen):
    state: Literal["calibrated", "uncalibrated", "mismatch"]
    version: int | None
    message: str


def applied(
    active: CalibrationVersion | None, setup: Setup
) -> tuple[Calibration | None, Flag | None]:
    """The line for an exam on `setup`, or else a flag if the active one does not hold for it."""
    if active is None:
        return None, None
    if differences := active.holds_for.differences(setup):
        message = f"Calibration {active.version} does not hold: {'; '.join(differences)}."
        return None, Flag(code="calibration_mismatch", message=message)
    return Calibration(**{name: getattr(active, name) for name in Calibration.model_fields}), None


def status_of(active: CalibrationVersion | None, setup: Setup) -> CalibrationStatus:
    if active is None:
        message = "No calibration is in force: concentrations are plain counts."
        return CalibrationStatus(state="uncalibrated", version=None, message=message)
    if mismatch := applied(active, setup)[1]:
        return CalibrationStatus(state="mismatch", version=active.version, message=mismatch.message)
    message = f"Calibration {active.version} is in force."
    return CalibrationStatus(state="calibrated", version=active.version, message=message)
