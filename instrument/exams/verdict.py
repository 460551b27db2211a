"""Which fields count, and whether they make a result. Pure: no devices and no store."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from analysis.measure.specimen import summarize
from analysis.measurements import FieldMeasurement, Rejection
from analysis.quality.empty_views import SPARSE_SPERM_A_FIELD, sperm_in_view, with_empty_views
from analysis.results import Flag, Source, SpecimenResult
from analysis.settings import AnalysisSettings, Corrections, Preparation
from instrument.acquisition.protocol import ExamProtocol
from instrument.errors import ExamError
from instrument.exams.models import Capture, Conditions

NO_FOCUS = Rejection(
    code="out_of_focus",
    message="The focus was not found. Check that a filled slide lies flat on the stage and that "
    "the objective is clean.",
)
_NOTHING_SHARP = Rejection(
    code="out_of_focus",
    message="Nothing sharp is in view, so it cannot show that there are no sperm. "
    "Check the slide and the focus.",
)


@dataclass(frozen=True)
class ExamField:
    capture: Capture
    measurement: FieldMeasurement


@dataclass(frozen=True)
class Tally:
    accepted: int = 0
    rejected: int = 0
    sperm: float = 0.0

    def wants_more(self, protocol: ExamProtocol, assuming_more_fields: int = 0) -> bool:
        """The assumed fields are taken to be like the accepted ones."""
        accepted = self.accepted + assuming_more_fields
        sperm = self.sperm * accepted / self.accepted if self.accepted else 0.0
        return protocol.wants_more(accepted, self.rejected, sperm)

    def fields_expected(self, protocol: ExamProtocol) -> int:
        if protocol.target_sperm is None or (self.accepted and not self.sperm):
            return protocol.max_fields
        needed = math.ceil(protocol.target_sperm * self.accepted / self.sperm) if self.sperm else 0
        return min(max(needed, self.accepted, protocol.min_fields), protocol.max_fields)


def tally(fields: Sequence[ExamField], settings: AnalysisSettings) -> Tally:
    """Until a sperm is seen, empty fields count on trust: a later one may bear them out."""
    accepted = [one for one in _judged(fields, settings) if one.rejection is None]
    sperm = sum(sperm_in_view(one, settings) for one in accepted)
    return Tally(len(accepted), len(fields) - len(accepted), sperm)


def conclude(
    fields: Sequence[ExamField],
    protocol: ExamProtocol,
    preparation: Preparation,
    settings: AnalysisSettings,
    source: Source,
    conditions: Conditions | None = None,
    corrections: Corrections = Corrections(),
) -> SpecimenResult:
    """Every result of a stored exam is made here. ExamError gives the remedy if there is none."""
    calibration = conditions.calibration if conditions else None

    def summary_of(judged: list[FieldMeasurement]) -> SpecimenResult:
        return summarize(
            judged,
            preparation,
            settings,
            calibration=calibration,
            corrections=corrections,
            source=source,
        )

    result = summary_of(_judged(fields, settings))
    if not result.sperm_assessed:
        result = summary_of([_only_if_seen_in_focus(field) for field in fields])
    rejections = [one.rejection for one in result.fields if one.rejection is not None]
    usable = len(fields) - len(rejections)
    # Marking a false sperm is never refused for the empty fields that go with it.
    if usable < protocol.min_fields and not corrections.tracks:
        raise ExamError(
            f"Too few usable fields for a result: {usable} of the {protocol.min_fields} needed. "
            + _remedy(rejections)
        )
    if result.concentration_m_per_ml is None:
        raise ExamError("With these fields left out, none remains. Keep at least one.")
    flags = [*result.flags, *_review_flags(result, corrections, protocol)]
    if conditions is not None:
        flags += filter(None, (conditions.mismatch, *conditions.flags))
    if dropped := sum(field.capture.frames_dropped for field in fields):
        message = f"{dropped} frames were dropped because the computer fell behind the camera."
        flags.append(Flag(code="queue_full", message=message))
    return result.model_copy(update={"flags": tuple(flags)})


def _review_flags(
    result: SpecimenResult, corrections: Corrections, protocol: ExamProtocol
) -> Iterator[Flag]:
    if corrections != Corrections():
        yield Flag(
            code="reviewed",
            message=f"Changed on review. Fields left out: {len(corrections.excluded_fields)}. "
            f"Objects marked: {len(corrections.tracks)}.",
        )
    if (accepted := sum(field.accepted for field in result.fields)) < protocol.min_fields:
        yield Flag(
            code="few_fields",
            message=f"The protocol asks for {protocol.min_fields} fields, "
            f"and the result rests on {accepted}.",
        )


def _judged(fields: Sequence[ExamField], settings: AnalysisSettings) -> list[FieldMeasurement]:
    """The measurements as they count if the slide proves to hold any sperm.

    On a sparse slide many fields hold nothing to focus on. They are filmed at the height that
    their neighbours predict and must count, or the concentration would read high. On a crowded
    slide something is wrong with such a field.
    """
    focused = [
        sperm_in_view(field.measurement, settings)
        for field in fields
        if field.capture.focus == "found" and field.measurement.rejection is None
    ]
    sparse = bool(focused) and fmean(focused) < SPARSE_SPERM_A_FIELD
    judged = [field.measurement if sparse else _only_if_focused(field) for field in fields]
    clear = (one for one in judged if one.rejection is None or _is_empty(one))
    if any(sperm_in_view(one, settings) for one in clear):
        return with_empty_views(judged, settings)
    return [_with_rejection(one, None) if _is_empty(one) else one for one in judged]


def _only_if_focused(field: ExamField) -> FieldMeasurement:
    if field.capture.focus == "not_found" and field.measurement.rejection is None:
        return _with_rejection(field.measurement, NO_FOCUS)
    return field.measurement


def _only_if_seen_in_focus(field: ExamField) -> FieldMeasurement:
    """For "none seen". `summarize` would count an empty field even for a sperm since unmarked."""
    if _is_empty(field.measurement):
        return _with_rejection(field.measurement, _NOTHING_SHARP)
    return _only_if_focused(field)


def _is_empty(field: FieldMeasurement) -> bool:
    return field.rejection is not None and field.rejection.code == "featureless"


def _with_rejection(field: FieldMeasurement, rejection: Rejection | None) -> FieldMeasurement:
    return field.model_copy(update={"rejection": rejection})


def _remedy(rejections: list[Rejection]) -> str:
    if not rejections:
        return "No more fields fit: raise the protocol's reach_um or lower its gap_um."
    [(commonest, _)] = Counter(one.code for one in rejections).most_common(1)
    return next(one.message for one in reversed(rejections) if one.code == commonest)
