"""Users' file names: their kinds, their order, and how they are shown."""

import os
import re
from pathlib import Path

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".avi", ".wmv", ".asf", ".mkv", ".webm"),
    *(".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".flv", ".h264", ".h265", ".mjpg", ".mjpeg"),
)
TIFF_SUFFIXES = (".tif", ".tiff")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", *TIFF_SUFFIXES)
DIGITS = re.compile("([0-9]+)")


def printable(name: str | os.PathLike[str]) -> str:
    """On one line, with control codes and undecodable bytes made harmless."""
    return "".join(char if char.isprintable() else "\ufffd" for char in os.fspath(name))


def visible_entries(folder: Path) -> list[Path]:
    """In natural order, so that field2 comes before field10."""

    def natural(path: Path) -> tuple[list[str], str]:
        parts = DIGITS.split(path.name.casefold())
        return [part.zfill(20) if part.isdigit() else part for part in parts], path.name

    return sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=natural)
