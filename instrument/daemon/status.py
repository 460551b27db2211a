"""The instrument's state, as an immutable snapshot that is read without waiting."""

from collections.abc import Callable
from typing import Literal

from analysis.results import Source
from analysis.settings import Frozen
from instrument.calibration.versions import CalibrationStatus
from instrument.daemon.clock import ClockStatus
from instrument.exams.phases import Progress
from instrument.lis.courier import LisStatus
from instrument.qc.models import QcStatus

State = Literal["starting", "idle", "running", "busy", "fault", "stopping"]


class Fault(Frozen):
    part: Literal["stage", "camera", "disk", "software"]
    message: str
    """What happened and what to do."""


class Status(Frozen):
    """It holds nothing that identifies a specimen."""

    state: State
    source: Source
    activity: str | None = None
    """What a starting or busy instrument is doing."""
    exam: Progress | None = None
    fault: Fault | None = None


class InstrumentStatus(Status):
    """The hardware's state, with what decides whether its results can be trusted."""

    calibration: CalibrationStatus
    qc: QcStatus
    clock: ClockStatus
    lis: LisStatus


class StatusBoard:
    """Written by `HardwareThread` alone."""

    def __init__(self, status: Status) -> None:
        self.current = status
        self.watchers: list[Callable[[Status], None]] = []
        """Each is called with every new status, on the thread that made it, so must be quick."""

    def publish(self, status: Status) -> None:
        self.current = status
        for watcher in tuple(self.watchers):
            watcher(status)
