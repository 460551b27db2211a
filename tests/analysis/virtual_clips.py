"""Short recordings of a virtual specimen, rendered once for all the tests that read files."""

from functools import cache

import cv2
import numpy as np
import tifffile

from analysis.virtual.microscope import VirtualMicroscope
from analysis.virtual.optics import Optics
from analysis.virtual.recipe import Recipe

FPS, UM_PER_PX = 30, 0.5


@cache
def filmed(x_um=0, frames=48, width_px=400, height_px=300):
    optics = Optics(um_per_px=UM_PER_PX, width_px=width_px, height_px=height_px)
    microscope = VirtualMicroscope(Recipe(seed=7, concentration_m_per_ml=50, debris=0.5), optics)
    return np.stack([microscope.render(n / FPS, x_um) for n in range(frames)])


def write_video(path, frames=None, codec="FFV1"):
    frames = filmed() if frames is None else frames
    size, fourcc = frames.shape[:0:-1], cv2.VideoWriter.fourcc(*codec)
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, fourcc, FPS, size, isColor=False)
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def write_stack(path, frames=None):
    """A TIFF that states its scale and its rate."""
    tifffile.imwrite(
        path,
        filmed() if frames is None else frames,
        imagej=True,
        resolution=(1 / UM_PER_PX, 1 / UM_PER_PX),
        metadata={"unit": "um", "finterval": 1 / FPS, "axes": "TYX"},
    )
    return path
