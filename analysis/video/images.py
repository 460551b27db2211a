"""Folders of numbered images."""

import warnings
from collections import defaultdict
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from analysis.errors import InputError
from analysis.video.names import DIGITS, IMAGE_SUFFIXES, TIFF_SUFFIXES, visible_entries
from analysis.video.source import Header, Picture, Pixels, check_size
from analysis.video.tiff import TiffStack

_FORMATS = ("PNG", "JPEG", "BMP", "PPM")

# The limit on a side is checked before any image is decoded.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class ImageFolder:
    def __init__(self, folder: Path) -> None:
        self._images = numbered_images(folder)
        first_number, first = self._images[0]
        try:
            if first.suffix.lower() in TIFF_SUFFIXES:
                header = TiffStack(first).header
            else:
                pixels = _read(first)
                header = Header(pixels.shape[1], pixels.shape[0], 1, 1, pixels.dtype != np.uint8)
        except (InputError, OSError, SyntaxError, ValueError) as error:
            raise InputError(f"{first.name} cannot be read: {error}") from error
        ticks = self._images[-1][0] - first_number + 1
        self.header = replace(header, frame_count=len(self._images), ticks=ticks)

    def pictures(self, step: int = 1) -> Generator[Picture]:
        for number, path in self._images[::step]:
            try:
                pixels = _read(path)
            except (InputError, OSError, SyntaxError, ValueError):
                continue
            yield Picture(pixels, number - self._images[0][0])

    def is_cut_short(self, frames_read: int) -> bool:
        return frames_read < len(self._images)


def numbered_images(folder: Path) -> list[tuple[int, Path]]:
    """The folder's one series, in order. A lone picture of another name is passed over."""
    by_pattern = defaultdict(list)
    for path in visible_entries(folder):
        if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file():
            by_pattern[DIGITS.sub("0", path.name.casefold())].append(path)
    series = [paths for paths in by_pattern.values() if len(paths) > 1]
    if not series:
        raise InputError("the folder holds no video and no numbered images")
    if len(series) > 1:
        raise _several_series(series[0][0], series[1][0])
    paths = series[0]
    columns = zip(*(map(int, DIGITS.findall(path.stem)) for path in paths), strict=True)
    counters = [column for column in columns if len(set(column)) == len(paths)]
    if not counters:
        raise _several_series(paths[0], paths[-1])
    # A name may also hold the time of day; the frame counter is the number that rises slowest.
    counter = min(counters, key=lambda column: max(column) - min(column))
    return sorted(zip(counter, paths, strict=True))


def _several_series(one: Path, other: Path) -> InputError:
    return InputError(
        f"the folder holds more than one series of images ({one.name}, {other.name}); "
        "give each a folder of its own"
    )


def _read(path: Path) -> Pixels:
    if path.suffix.lower() in TIFF_SUFFIXES:
        stack = TiffStack(path)
        if stack.header.frame_count > 1:
            raise InputError("it is a stack, and not one image")
        with closing(stack.pictures()) as pictures:
            return next(pictures).pixels
    try:
        with Image.open(path, formats=_FORMATS) as image:
            check_size(*image.size)
            image.draft("L", None)
            if image.mode.startswith("I"):
                return np.array(image, np.uint16)
            return np.array(image.convert("L"))
    except Image.DecompressionBombError as error:
        raise InputError("it is over the limit on size") from error
