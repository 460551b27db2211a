"""Which recordings a folder holds, and which specimens a folder of them."""

from contextlib import suppress
from pathlib import Path

from analysis.errors import InputError
from analysis.video.container import is_overlay
from analysis.video.names import (
    IMAGE_SUFFIXES,
    TIFF_SUFFIXES,
    VIDEO_SUFFIXES,
    printable,
    visible_entries,
)

_TIFFS_TRIED = 5


def recordings_in(path: Path) -> list[Path]:
    """A folder's videos, or else its folders of images, or else the path itself."""
    if not path.is_dir():
        return [path]
    entries = visible_entries(path)
    if videos := _videos_among(entries):
        for inner in filter(Path.is_dir, entries):
            if _videos_among(visible_entries(inner)):
                raise InputError(
                    printable(f"{path} holds videos, and so does its folder {inner.name}: ")
                    + "name the videos of one specimen, or use batch for several"
                )
        return videos
    if _holds_images(path):
        return [path]
    return [entry for entry in entries if entry.is_dir() and _holds_images(entry)] or [path]


def specimens_in(folder: Path) -> list[Path]:
    """Each video and each folder in it is one specimen."""
    entries = visible_entries(folder)
    videos = set(_videos_among(entries))
    return [entry for entry in entries if entry in videos or entry.is_dir()]


def _videos_among(entries: list[Path]) -> list[Path]:
    """One that cannot be read is kept, so that it is reported and not silently left out."""
    files = [entry for entry in entries if not entry.is_dir()]
    videos = {path for path in files if _is_movie(path)}
    tiffs = [path for path in files if path.suffix.lower() in TIFF_SUFFIXES]
    if len(tiffs) == 1 or any(_pages(path) > 1 for path in tiffs[:_TIFFS_TRIED]):
        videos.update(path for path in tiffs if _pages(path) != 1)
    return [path for path in files if path in videos]


def _is_movie(path: Path) -> bool:
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        return False
    with suppress(OSError):
        return not (path.is_file() and is_overlay(path))
    return True


def _pages(path: Path) -> int:
    """0 if it cannot be read."""
    from analysis.video.tiff import TiffStack

    with suppress(InputError, OSError):
        return TiffStack(path).header.frame_count if path.is_file() else 0
    return 0


def _holds_images(folder: Path) -> bool:
    return sum(path.suffix.lower() in IMAGE_SUFFIXES for path in visible_entries(folder)) > 1
