"""The instrument as a `status` token sees it. Nothing here may tell of a specimen."""

import hashlib
import shutil
import time
from importlib.metadata import version
from typing import Literal, NamedTuple

from analysis.results import Source
from analysis.settings import Frozen
from instrument.calibration.versions import CalibrationStatus
from instrument.daemon.clock import ClockStatus
from instrument.daemon.instrument import Instrument
from instrument.daemon.status import Fault, State, Status
from instrument.exams.phases import Phase
from instrument.lis.courier import LisStatus
from instrument.qc.models import QcStatus
from instrument.store.folder import MB

_FRESH_S = 1.0
_DISK_STEP_MB = 10

Health = Literal["ok", "fault", "unknown"]


class ExamProgress(Frozen):
    """The counts of sperm and of fields are left out: they give the concentration away."""

    phase: Phase
    percent: int


class Disk(Frozen):
    free_mb: int
    """Rounded down to 10."""
    total_mb: int


class Versions(Frozen):
    software: str
    model: str


class Overview(Frozen):
    name: str
    state: State
    source: Source
    activity: str | None
    exam: ExamProgress | None
    fault: Fault | None
    devices: dict[Literal["stage", "camera"], Health]
    """As last seen: the stage is asked each second, and the camera whenever it is used."""
    calibration: CalibrationStatus
    qc: QcStatus
    clock: ClockStatus
    lis: LisStatus
    disk: Disk
    versions: Versions


class Snapshot(NamedTuple):
    overview: Overview
    body: bytes
    etag: str


class Snapshots:
    """However many poll, the overview is made once a second and when the hardware moves on."""

    def __init__(self, instrument: Instrument) -> None:
        self._instrument = instrument
        model = instrument.settings.setup().model_version
        self._versions = Versions(software=version("motiscope"), model=model)
        self._take()

    def current(self) -> Snapshot:
        if self._seen is not self._instrument.hardware.status or time.monotonic() > self._stale_s:
            self._take()
        return self._snapshot

    def _take(self) -> None:
        self._seen, self._stale_s = self._instrument.hardware.status, time.monotonic() + _FRESH_S
        status, progress = self._instrument.status(), None
        if (exam := status.exam) is not None:
            done = exam.fields_accepted / max(exam.fields_expected, 1)
            progress = ExamProgress(phase=exam.phase, percent=min(round(100 * done), 100))
        overview = Overview(
            name=self._instrument.config.server.name,
            state=status.state,
            source=status.source,
            activity=status.activity,
            exam=progress,
            fault=status.fault,
            devices={"stage": _health(status, "stage"), "camera": _health(status, "camera")},
            calibration=status.calibration,
            qc=status.qc,
            clock=status.clock,
            lis=status.lis,
            disk=self._disk(),
            versions=self._versions,
        )
        body = overview.model_dump_json().encode()
        self._snapshot = Snapshot(overview, body, f'"{hashlib.sha256(body).hexdigest()[:20]}"')

    def _disk(self) -> Disk:
        try:
            total, _, free = shutil.disk_usage(self._instrument.store.folder)
        except OSError:  # A disk that has gone has no room, and the status must still answer.
            total = free = 0
        return Disk(free_mb=free // (_DISK_STEP_MB * MB) * _DISK_STEP_MB, total_mb=total // MB)


def _health(status: Status, device: str) -> Health:
    if status.fault is not None:
        return "fault" if status.fault.part == device else "unknown"
    return "unknown" if status.state in ("starting", "stopping") else "ok"
