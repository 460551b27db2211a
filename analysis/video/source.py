"""What every kind of file gives to a recording, and the limits on what is read."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from analysis.errors import InputError

MAX_SIDE_PX = 8192
MAX_DURATION_S = 3600
MIN_FPS = 10
"""Any slower, and a rapid sperm cannot be followed from frame to frame."""
MAX_FPS = 1000

Pixels = NDArray[Any]
"""One channel, at the file's own depth."""


class Picture(NamedTuple):
    pixels: Pixels
    tick: float
    """Its time, in frame intervals from any origin. A jump is a dropped frame."""


@dataclass(frozen=True)
class Header:
    """What a file states. Nothing here is a default or a guess."""

    width: int
    height: int
    frame_count: int
    ticks: float
    """Its length in frame intervals, dropped frames included."""
    deep: bool
    """More than 8 bits a pixel."""
    fps: float | None = None
    um_per_px: float | None = None
    pixel_aspect: float = 1.0
    """A pixel's width ÷ its height."""


class Source(Protocol):
    """Its errors leave the path out; the recording adds it."""

    header: Header

    def pictures(self, step: int = 1) -> Generator[Picture]:
        """Every `step`th picture, less those that cannot be decoded."""

    def is_cut_short(self, frames_read: int) -> bool: ...


def check_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE_PX:
        raise InputError(f"{width} × {height} pixels is over the limit of {MAX_SIDE_PX} a side")


def gray_of_rgb(pixels: Pixels) -> Pixels:
    """Channels come last; an alpha channel is dropped."""
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] < 3:
        return np.ascontiguousarray(pixels[..., 0])
    if pixels.dtype not in (np.uint8, np.uint16):
        pixels = pixels.astype(np.float32)
    return cv2.cvtColor(pixels[..., :3], cv2.COLOR_RGB2GRAY)
