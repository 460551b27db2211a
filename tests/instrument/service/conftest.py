import pytest

from analysis.settings import Preparation
from instrument.exams.completion import complete_exam
from instrument.exams.models import Conditions, ExamRequest
from instrument.exams.verdict import ExamField
from instrument.store.exams import ExamPlan, add_exam
from instrument.store.fields import get_fields


@pytest.fixture
def engineer(bench):
    return bench.log_in()


@pytest.fixture
def store_exam(engineer):
    """Stores an exam whose plain count is chosen, from copies of a track of a real one (exam 1)."""
    instrument = engineer.instrument
    engineer.examine(specimen_id="pattern")
    with instrument.store.database.reading() as db:
        pattern = get_fields(db, 1, analysis=1)[0]
    track = pattern.measurement.tracks[0].model_copy(
        update={"presence": 1.0, "sperm_probability": 1}
    )

    def store(specimen_id, count_m_per_ml, foreground_share=0.01, dilution=1):
        one_nl = {"area_um2": 50_000, "foreground_share": foreground_share}
        measured = pattern.measurement.model_copy(
            update={"tracks": (track,) * count_m_per_ml, **one_nl}
        )
        plan = ExamPlan(
            instrument.config.protocols["standard"],
            Preparation(dilution=dilution),
            Conditions(setup=instrument.settings.setup()),
        )
        with instrument.store.database.writing() as db:
            exam = add_exam(db, ExamRequest(specimen_id=specimen_id), "simulated", plan)
        fields = [ExamField(pattern.capture, measured)] * 2
        complete_exam(instrument.store, exam, fields, instrument.config)
        return exam.summary.id

    return store
