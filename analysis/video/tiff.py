"""TIFF stacks, a page at a time."""

import logging
from collections.abc import Generator
from pathlib import Path

import numpy as np
from tifffile import PHOTOMETRIC, TiffFile, TiffPage

from analysis.errors import InputError
from analysis.video.source import Header, Picture, Pixels, check_size, gray_of_rgb
from analysis.video.tiff_metadata import stated_by

# Damage is reported on the result; tifffile's own account of it stays off stderr.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class TiffStack:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            with TiffFile(path) as tiff:
                first = tiff.pages.first
                check_size(first.imagewidth, first.imagelength)
                stated = stated_by(tiff)
                self._pages = len(tiff.pages)
                self._ends_cleanly = _chain_ends_cleanly(tiff)
                deep = _gray(first, first.asarray()).dtype != np.uint8
                # ImageJ lists the pages after the pixels: never past 4 GB, nor in a cut-off file.
                self._unlisted = self._pages == 1 and first.is_final and not tiff.is_ome
        except (InputError, OSError):
            raise
        except Exception as error:  # A damaged header can make tifffile raise anything.
            raise InputError(f"the TIFF is damaged or cut off ({error})") from error
        self._ticks = np.divide(stated.times_s, stated.interval_s or 1)
        count = max(self._pages, stated.frame_count)
        if len(self._ticks):
            count = len(self._ticks)
        width_um, height_um = stated.pixel_um or (1.0, 1.0)
        self.header = Header(
            width=first.imagewidth,
            height=first.imagelength,
            frame_count=count,
            ticks=float(np.ptp(self._ticks)) + 1 if len(self._ticks) else count,
            deep=deep,
            fps=1 / stated.interval_s if stated.interval_s else None,
            um_per_px=width_um if stated.pixel_um else None,
            pixel_aspect=width_um / height_um,
        )

    def pictures(self, step: int = 1) -> Generator[Picture]:
        with TiffFile(self._path) as tiff:
            count = self.header.frame_count
            if self._unlisted:
                stored = (tiff.filehandle.size - tiff.pages.first.dataoffsets[0]) // (
                    tiff.pages.first.nbytes
                )
            else:
                stored = self._pages
            for index in range(0, min(count, stored), step):
                try:
                    pixels = self._read(tiff, index)
                except Exception:  # Each codec has errors of its own; any is a lost frame.
                    continue
                if pixels is not None:
                    yield Picture(pixels, float(self._ticks[index]) if len(self._ticks) else index)

    def is_cut_short(self, frames_read: int) -> bool:
        return frames_read < self.header.frame_count or not self._ends_cleanly

    def _read(self, tiff: TiffFile, index: int) -> Pixels | None:
        first = tiff.pages.first
        if self._unlisted:
            tiff.filehandle.seek(first.dataoffsets[0] + index * first.nbytes)
            values = tiff.filehandle.read_array(f"{tiff.byteorder}{_type_code(first)}", first.size)
            return _gray(first, values.reshape(first.shape))
        page = tiff.pages[index].aspage()
        if (page.shape, page.dtype) != (first.shape, first.dtype):
            return None
        return _gray(page, page.asarray(maxworkers=1))


def _type_code(page: TiffPage) -> str:
    return np.dtype(page.dtype).char


def _chain_ends_cleanly(tiff: TiffFile) -> bool:
    """The last page points to no next one, unless the file lost its end."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    return tiff.filehandle.read(tiff.tiff.offsetsize) == bytes(tiff.tiff.offsetsize)


def _gray(page: TiffPage, pixels: Pixels) -> Pixels:
    if page.axes == "SYX":
        pixels = np.moveaxis(pixels, 0, -1)
    elif page.axes not in ("YX", "YXS"):
        raise InputError("the TIFF's pages are volumes; save one plane as a plain stack")
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        shades = gray_of_rgb(page.colormap.T[np.newaxis])[0]
        return np.take((shades >> 8 if shades.max() > 255 else shades).astype(np.uint8), pixels)
    if page.photometric == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
        pixels = (1 << page.bitspersample) - 1 - pixels
    return gray_of_rgb(pixels)
