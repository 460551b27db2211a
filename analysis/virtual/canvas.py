"""Painting contrast at sub-pixel places: sprites for bodies, a pyramid of blurs for thin things."""

from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np

from analysis.virtual.optics import Optics
from analysis.virtual.recipe import Recipe
from analysis.virtual.scatter import Floats, Points
from analysis.virtual.shapes import Shape, phase_map
from analysis.virtual.strands import Dots
from analysis.virtual.waves import Lens

LEVELS = 4
BORDER_PX = 16
"""Round every canvas, so that dots just outside the picture still blur into it."""

_DEFOCUS_STEP_UM = 0.5
_FARTHEST_UM = 120.0
"""Nothing shows from further out of focus."""
_SMEARS = 12
"""Smear is tabled in whole µm, from 0."""
_DOT_SIGMA_PX = 0.55
_HAZE_GRAIN_UM = 1.6


class Painter:
    """Paints on canvases whose pixel (0, 0) is centred at offset 0."""

    def __init__(self, recipe: Recipe, optics: Optics, pixel_um: float) -> None:
        self._pixel_um = pixel_um
        lens = Lens(optics, pixel_um)
        wave = lru_cache(512)(lambda shape: lens.scattered(phase_map(recipe, shape)))
        self._sprite = lru_cache(1500)(lambda shape, defocus: lens.picture(wave(shape), defocus))
        self._dot_weights = _fit_dot_weights(lens, pixel_um)
        self._haze = np.random.default_rng([recipe.seed, 4]).standard_normal((251, 251), np.float32)
        self._haze *= recipe.debris**0.5 * (0.008 if optics.mode == "bright-field" else 0.025)

    def haze(self, canvas: Floats, corner_um: complex, focus_um: float) -> None:
        """Add the cloudiness of seminal plasma: countless particles too faint to tell apart."""
        start = np.array([corner_um.real, corner_um.imag]) / _HAZE_GRAIN_UM % len(self._haze)
        matrix = np.column_stack([np.eye(2) * 2 * self._pixel_um / _HAZE_GRAIN_UM, start])
        half = cv2.warpAffine(
            self._haze,
            matrix,
            (canvas.shape[1] // 2, canvas.shape[0] // 2),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_WRAP,
        )
        cv2.scaleAdd(cv2.pyrUp(half), float(np.exp(-((focus_um / 14) ** 2))), canvas, canvas)

    def bodies(
        self,
        canvas: Floats,
        shapes: Iterable[Shape],
        offset_um: Points,
        pose: Points,
        defocus_um: Floats,
        strength: Floats,
    ) -> None:
        """Add one sprite for each shape. A pose is a turn and a scale in one complex number."""
        rows, columns = canvas.shape
        # Steps of focus grow with distance, where they show less.
        steps = np.rint(np.arcsinh(defocus_um / 10) * 9)
        planes_um = 10 * np.sinh(steps / 9)
        for shape, at, turn, plane_um, weight in zip(
            shapes,
            (offset_um / self._pixel_um).tolist(),
            (pose / self._pixel_um).tolist(),
            planes_um.tolist(),
            strength.tolist(),
            strict=True,
        ):
            if abs(plane_um) > _FARTHEST_UM:
                continue
            sprite, pitch_um = self._sprite(shape, plane_um)
            turn *= pitch_um
            half = len(sprite) / 2
            reach = 0.95 * half * abs(turn)
            left, top = max(int(at.real - reach) + 1, 0), max(int(at.imag - reach) + 1, 0)
            right = min(int(at.real + reach) + 1, columns)
            bottom = min(int(at.imag + reach) + 1, rows)
            if left >= right or top >= bottom:
                continue
            shift = at - complex(left, top) - turn * complex(half, half)
            matrix = np.array(
                [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]]
            )
            patch = canvas[top:bottom, left:right]
            turned = cv2.warpAffine(sprite, matrix, (right - left, bottom - top))
            cv2.scaleAdd(turned, weight, patch, patch)

    def dots(self, size_px: tuple[int, int], groups: Iterable[Dots], focus_um: float) -> Floats:
        """A new canvas of those rows and columns, which are multiples of the coarsest level."""
        rows, columns = size_px
        levels = [np.zeros((rows >> k, columns >> k), np.float32) for k in range(LEVELS)]
        for dots in groups:
            self._splat(levels, dots, focus_um)
        canvas = levels.pop()
        for finer in reversed(levels):
            finer += cv2.pyrUp(canvas)
            canvas = finer
        return np.asarray(cv2.GaussianBlur(canvas, (3, 3), _DOT_SIGMA_PX))

    def _splat(self, levels: list[Floats], dots: Dots, focus_um: float) -> None:
        rows, columns = levels[0].shape
        x_px, y_px = dots.offset_um.real / self._pixel_um, dots.offset_um.imag / self._pixel_um
        edge = 1 << LEVELS - 1
        shown = (x_px > 0) & (x_px < columns - edge) & (y_px > 0) & (y_px < rows - edge)
        shown &= dots.phase_um2 > 0
        defocus_um = np.clip(dots.height_um[shown] - focus_um, -_FARTHEST_UM, _FARTHEST_UM)
        smear = np.minimum(dots.smear_um[shown] + 0.5, _SMEARS - 1)
        entry = ((defocus_um + _FARTHEST_UM) / _DEFOCUS_STEP_UM + 0.5).astype(np.intp) * _SMEARS
        entry += smear.astype(np.intp)
        x_px, y_px, amount = x_px[shown], y_px[shown], dots.phase_um2[shown]
        for k, level in enumerate(levels):
            # A strand has a dot for each pixel, so coarser levels need fewer of them.
            stride = 1 << max(k - 1, 0) if dots.offset_um.ndim == 2 else 1
            some = slice(stride // 2, None, stride)
            weight = amount[some] * self._dot_weights[k].take(entry[some]) * stride
            _add_bilinear(level, x_px[some] / (1 << k), y_px[some] / (1 << k), weight)


def _add_bilinear(level: Floats, x_px: Floats, y_px: Floats, weight: Floats) -> None:
    columns = level.shape[1]
    left, top = np.floor(x_px), np.floor(y_px)
    index = top.astype(np.intp) * columns + left.astype(np.intp)
    across, lower = x_px - left, weight * (y_px - top)
    flat = level.reshape(-1)
    for start, share in ((0, weight - lower), (columns, lower)):
        right = share * across
        np.add.at(flat[start:], index, share - right)
        np.add.at(flat[start + 1 :], index, right)


def _fit_dot_weights(lens: Lens, pixel_um: float) -> Floats:
    """For each level, by defocus and smear: the mix of blurs that best copies the lens."""
    per_px = np.linspace(0.002, 0.7, 48) ** 2
    blur = np.exp(-2 * (np.pi * _DOT_SIGMA_PX * per_px) ** 2)
    basis = []
    for k in range(LEVELS):
        basis.append(blur * np.sinc(per_px * 2**k) ** 2)
        blur = blur * np.cos(np.pi * per_px * 2**k) ** 4
    emphasis = per_px**0.35
    design = np.array(basis) * emphasis
    # The ridge keeps levels from cancelling on a large scale, which would show their grids.
    solver = np.linalg.solve(design @ design.T + 0.002 * np.eye(LEVELS), design * emphasis)
    per_um = per_px / pixel_um
    defocus_um = np.arange(-_FARTHEST_UM, _FARTHEST_UM + 0.1, _DEFOCUS_STEP_UM)[:, None]
    fade = 1 - (defocus_um / _FARTHEST_UM) ** 2
    transfer = lens.thin_transfer(per_um, defocus_um) * fade
    smears = np.exp(-2 * (np.pi * per_um * np.arange(_SMEARS)[:, None]) ** 2 / 12)
    weights = (transfer @ (solver[:, None, :] * smears).transpose(0, 2, 1)).reshape(LEVELS, -1)
    return np.asarray(weights / (pixel_um * 2 ** np.arange(LEVELS)[:, None]) ** 2, np.float32)


def shifted(canvas: Floats, by_px: complex, size_px: tuple[int, int]) -> Floats:
    """The part of that size which starts at a fractional place, 2 px or more from any edge."""
    rows, columns = size_px
    left, top = int(by_px.real), int(by_px.imag)
    part = canvas[top - 1 : top + rows + 2, left - 1 : left + columns + 2]
    across, down = _cubic(by_px.real - left), _cubic(by_px.imag - top)
    return np.asarray(cv2.sepFilter2D(part, -1, across, down, anchor=(0, 0))[:rows, :columns])


def _cubic(t: float) -> Floats:
    """Catmull-Rom taps, whose blur hardly changes with the fraction, so drift does not flicker."""
    taps = [-t * (1 - t) ** 2, 2 - 5 * t**2 + 3 * t**3, t + 4 * t**2 - 3 * t**3, t**2 * (t - 1)]
    return np.array(taps, np.float32) / 2
