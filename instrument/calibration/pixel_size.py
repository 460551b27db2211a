"""Measuring a pixel by moving the stage a known way. It runs on the hardware thread."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from analysis.arrays import Floats
from analysis.frame import Frame
from analysis.settings import Frozen
from instrument.acquisition.exposure import Lighting, expose
from instrument.acquisition.protocol import ExamProtocol
from instrument.acquisition.survey import Survey
from instrument.calibration.registration import (
    NO_MATCH,
    detail,
    fixed_pattern,
    px_per_um,
    shift_px,
)
from instrument.devices.interfaces import Position
from instrument.errors import ConflictError, ExamError
from instrument.manual import beyond_travel
from instrument.rig import Rig

# As shares of the picture. The trial still overlaps if a pixel is a fifth of what is believed.
_TRIAL_STEP, _STEP = 0.04, 0.2
_STEPS_OUT_AND_BACK = (0, 1, 2, 3, 4, 3, 2, 1, 0)
_PATTERN_VIEWS = [(x, y) for x in (-0.4, 0, 0.4) for y in (-0.4, 0, 0.4)]
_MOST_DOUBT = 0.005
_MOST_BETWEEN_AXES = 0.02


class PixelMeasurement(Frozen):
    um_per_px: float
    along_x_um_per_px: float
    along_y_um_per_px: float
    in_use_um_per_px: float


class _View(NamedTuple):
    at: Position
    frame: Frame


def measure_pixel_size(rig: Rig, *, autofocus: bool) -> PixelMeasurement:
    """Without autofocus, it is measured where the stage stands."""
    if rig.replay is not None:
        raise ConflictError("A replay's pictures do not follow the stage.")
    lighting = expose(rig.stage, rig.camera, Lighting())
    if autofocus:
        survey = Survey(rig, ExamProtocol())
        survey.move_on()
        survey.focus(rig.stage.position())
        expose(rig.stage, rig.camera, lighting)
    start = rig.stage.position()
    view_px = min(rig.camera.read().pixels.shape)
    view_um = view_px * rig.um_per_px
    around = [_view(rig, start, x * view_um, y * view_um) for x, y in _PATTERN_VIEWS]
    pattern = fixed_pattern([view.frame.pixels for view in around])
    rough, _ = _scale(rig, start, pattern, (_TRIAL_STEP * view_um, 0), (0, 1, 2, 1, 0))
    step_um = _STEP * view_px / rough
    along = [
        _scale(rig, start, pattern, step, _STEPS_OUT_AND_BACK)
        for step in ((step_um, 0), (0, step_um))
    ]
    rig.stage.set_lamp(0)
    if any(error > _MOST_DOUBT * scale for scale, error in along):
        raise ExamError(
            "The picture did not follow the stage evenly. Let the slide settle, check the "
            "stage's backlash_um, then measure again."
        )
    along_x, along_y = (1 / scale for scale, _ in along)
    if abs(along_x / along_y - 1) > _MOST_BETWEEN_AXES:
        raise ExamError(
            f"A pixel measures {along_x:.4g} µm along X but {along_y:.4g} µm along Y. "
            "Check the controller's steps per millimetre."
        )
    return PixelMeasurement(
        um_per_px=(along_x + along_y) / 2,
        along_x_um_per_px=along_x,
        along_y_um_per_px=along_y,
        in_use_um_per_px=rig.um_per_px,
    )


def _scale(
    rig: Rig, start: Position, pattern: Floats, step_um: tuple[float, float], steps: tuple[int, ...]
) -> tuple[float, float]:
    views = [_view(rig, start, n * step_um[0], n * step_um[1]) for n in steps]
    details = [detail(view.frame.pixels, pattern) for view in views]
    shifts = np.array([shift_px(*pair) for pair in pairwise(details)])
    moves_um = np.diff([view.at.x_um if step_um[0] else view.at.y_um for view in views])
    if not moves_um.all() or np.linalg.norm(shifts, axis=1).mean() < 1:
        raise ExamError(NO_MATCH)
    return px_per_um(moves_um, np.diff([view.frame.time_s for view in views]), shifts)


def _view(rig: Rig, start: Position, x_um: float, y_um: float) -> _View:
    target = replace(start, x_um=start.x_um + x_um, y_um=start.y_um + y_um)
    if beyond_travel(target, rig.stage_config):
        raise ExamError("The stage is too near the end of its travel. Move it to the slide.")
    rig.stage.move_to(target)
    # The controller's own figure, since a move ends on a whole step.
    at = rig.stage.position()
    rig.camera.discard_pending()
    return _View(at, rig.camera.read())
