"""What a video file's own bytes say and OpenCV does not: its kind, and whether it is whole."""

import os
from pathlib import Path
from typing import BinaryIO, Literal

Container = Literal["mp4", "avi", "asf", "matroska", "stream", "bare"]
"""A `stream` (MPEG, FLV) has timestamps but no stated length. A `bare` one has neither."""

OVERLAY_MARK = b"\x00\x00\x00\x19freeMotiscope overlay"
"""Ends every overlay video, as a box that players skip, so that none is taken for a recording."""

_MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"free", b"wide", b"skip")
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_MATROSKA_SEGMENT = bytes.fromhex("18538067")
_HEAD_BYTES = 65536
_MAX_CHUNKS = 100_000


def container_of(head: bytes) -> Container | None:
    """FFmpeg also plays text and playlists, and gives 25 fps to whatever has no clock."""
    if head[4:8] in _MP4_FIRST_BOXES:
        return "mp4"
    if head[:4] == b"RIFF" and head[8:11] == b"AVI":
        return "avi"
    if head[:4] == b"\x30\x26\xb2\x75":
        return "asf"
    if head[:4] == b"\x1a\x45\xdf\xa3":
        return "matroska"
    transport = b"GGG" in (head[0:564:188], head[4:580:192])
    if transport or head.startswith((b"\x00\x00\x01\xba", b"FLV\x01")):
        return "stream"
    if head.startswith((b"\x00\x00\x01", b"\x00\x00\x00\x01", b"\xff\xd8\xff")):
        return "bare"
    return None


def stated_bytes(file: BinaryIO, container: Container) -> int:
    """How long the file says that it is, or 0.

    Counting frames cannot tell a file that was cut off: a trimmed MP4, an AVI with dropped
    frames and an MKV with a longer sound track all hold fewer than OpenCV announces.
    """
    head = file.read(_HEAD_BYTES)
    if container == "asf" and (start := head.find(_ASF_FILE_PROPERTIES)) >= 0:
        return int.from_bytes(head[start + 40 : start + 48], "little")
    if container == "matroska" and (start := head.find(_MATROSKA_SEGMENT)) >= 0:
        start += len(_MATROSKA_SEGMENT)
        width = 9 - int.from_bytes(head[start : start + 1]).bit_length()
        unknown = (1 << 7 * width) - 1
        length = int.from_bytes(head[start : start + width]) & unknown
        return 0 if length == unknown else start + width + length
    if container in ("mp4", "avi"):
        return _end_of_chunks(file, container)
    return 0


def ends_in_zeros(file: BinaryIO) -> bool:
    """An interrupted copy may have its full size, and nothing in the end of it."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - 4096))
    return not any(file.read())


def is_overlay(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - len(OVERLAY_MARK)))
        return file.read() == OVERLAY_MARK


def _end_of_chunks(file: BinaryIO, container: Container) -> int:
    end = 0
    for _ in range(_MAX_CHUNKS):
        file.seek(end)
        head = file.read(16)
        if container == "avi":
            length = 8 + int.from_bytes(head[4:8], "little") if head[:4] == b"RIFF" else 0
        else:
            length = int.from_bytes(head[:4]) if head[4:8].isalnum() else 0
            if length == 1:
                length = int.from_bytes(head[8:])
        if not 8 <= length < 1 << 48:
            break
        end += length
    return end
