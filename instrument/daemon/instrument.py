"""The parts of a running instrument, and the order in which they start and stop."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from analysis.engine.networks import model_version
from analysis.results import Source
from instrument.config import Config
from instrument.daemon.desk import ExamDesk
from instrument.daemon.hardware import HardwareThread, Job
from instrument.daemon.status import Status
from instrument.rig import DeviceChoice, Rig, open_rig
from instrument.store.folder import check_room
from instrument.store.opened import Store, open_store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Instrument:
    config: Config
    rig: Rig
    store: Store
    hardware: HardwareThread
    exams: ExamDesk

    def recover(self) -> None:
        """Start connecting and homing afresh. The status says how it went."""
        self.hardware.submit(self.connecting(), "starting", "recovering", at_fault=True)

    def connecting(self) -> Job[None]:
        def connect(rig: Rig) -> None:
            self.store.videos.trim()
            self.exams.record_ending()
            check_room(self.store.folder)
            rig.stage.open()
            rig.camera.open()
            rig.stage.home()

        return Job(connect, clears_fault=True)


def data_folder(config: Config, source: Source, chosen: Path | None = None) -> Path:
    name = "motiscope" if source == "real" else f"motiscope-{source}"
    return chosen or config.storage.data_dir or user_data_path(name)


@contextmanager
def open_instrument(config: Config, choice: DeviceChoice, folder: Path) -> Iterator[Instrument]:
    """Yields while the devices are still connecting. One that fails gives a fault, not an error."""
    model_version(config.analysis)
    with (
        open_rig(config, choice) as rig,
        open_store(folder, rig.source, config.storage.video_quota_mb) as store,
    ):
        hardware = HardwareThread(rig)
        hardware.board.watchers.append(_StateLog())
        desk = ExamDesk(config, rig, store, hardware)
        instrument = Instrument(config, rig, store, hardware, desk)
        with hardware.running(instrument.connecting()):
            yield instrument


class _StateLog:
    def __init__(self) -> None:
        self._last = ""

    def __call__(self, status: Status) -> None:
        exam = f" exam {status.exam.exam_id}" if status.exam else ""
        # Short jobs may come many times a second.
        if status.state != "busy" and status.state + exam != self._last:
            self._last = status.state + exam
            log.info("State: %s", self._last)
