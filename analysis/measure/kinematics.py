"""How one head moved. Paths come in with drift already taken out."""

import numpy as np

from analysis.arrays import Floats, middle
from analysis.measurements import Kinematics

GAIN_WINDOW_S = 1.0
SMOOTHING_WINDOW_S = 0.2
# A sideways swing smaller than this is noise in the head's position, not a beat.
LEAST_SWING_UM = 0.15


def path_at(time_s: Floats, xy_um: Floats, at_s: Floats) -> Floats:
    # As complex numbers, both axes take one call.
    points_um = np.ascontiguousarray(xy_um, float).view(complex)[:, 0]
    return np.asarray(np.interp(at_s, time_s, points_um)).view(float).reshape(-1, 2)


def forward_gain_um_per_s(time_s: Floats, xy_um: Floats) -> float:
    """Net displacement over one second, or over the whole of a shorter track, averaged."""
    window_s = min(GAIN_WINDOW_S, time_s[-1] - time_s[0])
    starts = time_s + window_s <= time_s[-1] + 1e-9
    gain_um = path_at(time_s, xy_um, time_s[starts] + window_s) - xy_um[starts]
    return float(_lengths(gain_um).mean() / window_s)


def kinematics(time_s: Floats, xy_um: Floats) -> Kinematics:
    steps_s = np.diff(time_s)
    duration_s, step_s = float(steps_s.sum()), middle(steps_s)
    average_um = _average_path(time_s, xy_um, step_s)
    # A straight line across a gap is shorter than the path that went unseen, so gaps are left
    # out of the curved path's length and of its time alike.
    seen = steps_s < 2.5 * step_s
    seen_s = float(steps_s[seen].sum())
    vsl = float(np.linalg.norm(xy_um[-1] - xy_um[0])) / duration_s
    vap = max(float(_lengths(np.diff(average_um, axis=0)).sum()) / duration_s, vsl)
    vcl = max(float(_lengths(np.diff(xy_um, axis=0))[seen].sum()) / seen_s, vap)

    ends_held_um = np.concatenate([average_um[:1], average_um, average_um[-1:]])
    heading = ends_held_um[2:] - ends_held_um[:-2]
    offset_um = xy_um - average_um
    sideways_um = heading[:, 0] * offset_um[:, 1] - heading[:, 1] * offset_um[:, 0]
    sideways_um /= _lengths(heading) + 1e-9
    swings_um = sideways_um[np.abs(sideways_um) > LEAST_SWING_UM]
    crossings = np.flatnonzero(np.diff(swings_um > 0)) + 1
    peaks_um = np.maximum.reduceat(np.abs(swings_um), crossings) if len(crossings) else [0.0]
    return Kinematics(
        vcl_um_per_s=round(vcl, 2),
        vsl_um_per_s=round(vsl, 2),
        vap_um_per_s=round(vap, 2),
        lin=_ratio(vsl, vcl),
        str=_ratio(vsl, vap),
        wob=_ratio(vap, vcl),
        alh_um=round(2 * float(np.mean(peaks_um)), 2),
        bcf_hz=round(len(crossings) / seen_s, 2),
    )


def _average_path(time_s: Floats, xy_um: Floats, step_s: float) -> Floats:
    """A moving mean over a fixed time, so that it means the same at any frame rate."""
    fine_step_s = min(step_s, SMOOTHING_WINDOW_S / 20)
    even_s = np.linspace(time_s[0], time_s[-1], round((time_s[-1] - time_s[0]) / fine_step_s) + 1)
    even_um = path_at(time_s, xy_um, even_s)
    half = min(round(SMOOTHING_WINDOW_S / 2 / fine_step_s), len(even_s) - 1)
    # Mirrored through its end points, a straight path stays straight and keeps its length.
    mirrored_um = np.concatenate(
        [2 * even_um[0] - even_um[half:0:-1], even_um, 2 * even_um[-1] - even_um[-2::-1][:half]]
    )
    window = np.ones(2 * half + 1)
    window[[0, -1]] = 0.5
    mean_um = np.convolve(mirrored_um.view(complex)[:, 0], window / window.sum(), "valid")
    return path_at(even_s, mean_um.view(float).reshape(-1, 2), time_s)


def _lengths(vectors: Floats) -> Floats:
    return np.hypot(vectors[:, 0], vectors[:, 1])


def _ratio(part: float, whole: float) -> float:
    return round(part / whole, 3) if whole else 0.0
