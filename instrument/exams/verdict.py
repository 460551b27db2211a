"""Which fields count, and whether they make a result. Pure: no devices and no store."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from analysis.measure.grades import is_counted
from analysis.measure.specimen import summarize
from analysis.measurements import FieldMeasurement, Rejection
from analysis.results import Flag, Source, SpecimenResult
from analysis.settings import AnalysisSettings, Corrections, Preparation
from instrument.acquisition.protocol import ExamProtocol
from instrument.errors import ExamError
from instrument.exams.models import Capture, Conditions

# With this many sperm in a field on average, chance leaves fewer than 1 % of fields empty.
_SPARSE_SPERM_A_FIELD = 5.0

NO_FOCUS = Rejection(
    code="out_of_focus",
    message="The focus was not found. Check that a filled slide lies flat on the stage and that "
    "the objective is clean.",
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
    accepted = [one for one in _judged(fields, settings, final=False) if one.rejection is None]
    sperm = sum(_sperm_in_view(one, settings) for one in accepted)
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
    judged = _judged(fields, settings, final=True)
    rejections = [one.rejection for one in judged if one.rejection is not None]
    usable = len(judged) - len(rejections)
    if usable < protocol.min_fields:
        raise ExamError(
            f"Too few usable fields for a result: {usable} of the {protocol.min_fields} needed. "
            + _remedy(rejections)
        )
    result = summarize(
        judged,
        preparation,
        settings,
        calibration=conditions.calibration if conditions else None,
        corrections=corrections,
        source=source,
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


def _judged(
    fields: Sequence[ExamField], settings: AnalysisSettings, *, final: bool
) -> list[FieldMeasurement]:
    """The measurements, with fields whose focus was not found rejected where that is doubtful.

    On a sparse slide many fields hold nothing to focus on. They are filmed at the height that
    their neighbours predict and must count, or the concentration would read high. On a crowded
    slide something is wrong with such a field, and it never supports "none seen".
    """
    usable = [field for field in fields if field.measurement.rejection is None]
    sperm = [_sperm_in_view(field.measurement, settings) for field in usable]
    focused = [n for n, field in zip(sperm, usable, strict=True) if field.capture.focus == "found"]
    sparse = bool(focused) and fmean(focused) < _SPARSE_SPERM_A_FIELD
    trusted = sparse and (any(sperm) or not final)
    return [
        field.measurement.model_copy(update={"rejection": field.measurement.rejection or NO_FOCUS})
        if field.capture.focus == "not_found" and not trusted
        else field.measurement
        for field in fields
    ]


def _sperm_in_view(field: FieldMeasurement, settings: AnalysisSettings) -> float:
    return sum(track.presence for track in field.tracks if is_counted(track, settings))


def _remedy(rejections: list[Rejection]) -> str:
    if not rejections:
        return "No more fields fit: raise the protocol's reach_um or lower its gap_um."
    [(commonest, _)] = Counter(one.code for one in rejections).most_common(1)
    return next(one.message for one in reversed(rejections) if one.code == commonest)
