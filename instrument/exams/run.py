"""The work of each phase of one exam. It runs on the hardware thread."""

from collections.abc import Callable, Iterator

from analysis.frame import Frame
from analysis.measurements import AnalysedField, RejectionCode
from instrument.acquisition.exposure import Lighting, expose
from instrument.acquisition.filming import film
from instrument.acquisition.layout import Place
from instrument.acquisition.pipeline import FieldPipeline
from instrument.acquisition.survey import Survey
from instrument.config import Config
from instrument.devices.interfaces import Position, StoppedError
from instrument.errors import ExamError
from instrument.exams.analysing import analyse_field
from instrument.exams.completion import complete_exam
from instrument.exams.models import Capture, FocusState
from instrument.exams.phases import TRANSITIONS, Event, Phase, Progress
from instrument.exams.verdict import NO_FOCUS, ExamField, Tally, tally
from instrument.rig import Rig
from instrument.store.exams import ExamRecord
from instrument.store.fields import add_field, add_measurement
from instrument.store.folder import check_room
from instrument.store.opened import Store

_BADLY_LIT: tuple[RejectionCode, ...] = ("too_dark", "saturated")


class ExamRun:
    _survey: Survey

    def __init__(
        self, exam: ExamRecord, config: Config, store: Store, report: Callable[[Progress], None]
    ) -> None:
        self._id, self._exam, self._protocol = exam.summary.id, exam, exam.protocol
        self._config = config
        self._store = store
        self._report = report
        self._fields: list[ExamField] = []
        self._tally = Tally()
        self._lighting = Lighting()
        self._well_lit = False
        self._focus: FocusState = "fixed"
        self._pipeline: FieldPipeline[AnalysedField] | None = None
        self._capture: Capture | None = None
        self.progress = Progress(
            exam_id=self._id, fields_expected=self._tally.fields_expected(exam.protocol)
        )

    def run(self, rig: Rig) -> None:
        work = {
            Phase.PREPARING: self._prepare,
            Phase.MOVING: self._move,
            Phase.CHECKING: self._check,
            Phase.WAITING: self._wait,
            Phase.EXPOSING: self._expose,
            Phase.FOCUSING: self._find_focus,
            Phase.FILMING: self._film,
            Phase.CONCLUDING: self._conclude,
        }
        phase: Phase | None = Phase.PREPARING
        try:
            while phase is not None:
                self._update(phase=phase)
                if rig.interrupt.is_set():
                    raise StoppedError
                phase = TRANSITIONS[phase][work[phase](rig)]
        finally:
            if self._pipeline is not None:
                self._pipeline.abandon()

    def _prepare(self, rig: Rig) -> Event:
        self._store.videos.drop(self._id)  # A restored backup hands out old ids again.
        self._store.videos.trim()
        check_room(self._store.folder)
        rig.stage.position()
        self._survey = Survey(rig, self._protocol)
        return Event.DONE

    def _move(self, _rig: Rig) -> Event:
        if self._survey.has_places:
            self._survey.move_on()
        return Event.DONE

    def _check(self, _rig: Rig) -> Event:
        rejected_for = self._collect_field()
        out_of_places = self._survey.here is None and not self._survey.has_places
        if out_of_places or not self._tally.wants_more(self._protocol):
            return Event.ENOUGH
        if rejected_for in _BADLY_LIT:
            self._well_lit = False
        if rejected_for == "flow_too_fast" and self._protocol.flow_wait_s:
            return Event.FLOWING
        return Event.MOVE_ON if self._survey.here is None else Event.DONE

    def _wait(self, rig: Rig) -> Event:
        # By the camera's clock, which keeps the live view moving and the camera watched.
        for _ in film(rig.camera, self._protocol.flow_wait_s):
            pass
        return Event.DONE

    def _expose(self, rig: Rig) -> Event:
        if not self._well_lit and rig.replay is None:
            self._lighting = expose(rig.stage, rig.camera, self._lighting)
            self._well_lit = True
        return Event.DONE

    def _find_focus(self, rig: Rig) -> Event:
        if not self._protocol.autofocus:
            return Event.DONE
        survey, here = self._survey, self._here()
        first = not survey.knows_focus
        self._focus = "found" if survey.focus(here) else "not_found"
        if survey.knows_focus:
            if first:  # Heads that were a blur may now be too bright.
                self._lighting = expose(rig.stage, rig.camera, self._lighting)
            return Event.DONE
        survey.passed_over.append(Place(here.x_um, here.y_um))
        if len(survey.passed_over) >= self._protocol.focus_attempts or not survey.has_places:
            raise ExamError(NO_FOCUS.message)
        return Event.MOVE_ON

    def _film(self, rig: Rig) -> Event:
        here, number = self._here(), len(self._fields)
        if rig.replay is not None:
            rig.replay.select_field(number)

        def analyse(frames: Iterator[Frame]) -> AnalysedField:
            kept = self._store.videos.keeping(self._id, number, frames)
            return analyse_field(kept, rig.um_per_px, self._config.analysis, rig.live)

        pipeline = self._pipeline = FieldPipeline(analyse, self._config.acquisition.queue_frames)
        for frame in film(rig.camera, self._protocol.field_s):
            if not pipeline.offer(frame, wait=rig.camera.waits_for_reader):
                self._update(frames_dropped=self.progress.frames_dropped + 1)
        # The frames count only if the controller held the stage and the lamp all along.
        rig.stage.position()
        pipeline.end()
        self._survey.here = None
        self._capture = Capture(
            x_um=here.x_um,
            y_um=here.y_um,
            z_um=here.z_um,
            focus=self._focus,
            exposure_s=self._lighting.exposure_s,
            lamp=self._lighting.lamp,
            frames_dropped=pipeline.frames_dropped,
        )
        more = self._tally.wants_more(self._protocol, assuming_more_fields=1)
        return Event.MOVE_ON if more else Event.DONE

    def _conclude(self, rig: Rig) -> Event:
        complete_exam(self._store, self._exam, self._fields, self._config)
        rig.stage.set_lamp(0)
        self._store.videos.trim()
        return Event.DONE

    def _collect_field(self) -> RejectionCode | None:
        """Wait for the field under analysis, if there is one, and store it."""
        if self._pipeline is None or self._capture is None:
            return None
        analysed, capture, number = self._pipeline.outcome(), self._capture, len(self._fields)
        self._pipeline = self._capture = None
        with self._store.database.writing() as db:
            add_field(db, self._id, number, capture)
            add_measurement(db, self._id, number, 1, analysed)
        self._fields.append(ExamField(capture, analysed.measurement))
        self._tally = tally(self._fields, self._config.analysis)
        self._update(
            fields_accepted=self._tally.accepted,
            fields_rejected=self._tally.rejected,
            fields_expected=self._tally.fields_expected(self._protocol),
            sperm_assessed=round(self._tally.sperm),
        )
        rejection = analysed.measurement.rejection
        return None if rejection is None else rejection.code

    def _here(self) -> Position:
        assert self._survey.here is not None, "the table moves before it focuses or films"
        return self._survey.here

    def _update(self, **changes: object) -> None:
        self.progress = self.progress.model_copy(update=changes)
        self._report(self.progress)
