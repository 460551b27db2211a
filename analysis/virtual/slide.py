"""The picture of a window on the fluid, before the camera sees it."""

from functools import lru_cache, partial

import numpy as np

from analysis.virtual.canvas import BORDER_PX, LEVELS, Painter, shifted
from analysis.virtual.debris import (
    LARGEST_BUBBLE_UM,
    SOLID_KINDS,
    Particles,
    bubble_radius_um,
    fibre_dots,
    speck_dots,
)
from analysis.virtual.optics import Optics
from analysis.virtual.recipe import Recipe
from analysis.virtual.scatter import Floats, Kind, Window, between
from analysis.virtual.shapes import NECK_UM, VARIANTS, Shape
from analysis.virtual.sperm import REACH_UM, Pose, Sperm
from analysis.virtual.strands import LONGEST_UM

_FINEST_PIXEL_UM = 0.36
"""The lens passes little that is finer, so finer cameras get an enlargement."""
_STILL_STEP_PX = 48
"""Still objects are painted once, this much wider than the view, and slid along as they drift."""
_BODY_REACH_UM = 14.0
_TAIL_REACH_UM = NECK_UM + LONGEST_UM
_MOST_HEAD_SAMPLES = 4
_HEAD_SPEED_UM_PER_S = 100.0


class Slide:
    def __init__(self, recipe: Recipe, optics: Optics) -> None:
        self.pixel_um = max(optics.um_per_px, _FINEST_PIXEL_UM)
        self._bright_field = optics.mode == "bright-field"
        self._painter = Painter(recipe, optics, self.pixel_um)
        self._sperm = lru_cache(4)(partial(Sperm.living_in, recipe))
        self._particles = lru_cache(40)(partial(Particles.lying_in, recipe))
        self._still = lru_cache(2)(self._paint_still)

    def sperm(self, window: Window, time_s: float) -> Sperm:
        """All whose head is in the window, and some just outside it."""
        return self._sperm(window.grown(REACH_UM).tiles()).near(window, time_s)

    def particles(self, kind: Kind, window: Window) -> Particles:
        return self._particles(kind, window.tiles()).inside(window)

    def bubbles(self, window: Window) -> list[tuple[complex, float]]:
        """The centre and radius of each that may reach into the window."""
        bubbles = self.particles("bubble", window.grown(LARGEST_BUBBLE_UM))
        return list(zip(bubbles.home_um.tolist(), bubble_radius_um(bubbles).tolist(), strict=True))

    def image(self, view: Window, time_s: float, focus_um: float, exposure_s: float) -> Floats:
        """Light through the view, 1 where it is clear. Focus is from the middle of the layer."""
        pixel_um = self.pixel_um
        rows, columns = (int(np.ceil(um / pixel_um - 1e-6)) for um in _rows_columns(view.size_um))
        size_px = (_padded(rows), _padded(columns))
        corner_um = view.corner_um + (0.5 - BORDER_PX) * pixel_um * (1 + 1j)

        swimmers = self.sperm(view.grown(_TAIL_REACH_UM), time_s).motile(True)
        pose = swimmers.pose(time_s)
        thin = [
            swimmers.tails(pose, corner_um, pixel_um, exposure_s),
            speck_dots(self.particles("speck", view.grown(5)), time_s, corner_um),
        ]
        canvas = self._painter.dots(size_px, thin, focus_um)
        samples = min(int(exposure_s * _HEAD_SPEED_UM_PER_S / 0.8) + 1, _MOST_HEAD_SAMPLES)
        for sample in range(samples):
            if samples > 1:
                pose = swimmers.pose(time_s + ((sample + 0.5) / samples - 0.5) * exposure_s)
            self._paint_heads(canvas, swimmers, pose, corner_um, focus_um, 1 / samples)

        step_um = _STILL_STEP_PX * pixel_um
        anchor_um = complex(corner_um.real // step_um, corner_um.imag // step_um) * step_um
        still = self._still(anchor_um, size_px, focus_um)
        start_px = (corner_um - anchor_um) / pixel_um + BORDER_PX * (1 + 1j)
        image = canvas[BORDER_PX : BORDER_PX + rows, BORDER_PX : BORDER_PX + columns]
        image += shifted(still, start_px, (rows, columns))
        for centre_um, radius_um in self.bubbles(view):
            centre_px = (centre_um - corner_um) / pixel_um - BORDER_PX * (1 + 1j)
            self._paint_bubble(image, centre_px, radius_um, focus_um)
        return image

    def _paint_still(self, corner_um: complex, view_px: tuple[int, int], focus_um: float) -> Floats:
        rows, columns = (size + _STILL_STEP_PX for size in view_px)
        window = Window(corner_um, complex(columns, rows) * self.pixel_um)
        immotile = self.sperm(window.grown(_TAIL_REACH_UM), 0).motile(False)
        pose = immotile.pose(0)
        fibres = self.particles("fibre", window.grown(LONGEST_UM))
        thin = [
            immotile.tails(pose, corner_um, self.pixel_um, 0),
            fibre_dots(fibres, corner_um, self.pixel_um),
        ]
        canvas = self._painter.dots((rows, columns), thin, focus_um)
        canvas += 1
        self._painter.haze(canvas, corner_um, focus_um)
        self._paint_heads(canvas, immotile, pose, corner_um, focus_um, 1)
        for kind in SOLID_KINDS:
            solids = self.particles(kind, window.grown(_BODY_REACH_UM / 2))
            variant, turn, size, strength = solids.traits[:4]
            variety = 0.02 if kind == "bead" else 0.15
            self._painter.bodies(
                canvas,
                [Shape(kind, int(share * VARIANTS[kind])) for share in variant],
                solids.home_um - corner_um,
                between(1 - variety, 1 + variety, size) * np.exp(2j * np.pi * turn),
                solids.height_um - focus_um,
                between(1 - 2 * variety, 1, strength),
            )
        return canvas

    def _paint_heads(
        self,
        canvas: Floats,
        sperm: Sperm,
        pose: Pose,
        corner_um: complex,
        focus_um: float,
        strength: float,
    ) -> None:
        rows, columns = canvas.shape
        window = Window(corner_um, complex(columns, rows) * self.pixel_um)
        shown = window.holds(pose.head_um, _BODY_REACH_UM / 2)
        looks = zip(
            sperm.cells["variant"][shown].tolist(), pose.roll_step[shown].tolist(), strict=True
        )
        self._painter.bodies(
            canvas,
            [Shape("sperm", variant, roll_step) for variant, roll_step in looks],
            pose.head_um[shown] - corner_um,
            (sperm.cells["size"] * np.exp(1j * (pose.course_rad + pose.yaw_rad)))[shown],
            pose.height_um[shown] - focus_um,
            np.full(shown.sum(), strength),
        )

    def _paint_bubble(
        self, image: Floats, centre_px: complex, radius_um: float, focus_um: float
    ) -> None:
        """Air is empty, and its meniscus throws the light out of the lens."""
        soft_um = 0.6 + 0.2 * abs(focus_um)
        reach_px = (radius_um + 8 + 2 * soft_um) / self.pixel_um
        rows, columns = (
            np.arange(max(int(centre - reach_px), 0), min(int(centre + reach_px), size))
            for centre, size in zip(_rows_columns(centre_px), image.shape, strict=True)
        )
        if not (len(rows) and len(columns)):
            return
        down = ((rows - centre_px.imag) ** 2).astype(np.float32)[:, None]
        across = ((columns - centre_px.real) ** 2).astype(np.float32)
        outside_um = np.sqrt(down + across) * self.pixel_um - radius_um
        in_air = 0.5 - 0.5 * np.tanh(outside_um / soft_um)
        past_rim = 0.5 - 0.5 * np.tanh((outside_um + 7) / (soft_um + 1.5))
        halo = np.exp(-((outside_um / (3 + soft_um)) ** 2)) * (0.15 if self._bright_field else 2)
        patch = image[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        patch[:] = (patch + halo) * (1 - in_air) + in_air * (0.15 + 0.85 * past_rim)


def _rows_columns(point: complex) -> tuple[float, float]:
    return point.imag, point.real


def _padded(size_px: int) -> int:
    coarsest = 1 << LEVELS - 1
    return -(-size_px // coarsest) * coarsest + 2 * BORDER_PX
