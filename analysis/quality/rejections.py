"""Why a field cannot be measured, and what the operator can do about it."""

import numpy as np

from analysis.engine.timeline import Timeline
from analysis.measurements import Rejection, RejectionCode
from analysis.quality.moves import SHORTEST_FIELD_S
from analysis.quality.screening import Verdict
from analysis.quality.survey import Survey

SLOWEST_RATE_HZ = 9.5
LONGEST_FREEZE_S = 0.5
MOST_LOST_SHARE = 1 / 3
FASTEST_FLOW_UM_PER_S = 25.0
# 200 M/mL in a 20 µm chamber. Beyond it too many heads hide each other.
MOST_SPERM_PER_MM2 = 4000.0
# A tile that is less sure than this of being sharp or blurred shows nothing, and has no say.
TELLING_TILE = 0.6

_MESSAGES: dict[RejectionCode, str] = {
    "out_of_focus": "Out of focus: focus on the specimen and try again.",
    "featureless": "Nothing sharp in view, so it may be out of focus: check the slide, and focus.",
    "too_dark": "Too dark: check the lamp, or raise the exposure.",
    "saturated": "Saturated: lower the exposure or the lamp.",
    "frozen": "The picture is frozen: check the camera and its cable, and record again.",
    "frames_lost": (
        "Too many frames lost, or under 10 a second: check the camera's cable and frame rate."
    ),
    "too_short": f"Under {SHORTEST_FIELD_S:g} s of video: record each field for about 3 s.",
    "flow_too_fast": "The specimen is flowing too fast: let the slide settle for a minute.",
    "slide_moved": "The slide was moving: keep it still while a field is recorded.",
    "bubble": "A bubble is in view: choose another field, or prepare a new slide.",
    "too_crowded": "Too crowded to count: dilute the specimen and enter the dilution.",
}


def rejection(code: RejectionCode | None) -> Rejection | None:
    return Rejection(code=code, message=_MESSAGES[code]) if code else None


def fault_in_frames(timeline: Timeline) -> RejectionCode | None:
    shares = np.bincount(timeline.verdict, minlength=len(Verdict)) / max(len(timeline.verdict), 1)
    unusable: dict[RejectionCode, Verdict] = {
        "too_dark": Verdict.DARK,
        "saturated": Verdict.SATURATED,
        "out_of_focus": Verdict.FLAT,
    }
    for code, verdict in unusable.items():
        if shares[verdict] > MOST_LOST_SHARE:
            return code
    if timeline.duration_s < 0.95 * SHORTEST_FIELD_S:
        return "too_short"
    too_slow = timeline.rate_hz < SLOWEST_RATE_HZ
    if (too_slow and shares[Verdict.REPEAT] > 0.3) or timeline.frozen_s(LONGEST_FREEZE_S) > (
        timeline.duration_s / 6
    ):
        return "frozen"
    lost = timeline.frames_lost
    if too_slow or lost > MOST_LOST_SHARE * (lost + len(timeline.fresh_s)):
        return "frames_lost"
    return None


def fault_in_view(
    surveys: list[Survey], drift_um_per_s: tuple[float, float] | None, sperm_per_mm2: float
) -> RejectionCode | None:
    if drift_um_per_s and np.hypot(*drift_um_per_s) > FASTEST_FLOW_UM_PER_S:
        return "flow_too_fast"
    if 2 * sum(survey.bubble for survey in surveys) > len(surveys):
        return "bubble"
    if sperm_per_mm2 > MOST_SPERM_PER_MM2:
        return "too_crowded"
    if not surveys:
        return "featureless"
    tiles = np.mean([survey.focus for survey in surveys], axis=0)
    sharp, blurred = tiles[tiles.max(axis=1) > TELLING_TILE].sum(axis=0)
    if blurred > sharp:
        return "out_of_focus"
    return None if sharp or sperm_per_mm2 else "featureless"
