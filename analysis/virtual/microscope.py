"""A virtual slide on a stage, under a camera. Every picture is a pure function of its arguments."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from analysis.frame import Gray
from analysis.virtual.debris import SOLID_KINDS, jiggled_um
from analysis.virtual.optics import NOMINAL_EXPOSURE_S, Optics
from analysis.virtual.recipe import Recipe
from analysis.virtual.scatter import KINDS, Floats, Integers, Kind, Window
from analysis.virtual.sensor import Sensor
from analysis.virtual.shapes import PINHEAD_VARIANTS
from analysis.virtual.slide import Slide
from analysis.virtual.sperm import GRADES

_INTERLACE_S = 1 / 60
_PASSIVE_KINDS: tuple[Kind, ...] = (*SOLID_KINDS, "speck", "fibre", "bubble")


@dataclass(frozen=True)
class Objects:
    """One entry for each object whose centre is in the picture. For a sperm, that is its head's."""

    id: Integers
    """The same at every time and from every place."""
    kind: NDArray[np.str_]
    """One of `scatter.KINDS`."""
    x_px: Floats
    y_px: Floats
    """The first pixel's centre is at (0, 0)."""
    defocus_um: Floats
    grade: NDArray[np.str_]
    """rapid, slow, non_progressive or immotile; empty for all but sperm."""


class VirtualMicroscope:
    """The view is centred on (x_um, y_um), so the picture moves left as X grows."""

    def __init__(self, recipe: Recipe, optics: Optics) -> None:
        self.recipe = recipe
        self.optics = optics
        self._slide = Slide(recipe, optics)
        self._sensor = Sensor(optics)

    def best_focus_um(self, x_um: float, y_um: float) -> float:
        """The middle of the layer."""
        along_x, along_y = self.recipe.tilt
        return self.recipe.focus_offset_um + (along_x * x_um + along_y * y_um) / 1000

    def render(
        self,
        time_s: float,
        x_um: float = 0,
        y_um: float = 0,
        z_um: float = 0,
        exposure_s: float = NOMINAL_EXPOSURE_S,
        lamp: float = 1.0,
    ) -> Gray:
        """The picture whose exposure is centred on that time."""
        focus_um = z_um - self.best_focus_um(x_um, y_um)
        smear_s = exposure_s * self.optics.motion_blur

        def image_at(moment_s: float) -> Floats:
            view = self._view(moment_s, x_um, y_um)
            return self._enlarged(self._slide.image(view, moment_s, focus_um, smear_s))

        if self.optics.interlaced:
            image = image_at(time_s - _INTERLACE_S / 2)
            image[1::2] = image_at(time_s + _INTERLACE_S / 2)[1::2]
        else:
            image = image_at(time_s)
        moment = np.array([time_s, x_um, y_um, z_um], np.float64).view(np.uint64)
        rng = np.random.default_rng([self.recipe.seed, *moment.tolist()])
        return self._sensor.expose(image, lamp * exposure_s / NOMINAL_EXPOSURE_S, rng)

    def in_colour(self, pixels: Gray) -> NDArray[np.uint8]:
        """A rendered picture as a colour camera would give it, in OpenCV's channel order."""
        return self._sensor.colour(pixels)

    def objects_in_view(
        self, time_s: float, x_um: float = 0, y_um: float = 0, z_um: float = 0
    ) -> Objects:
        view = self._view(time_s, x_um, y_um)
        sperm = self._slide.sperm(view, time_s)
        pose = sperm.pose(time_s)
        groups = [("sperm", sperm.cells["id"], pose.head_um, pose.height_um)]
        for name in _PASSIVE_KINDS:
            found = self._slide.particles(name, view.grown(2))
            places_um = jiggled_um(found, time_s) if name == "speck" else found.home_um
            groups.append((name, found.id, places_um, found.height_um))
        focus_um = z_um - self.best_focus_um(x_um, y_um)
        um_per_px, half_px = self.optics.um_per_px, 0.5 + 0.5j
        dirt_um = view.corner_um + (self._sensor.dirt_px + half_px) * um_per_px
        dirt_id = (KINDS.index("dirt") << 20) + np.arange(len(dirt_um))
        groups.append(("dirt", dirt_id, dirt_um, np.full(len(dirt_um), focus_um)))

        names, ids, places, heights = zip(*groups, strict=True)
        kind = np.repeat(names, [len(group) for group in ids])
        place_um = np.concatenate(places)
        grade = np.zeros(len(kind), GRADES.dtype)
        grade[: len(sperm.cells)] = GRADES[sperm.cells["grade"]]
        pinheads = np.flatnonzero(np.isin(sperm.cells["variant"], PINHEAD_VARIANTS))
        kind[pinheads], grade[pinheads] = "fibre", ""
        shown = view.holds(place_um)
        for centre_um, radius_um in self._slide.bubbles(view):
            shown &= (np.abs(place_um - centre_um) > radius_um) | np.isin(kind, ["bubble", "dirt"])
        place_px = (place_um[shown] - view.corner_um) / um_per_px - half_px
        return Objects(
            id=np.concatenate(ids)[shown],
            kind=kind[shown],
            x_px=place_px.real,
            y_px=place_px.imag,
            defocus_um=np.concatenate(heights)[shown] - focus_um,
            grade=grade[shown],
        )

    def _view(self, time_s: float, x_um: float, y_um: float) -> Window:
        """In the fluid's own frame, where drift is a movement of the view."""
        size_um = complex(self.optics.width_px, self.optics.height_px) * self.optics.um_per_px
        centre_um = complex(x_um, y_um) - complex(*self.recipe.drift_um_per_s) * time_s
        return Window(centre_um - size_um / 2, size_um)

    def _enlarged(self, image: Floats) -> Floats:
        zoom = self._slide.pixel_um / self.optics.um_per_px
        if zoom > 1:
            image = np.asarray(cv2.resize(image, None, fx=zoom, fy=zoom))
        return image[: self.optics.height_px, : self.optics.width_px]
