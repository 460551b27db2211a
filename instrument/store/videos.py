"""Kept video: `videos/<exam>/<field>.zip`, holding `<frame>.jpg` and the frames' timestamps.

The folder is its own index, so deleting any of it by hand does no harm.
"""

import json
import logging
import shutil
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import cv2
import numpy as np

from analysis.frame import Frame, Gray
from instrument.errors import ConflictError
from instrument.store.folder import MB

log = logging.getLogger(__name__)

_JPEG_QUALITY = 95
_TIMES = "times_s.json"
_KEEP_FREE_MB = 500
_MOST_UNWRITTEN = 4
_UNREADABLE = (OSError, BadZipFile, KeyError)


class VideoStore:
    def __init__(self, folder: Path, quota_mb: float) -> None:
        folder.mkdir(mode=0o700, exist_ok=True)
        self._folder = folder
        self._quota_bytes = quota_mb * MB

    def keeping(self, exam_id: int, field: int, frames: Iterator[Frame]) -> Iterator[Frame]:
        """Pass `frames` on, writing each. Video that cannot be written does not stop the exam."""
        if self._quota_bytes:
            path = self._path(exam_id, field)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                # A large frame takes as long to encode as to analyse, so another core does it.
                with ZipFile(path, "w") as archive, ThreadPoolExecutor(1, "video") as writer:
                    times_s = {}
                    writes: deque[Future[None]] = deque()
                    for frame in frames:
                        writes.append(writer.submit(_write, archive, frame))
                        times_s[frame.number] = frame.time_s
                        yield frame
                        if len(writes) > _MOST_UNWRITTEN:
                            writes.popleft().result()
                    for write in writes:
                        write.result()
                    archive.writestr(_TIMES, json.dumps(times_s))
            except OSError as error:
                log.warning("Exam %d keeps no video: %s", exam_id, error.strerror)
                self.drop(exam_id)
        yield from frames

    def has(self, exam_id: int, field_count: int) -> bool:
        return all(self._path(exam_id, field).exists() for field in range(field_count))

    def frames(self, exam_id: int, field: int) -> Iterator[Frame]:
        try:
            with ZipFile(self._path(exam_id, field)) as archive:
                for number, time_s in _times_s(archive.read(_TIMES)).items():
                    yield Frame(_pixels(archive.read(_jpeg_name(number))), time_s, number)
        except _UNREADABLE as error:
            raise ConflictError(f"The video of exam {exam_id} is gone or damaged.") from error

    def times_s(self, exam_id: int, field: int) -> dict[int, float]:
        """By frame number. Empty where no video is kept."""
        return _times_s(self._member(exam_id, field, _TIMES) or b"{}")

    def jpeg(self, exam_id: int, field: int, frame: int) -> bytes | None:
        return self._member(exam_id, field, _jpeg_name(frame))

    def pixels(self, exam_id: int, field: int, frame: int) -> Gray | None:
        jpeg = self.jpeg(exam_id, field, frame)
        return _pixels(jpeg) if jpeg else None

    def exam_ids(self) -> list[int]:
        return [int(exam.name) for exam in self._folder.glob("*/") if exam.name.isdecimal()]

    def drop(self, exam_id: int) -> None:
        shutil.rmtree(self._folder / str(exam_id), ignore_errors=True)

    def trim(self) -> None:
        """Drop the oldest exams' video until the rest fits the quota and the disk has room."""
        sizes = {
            exam_id: sum(video.stat().st_size for video in self._folder.glob(f"{exam_id}/*"))
            for exam_id in self.exam_ids()
        }
        if not sizes:
            return
        short_bytes = _KEEP_FREE_MB * MB - shutil.disk_usage(self._folder).free
        excess_bytes = max(sum(sizes.values()) - self._quota_bytes, short_bytes)
        for exam_id in sorted(sizes):
            if excess_bytes <= 0:
                break
            self.drop(exam_id)
            excess_bytes -= sizes[exam_id]

    def _path(self, exam_id: int, field: int) -> Path:
        return self._folder / str(exam_id) / f"{field}.zip"

    def _member(self, exam_id: int, field: int, name: str) -> bytes | None:
        try:
            with ZipFile(self._path(exam_id, field)) as archive:
                return archive.read(name)
        except _UNREADABLE:
            return None


def _jpeg_name(frame: int) -> str:
    return f"{frame}.jpg"


def _times_s(stored: bytes) -> dict[int, float]:
    return {int(number): time_s for number, time_s in json.loads(stored).items()}


def _pixels(jpeg: bytes) -> Gray:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8)


def _write(archive: ZipFile, frame: Frame) -> None:
    jpeg = cv2.imencode(".jpg", frame.pixels, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))[1]
    archive.writestr(_jpeg_name(frame.number), jpeg.tobytes())
