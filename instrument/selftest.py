"""A quick check of the stage, the camera, the models and the disk."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from analysis.engine.networks import model_version
from analysis.errors import InputError
from analysis.settings import AnalysisSettings, Frozen
from instrument.acquisition.filming import film
from instrument.devices.interfaces import DeviceError, StageError, StoppedError
from instrument.errors import DiskError
from instrument.rig import Rig
from instrument.store.folder import check_room

_STAGE_DEADLINE_S = 12.0
_FILM_S = 0.5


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
    for part, check in checks.items():
        try:
            yield Check(part=part, passed=True, detail=check())
        except (DeviceError, DiskError, InputError) as error:
            yield Check(part=part, passed=False, detail=str(error))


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
    *_, last = film(rig.camera, _FILM_S)
    height_px, width_px = last.pixels.shape
    return f"{width_px} × {height_px} pixels at {last.number / last.time_s:.1f} frames a second"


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
