"""What the reader of a result must know besides its figures."""

from collections.abc import Iterator, Sequence

from analysis.results import FieldSummary, Flag, Source, SpecimenResult

WHO_LEAST_SPERM = 200

_SOURCE_MESSAGES: dict[Source, str] = {
    "simulated": "Simulated: this is a virtual specimen, not a measurement of a real one.",
    "replayed": "Replayed: the pictures came from a recording, not from a slide on the stage.",
}


def source_flags(source: Source) -> Iterator[Flag]:
    if source in _SOURCE_MESSAGES:
        yield Flag(code=source, message=_SOURCE_MESSAGES[source])


def field_flags(fields: Sequence[FieldSummary]) -> Iterator[Flag]:
    reasons = [field.rejection.message for field in fields if field.rejection]
    if reasons:
        why = " ".join(dict.fromkeys(reasons))
        message = f"{len(reasons)} of {len(fields)} fields could not be measured. {why}"
        yield Flag(code="fields_rejected", message=message)


def sample_flags(result: SpecimenResult) -> Iterator[Flag]:
    concentration, counting = result.concentration_m_per_ml, result.provenance.settings.counting
    if concentration is None:
        return
    if not result.sperm_assessed:
        message = (
            f"None seen in {result.volume_seen_nl:.3g} nL: "
            f"under {concentration.high:.3g} M/mL, with 95 % confidence."
        )
        yield Flag(code="none_seen", message=message)
        return
    if result.sperm_assessed < WHO_LEAST_SPERM:
        message = (
            f"Only {result.sperm_assessed} {counting} assessed, so the limits are wide. "
            f"WHO asks for {WHO_LEAST_SPERM} or more."
        )
        yield Flag(code="few_sperm", message=message)
    unknown = sum(field.accepted and field.drift_um_per_s is None for field in result.fields)
    if unknown and counting == "sperm":
        message = (
            f"Too few passive objects to measure drift in {unknown} of the fields. "
            "Any flow there is read as swimming."
        )
        yield Flag(code="drift_unknown", message=message)
