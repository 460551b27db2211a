"""Videos played as the camera, one field from each."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from analysis.errors import InputError
from analysis.frame import Frame
from analysis.video.recording import open_recording
from instrument.devices.interfaces import CameraError, EndOfRecording


class ReplayCamera:
    """Gives every frame, at its own timestamp. A video that cannot be used is an InputError."""

    waits_for_reader = True
    exposure_range_s: tuple[float, float] | None = None

    def __init__(
        self, videos: Sequence[Path], fps: float | None = None, *, speed: float = 1.0
    ) -> None:
        if not videos:
            raise InputError("There is no video to replay.")
        self._recordings = [open_recording(video, fps=fps) for video in videos]
        self._speed = speed
        self._frames: Iterator[Frame] | None = None
        self._clock_at_zero_s: float | None = None

    @property
    def field_count(self) -> int:
        return len(self._recordings)

    def open(self) -> None:
        self.select_field(0)

    def select_field(self, index: int) -> None:
        """Go to the start of this video."""
        self._frames = self._recordings[index].frames()
        self._clock_at_zero_s = None

    def set_exposure(self, exposure_s: float) -> None:
        """A recording's exposure is what it was."""

    def discard_pending(self) -> None:
        """Nothing is dropped, but the pace starts afresh."""
        self._clock_at_zero_s = None

    def read(self) -> Frame:
        if self._frames is None:
            raise CameraError("The replay is not open.")
        try:
            frame = next(self._frames)
        except StopIteration:
            raise EndOfRecording from None
        except (InputError, OSError) as error:
            raise CameraError(f"The replayed video cannot be read: {error}") from error
        played_s = frame.time_s / self._speed
        if self._clock_at_zero_s is None:
            self._clock_at_zero_s = time.monotonic() - played_s
        time.sleep(max(self._clock_at_zero_s + played_s - time.monotonic(), 0))
        return frame

    def close(self) -> None:
        self._frames = None  # Dropping the generator closes its file.
