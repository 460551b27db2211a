"""Whether a view with nothing in it is an empty part of the slide, or only out of focus."""

from collections.abc import Sequence
from statistics import fmean

from analysis.measure.grades import is_counted
from analysis.measurements import FieldMeasurement
from analysis.settings import AnalysisSettings

# With this many sperm in a field on average, chance leaves fewer than 1 % of fields empty.
SPARSE_SPERM_A_FIELD = 5.0


def sperm_in_view(field: FieldMeasurement, settings: AnalysisSettings) -> float:
    return sum(track.presence for track in field.tracks if is_counted(track, settings))


def with_empty_views(
    fields: Sequence[FieldMeasurement], settings: AnalysisSettings
) -> list[FieldMeasurement]:
    """Featureless fields count on a slide whose other fields show it to be clean and sparse.

    Leaving them out there would make the concentration read high. They never support
    "none seen", and on a crowded slide they stay rejected.
    """
    sperm = [sperm_in_view(field, settings) for field in fields if field.rejection is None]
    sparse = any(sperm) and fmean(sperm) < SPARSE_SPERM_A_FIELD
    return [
        field.model_copy(update={"rejection": None})
        if sparse and field.rejection and field.rejection.code == "featureless"
        else field
        for field in fields
    ]
