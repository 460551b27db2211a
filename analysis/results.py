"""The one result model, shared by the command line, the API, the store and the reports."""

from typing import Literal

from analysis.measurements import Rejection
from analysis.settings import AnalysisSettings, Calibration, Frozen, Preparation

Grade = Literal["rapid", "slow", "non_progressive", "immotile"]
Source = Literal["file", "real", "simulated", "replayed"]


class Estimate(Frozen):
    """A value with its 95 % limits."""

    value: float
    low: float
    high: float


class Flag(Frozen):
    code: str
    message: str


class Motility(Frozen):
    """WHO 6's four grades. WHO 5's three are progressive, non_progressive and immotile."""

    rapid: Estimate
    slow: Estimate
    non_progressive: Estimate
    immotile: Estimate
    progressive: Estimate
    total: Estimate


class Distribution(Frozen):
    """Over motile sperm, weighted by time in view."""

    mean: float
    p10: float
    median: float
    p90: float
    bin_width: float
    histogram_percent: tuple[float, ...]
    """Bins from 0; the last also holds everything above it."""


class FastShare(Frozen):
    """A research screening rule, and no verdict on the specimen."""

    percent: Estimate
    above_line: bool


class Predictors(Frozen):
    """Both candidates for x in C = α·x + β, of what is on the slide."""

    count: float
    """Sperm a frame ÷ volume seen, in M/mL."""
    area: float
    """A_fg · T_sperm, in µm² per 1000 µm² of field."""


class FieldSummary(Frozen):
    accepted: bool
    rejection: Rejection | None
    excluded: bool
    """Left out by the operator."""
    sperm_in_view: float | None
    drift_um_per_s: tuple[float, float] | None
    first_frame: int
    frames: int
    frames_lost: int
    duration_s: float
    frame_rate_hz: float
    um_per_px: float


class Provenance(Frozen):
    source: Source
    software_version: str
    model_version: str
    grading: str
    """How speeds became grades, in words, for every report to state."""
    smoothing_window_s: float
    settings: AnalysisSettings
    preparation: Preparation
    calibration: Calibration | None


class SpecimenResult(Frozen):
    """A figure that was not measured is null."""

    concentration_m_per_ml: Estimate | None
    motile_concentration_m_per_ml: Estimate | None = None
    progressive_concentration_m_per_ml: Estimate | None = None
    total_count_m: Estimate | None = None
    total_motile_count_m: Estimate | None = None
    total_progressive_count_m: Estimate | None = None
    motility_percent: Motility | None = None
    fast_share: FastShare | None = None
    kinematics: dict[str, Distribution] | None = None
    """Keyed as the per-sperm `Kinematics`."""
    sperm_assessed: int
    volume_seen_nl: float
    predictors: Predictors | None
    reference_limits: dict[str, float]
    """WHO 6 lower fifth centiles, keyed by the figure's path, such as `motility_percent.total`."""
    fields: tuple[FieldSummary, ...]
    flags: tuple[Flag, ...]
    provenance: Provenance
