"""Which tracks count, and the WHO 6 grade of each."""

from analysis.measurements import TrackMeasurement
from analysis.results import Grade
from analysis.settings import AnalysisSettings


def is_counted(track: TrackMeasurement, settings: AnalysisSettings) -> bool:
    beads = settings.counting == "beads"
    return (track.bead_probability if beads else track.sperm_probability) >= 0.5


def grade_of(track: TrackMeasurement, settings: AnalysisSettings) -> Grade:
    if track.forward_um_per_s >= settings.rapid_um_per_s:
        return "rapid"
    if track.forward_um_per_s >= settings.slow_um_per_s:
        return "slow"
    return "non_progressive" if track.tail_beats else "immotile"


def grading_rule(settings: AnalysisSettings) -> str:
    return (
        "Graded by forward gain, the head's net drift-corrected displacement over one second: "
        f"rapid from {settings.rapid_um_per_s:g} µm/s, slow from {settings.slow_um_per_s:g} µm/s. "
        "Below that, a beating tail is non-progressive. Shares are weighted by time in view."
    )
