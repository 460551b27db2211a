"""What the camera sees now, left where any thread can read it without making capture wait."""

import threading
from dataclasses import dataclass

from analysis.frame import Frame
from analysis.measurements import Paths
from instrument.devices.interfaces import Camera, StoppedError


@dataclass
class LiveView:
    """Each value is replaced whole and never changed, so reading needs no lock."""

    frame: Frame | None = None
    paths: Paths | None = None
    """The last second of the field being filmed, and None between fields."""


class WatchedCamera:
    """A camera whose every frame reaches the live view, and whose reader can be interrupted."""

    def __init__(self, camera: Camera, live: LiveView, interrupt: threading.Event) -> None:
        self._camera = camera
        self._live = live
        self._interrupt = interrupt

    @property
    def waits_for_reader(self) -> bool:
        return self._camera.waits_for_reader

    @property
    def exposure_range_s(self) -> tuple[float, float] | None:
        return self._camera.exposure_range_s

    def open(self) -> None:
        self._camera.open()

    def set_exposure(self, exposure_s: float) -> None:
        self._camera.set_exposure(exposure_s)

    def discard_pending(self) -> None:
        self._camera.discard_pending()

    def read(self) -> Frame:
        if self._interrupt.is_set():
            raise StoppedError
        frame = self._live.frame = self._camera.read()
        return frame

    def close(self) -> None:
        self._camera.close()
