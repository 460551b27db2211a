import sys
from contextlib import closing

import pytest

from analysis.results import Estimate, Motility, SpecimenResult
from instrument.cli.main import main
from instrument.exams.approval import ApprovalRequest, approve
from instrument.exams.models import ExamRequest
from instrument.store.exams import add_exam, end_running_exam, get_exam
from instrument.store.results import add_result
from tests.instrument.bench import open_bench
from tests.instrument.lab.peers import Receiver, make_certificate
from tests.instrument.store.test_store import PLAN


def about(value):
    return Estimate(value=value, low=value - 2, high=value + 3)


@pytest.fixture(scope="session")
def result(tmp_path_factory):
    """A simulated exam's, with figures that the analysis cannot change."""
    with open_bench(tmp_path_factory.mktemp("result")) as bench:
        measured = SpecimenResult(**bench.examine(preparation={"volume_ml": 2.5})["result"])
    grades = {"rapid": 21, "slow": 14, "non_progressive": 9, "immotile": 56}
    shares = grades | {"progressive": 35, "total": 44}
    figures = {
        "concentration_m_per_ml": about(48.26),
        "total_count_m": about(120.65),
        "motility_percent": Motility(**{name: about(share) for name, share in shares.items()}),
        "sperm_assessed": 412,
    }
    return measured.model_copy(update=figures)


class Records:
    """Stores exams without filming them."""

    def __init__(self, result):
        self._result = result

    def add(self, database, source="real", *, approved=True, **request):
        with database.writing() as db:
            asked = ExamRequest(**{"specimen_id": "S-1"} | request)
            exam_id = add_exam(db, asked, source, PLAN).summary.id
            end_running_exam(db, "complete", None)
        self.revise(database, exam_id, approved=approved)
        return exam_id

    def revise(self, database, exam_id, *, approved=True, **figures):
        with database.writing() as db:
            exam = get_exam(db, exam_id).summary
            made = self._result.provenance.model_copy(update={"source": exam.source})
            result = self._result.model_copy(update={"provenance": made, **figures})
            version = add_result(db, exam, result, PLAN.conditions, "exam", 1)
            if approved:
                asked = ApprovalRequest(version=version, operator="Zoë | Ng", reason="Checked")
                approve(db, exam_id, asked)


@pytest.fixture(scope="session")
def records(result):
    return Records(result)


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("certificate"))


@pytest.fixture
def receiver():
    with closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def motiscope(monkeypatch, capsys):
    """Runs a command in this process. Gives its exit code and all that it printed."""
    monkeypatch.setattr("os.nice", lambda _: 0)
    monkeypatch.setattr("os.umask", lambda _: 0o022)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["motiscope", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, "".join(capsys.readouterr())

    return run
