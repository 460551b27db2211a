"""A quick check of the stage, the camera, the models and the disk."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from analysis.engine.networks import model_version
from analysis.errors import InputError
from analysis.quality.rejections import MOST_LOST_SHARE, SLOWEST_RATE_HZ
from analysis.settings import AnalysisSettings, Frozen
from instrument.acquisition.filming import film
from instrument.devices.interfaces import CameraError, DeviceError, StageError, StoppedError
from instrument.errors import DiskError
from instrument.rig import Rig
from instrument.store.folder import check_room

_STAGE_DEADLINE_S = 14.0
_FILM_S = 2.0  # Enough frames, at the slowest rate, for a frozen picture to show.


class Check(Frozen):
    part: str
    passed: bool
    detail: str


def run_checks(rig: Rig, settings: AnalysisSettings, folder: Path) -> Iterator[Check]:
    """Every check runs, whichever fail. For the thread that owns the hardware."""
    checks: dict[str, Callable[[], str]] = {
        "stage": lambda: _stage(rig),
        "camera": lambda: _camera(rig),
        "models": lambda: model_version(settings),
        "disk": lambda: _disk(folder),
    }
    # Side by side, so that the deadlines of two dead devices do not add up.
    with ThreadPoolExecutor(len(checks), thread_name_prefix="selftest") as pool:
        outcomes = {part: pool.submit(check) for part, check in checks.items()}
        try:
            for part, outcome in outcomes.items():
                yield _check(part, outcome)
        except KeyboardInterrupt:
            rig.interrupt.set()
            raise


def _check(part: str, outcome: Future[str]) -> Check:
    try:
        return Check(part=part, passed=True, detail=outcome.result())
    except (DeviceError, DiskError, InputError) as error:
        return Check(part=part, passed=False, detail=str(error))


def _stage(rig: Rig) -> str:
    port, started_s = rig.stage_config.port, time.monotonic()
    try:
        with _interrupted_after(_STAGE_DEADLINE_S, rig.interrupt):
            rig.stage.open()
            rig.stage.home()
            rig.stage.position()
    except (StoppedError, StageError) as error:
        rig.stage.stop()
        if isinstance(error, StageError):
            raise
        raise StageError(
            f"The stage on {port} did not connect and home within {_STAGE_DEADLINE_S:g} s. "
            "If it was still moving, run the test again; if not, check its cable and switches."
        ) from error
    return f"homed in {time.monotonic() - started_s:.1f} s on {port}"


def _camera(rig: Rig) -> str:
    rig.camera.open()
    if rig.replay is not None:
        rig.replay.select_field(0)
    times_s = []
    try:
        for frame in film(rig.camera, _FILM_S):
            times_s.append(frame.time_s)
    except StoppedError as error:
        raise CameraError(f"The camera {rig.camera_name} was not checked in time.") from error
    steps_s = np.diff(times_s)
    rate_hz = len(steps_s) / (times_s[-1] or 1)
    # The shortest steps are the camera's true period, and the longer ones hide lost frames.
    if rate_hz < SLOWEST_RATE_HZ or len(steps_s) < (1 - MOST_LOST_SHARE) * np.sum(
        np.rint(steps_s / np.percentile(steps_s, 20))
    ):
        raise CameraError(
            f"The camera {rig.camera_name} is too slow or loses frames: {rate_hz:.1f} arrive in "
            "a second. Check its cable, camera.fps and camera.pixel_format."
        )
    height_px, width_px = frame.pixels.shape
    return f"{width_px} × {height_px} pixels at {rate_hz:.1f} frames a second"


def _disk(folder: Path) -> str:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    return f"{check_room(nearest) / 1000:.1f} GB free for {folder}"


@contextmanager
def _interrupted_after(deadline_s: float, interrupt: threading.Event) -> Iterator[None]:
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        interrupt.set()

    timer = threading.Timer(deadline_s, expire)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        if expired.is_set():
            interrupt.clear()
