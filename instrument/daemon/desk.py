"""Where exams are asked for and looked up. Safe from any thread."""

import logging
from contextlib import suppress

from analysis.errors import InputError
from instrument.config import Config
from instrument.daemon.hardware import HardwareThread, Job, fault_of
from instrument.devices.interfaces import StoppedError
from instrument.errors import DiskError, ExamError
from instrument.exams.models import Exam, ExamRequest, ExamState, ExamSummary, ResultVersion
from instrument.exams.reanalysis import reanalyse
from instrument.exams.run import ExamRun
from instrument.rig import Rig
from instrument.store.exams import add_exam, end_running_exam, get_exam, list_exams
from instrument.store.opened import Store
from instrument.store.results import list_results, newest_result

log = logging.getLogger(__name__)


class ExamDesk:
    def __init__(self, config: Config, rig: Rig, store: Store, hardware: HardwareThread) -> None:
        self._config = config
        self._rig = rig
        self._store = store
        self._hardware = hardware
        # An ending that a full disk would not take. It is served from here until Recover.
        self._unrecorded: tuple[int, ExamState, str] | None = None

    def start(self, request: ExamRequest) -> int:
        protocol = self._config.protocols.get(request.protocol)
        if protocol is None:
            raise InputError(f"protocol: Must be one of {', '.join(self._config.protocols)}")
        if self._rig.replay is not None:
            protocol = protocol.for_replay(self._rig.replay.field_count)
        preparation = request.preparation or self._config.preparation
        with self._hardware.reserved():
            with self._store.database.writing() as db:
                exam = add_exam(
                    db,
                    request.specimen_id,
                    self._rig.source,
                    request.protocol,
                    protocol,
                    preparation,
                )
            exam_id = exam.summary.id
            run = ExamRun(exam, self._config, self._store, self._hardware.report)
            job = Job(run.run, on_error=lambda error: self._end_early(exam_id, error))
            self._hardware.submit(job, "running", exam=run.progress)
        return exam_id

    def cancel(self, exam_id: int) -> None:
        self.get(exam_id)
        self._hardware.cancel_exam(exam_id)

    def reanalyse(self, exam_id: int) -> None:
        """On the hardware thread, so that it never competes with capture for the processor."""
        self._hardware.run_job(
            "analysing an exam again",
            lambda rig: reanalyse(self._store, exam_id, self._config.analysis, rig.interrupt),
            at_fault=True,
        )

    def get(self, exam_id: int) -> Exam:
        with self._store.database.reading() as db:
            record, newest = get_exam(db, exam_id), newest_result(db, exam_id)
        summary = self._as_it_stands(record.summary)
        if summary.state != "complete":
            newest = None
        return Exam(
            **dict(summary),
            preparation=record.preparation,
            result_version=newest.version if newest else None,
            result=newest.result if newest else None,
            video_kept=newest is not None
            and self._store.videos.has(exam_id, len(newest.result.fields)),
        )

    def history(
        self, limit: int, before: int | None = None, specimen_id: str | None = None
    ) -> list[ExamSummary]:
        with self._store.database.reading() as db:
            return [self._as_it_stands(exam) for exam in list_exams(db, limit, before, specimen_id)]

    def versions(self, exam_id: int) -> list[ResultVersion]:
        with self._store.database.reading() as db:
            get_exam(db, exam_id)
            return list_results(db, exam_id)

    def record_ending(self) -> None:
        """Write the last exam's ending, if the store does not have it yet."""
        if self._unrecorded is not None:
            with self._store.database.writing() as db:
                end_running_exam(db, *self._unrecorded[1:])
            self._unrecorded = None

    def _end_early(self, exam_id: int, error: Exception) -> None:
        state: ExamState = "failed"
        if isinstance(error, ExamError | InputError):
            message = str(error)
        elif not isinstance(error, StoppedError):
            message = fault_of(error).message
        elif self._hardware.status.state == "stopping":
            message = "The instrument was shut down during this exam. Run it again."
        else:
            state, message = "cancelled", "The exam was cancelled."
        self._unrecorded = (exam_id, state, message)
        log.info("Exam %d ended early: %s", exam_id, message)
        if isinstance(error, DiskError):
            self._store.videos.drop(exam_id)
        with suppress(OSError):
            self._store.videos.trim()
        self.record_ending()

    def _as_it_stands(self, exam: ExamSummary) -> ExamSummary:
        # Whoever sees an exam end may start the next, so it runs until the hardware is free.
        running = self._hardware.status.exam
        if running is not None and running.exam_id == exam.id:
            return exam.model_copy(update={"state": "running", "message": None, "ended_at": None})
        unrecorded = self._unrecorded
        if exam.state == "running" and unrecorded is not None and unrecorded[0] == exam.id:
            return exam.model_copy(update={"state": unrecorded[1], "message": unrecorded[2]})
        return exam
