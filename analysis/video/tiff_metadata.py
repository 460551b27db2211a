"""The scale, the rate and the shape that a TIFF states, in ImageJ's, OME's or its own terms."""

import json
import math
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
from tifffile import RESUNIT, TiffFile

from analysis.errors import InputError

# ImageJ writes µ as an escape, and there are two such letters in Unicode.
_MICROMETRES = ("um", "µm", "μm", r"\u00b5m", "micron", "microns", "micrometer", "micrometre")
_UM_PER_UNIT = dict.fromkeys(_MICROMETRES, 1.0) | {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6}
_UM_PER_TAG_UNIT = {
    RESUNIT.INCH: 25400.0,
    RESUNIT.CENTIMETER: 1e4,
    RESUNIT.MILLIMETER: 1e3,
    RESUNIT.MICROMETER: 1.0,
}
_S_PER_UNIT = (
    dict.fromkeys(("s", "sec", "second", "seconds"), 1.0)
    | dict.fromkeys(("ms", "msec"), 1e-3)
    | dict.fromkeys(("us", "µs", "μs", r"\u00b5s"), 1e-6)
    | {"ns": 1e-9, "min": 60.0, "h": 3600.0}
)
_COARSEST_MICROSCOPE_UM = 5.0
"""A resolution coarser than this, such as 72 or 300 dpi, is meant for a screen or a printer."""


@dataclass(frozen=True)
class Stated:
    frame_count: int = 0
    interval_s: float | None = None
    times_s: tuple[float, ...] = ()
    pixel_um: tuple[float, float] | None = None
    """Width and height."""


def stated_by(tiff: TiffFile) -> Stated:
    if tiff.ome_metadata:
        return _from_ome(tiff, ElementTree.fromstring(tiff.ome_metadata))
    if imagej := tiff.imagej_metadata:
        # Its `fps` is the speed of playback, and says nothing of the camera.
        return Stated(
            frame_count=_length([imagej.get(axis, 1) for axis in ("frames", "slices", "channels")]),
            interval_s=_seconds(imagej.get("finterval"), imagej.get("tunit", "s")),
            pixel_um=_from_tags(tiff, _UM_PER_UNIT.get(str(imagej.get("unit")).lower())),
        )
    page = tiff.pages.first
    values = 0
    if page.description.startswith('{"shape"'):
        values = math.prod(json.loads(page.description)["shape"])
    return Stated(frame_count=values // page.size, pixel_um=_from_tags(tiff))


def _from_ome(tiff: TiffFile, root: ElementTree.Element) -> Stated:
    pixels, *others = root.findall("{*}Image/{*}Pixels")
    if others:
        raise InputError(f"the TIFF holds {len(others) + 1} series; save each in a file of its own")
    channels = int(pixels.get("SizeC", 1)) // tiff.pages.first.samplesperpixel
    count = _length([int(pixels.get("SizeT", 1)), int(pixels.get("SizeZ", 1)), channels])
    interval_s = _seconds(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"))
    stamps = (
        _seconds(plane.get("DeltaT"), plane.get("DeltaTUnit", "s"))
        for plane in pixels.findall("{*}Plane")
    )
    times_s = tuple(sorted({stamp for stamp in stamps if stamp is not None}))
    if len(times_s) == count > 1:
        # The increment is what was asked of the camera; the planes say what it did.
        interval_s = float(np.median(np.diff(times_s)))
    else:
        times_s = ()
    width_um, height_um = (
        float(pixels.get(size, 0)) * _UM_PER_UNIT.get(pixels.get(f"{size}Unit", "um"), 0)
        for size in ("PhysicalSizeX", "PhysicalSizeY")
    )
    pixel_um = (width_um, height_um or width_um) if width_um > 0 else _from_tags(tiff)
    return Stated(count, interval_s, times_s, pixel_um)


def _from_tags(tiff: TiffFile, um_per_unit: float | None = None) -> tuple[float, float] | None:
    page = tiff.pages.first
    um_per_unit = um_per_unit or _UM_PER_TAG_UNIT.get(RESUNIT(page.resolutionunit))
    across, down = page.resolution
    if not um_per_unit or "XResolution" not in page.tags or min(across, down) <= 0:
        return None
    if um_per_unit / across > _COARSEST_MICROSCOPE_UM:
        return None
    return um_per_unit / across, um_per_unit / down


def _length(axes: list[int]) -> int:
    """Programs label a plain stack's one axis as time, depth or channel, as they please."""
    if sum(size > 1 for size in axes) > 1:
        raise InputError("the TIFF has several channels or Z planes; save one as a plain stack")
    return max(axes)


def _seconds(value: str | float | None, unit: str) -> float | None:
    if value is None or unit not in _S_PER_UNIT or not math.isfinite(float(value)):
        return None
    return float(value) * _S_PER_UNIT[unit]
