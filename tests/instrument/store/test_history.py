from datetime import date, timedelta

import pytest
from sqlalchemy import delete, update

from instrument.exams.models import ExamRequest
from instrument.store import schema
from instrument.store.exams import add_exam
from instrument.store.history import ExamQuery, list_exams
from instrument.store.opened import open_store
from instrument.store.search import index_exam
from tests.instrument.store.test_store import PLAN

DAY = date(2026, 3, 10)
EXAMS = [
    {"specimen_id": "2026-00123", "patient_id": "Müller, Éric"},
    {"specimen_id": 'S-7 "a" OR b*', "order_number": "ΣΟΦΌΣ"},
    {"specimen_id": "50%_off", "patient_id": "2026"},
]


@pytest.fixture
def db(tmp_path):
    with open_store(tmp_path, "real", 0) as store, store.database.writing() as db:
        # The clock was set back before the last.
        for exam, day in zip(EXAMS, (11, 12, 10), strict=True):
            exam_id = add_exam(db, ExamRequest(**exam), "real", PLAN).summary.id
            started_at = f"2026-03-{day}T12:00:00.000+00:00"
            db.execute(update(schema.exams).filter_by(id=exam_id).values(started_at=started_at))
        yield db


def found(db, **asked):
    """Through pages of one."""
    ids, before = [], None
    while True:
        page = list_exams(db, ExamQuery(limit=1, before=before, **asked))
        ids += [exam.id for exam in page.exams]
        if (before := page.next_before) is None:
            return ids


def test_search_takes_any_part_of_an_identifier_as_plain_text(db):
    for sought, ids in {
        "": [3, 2, 1],
        "123": [1],
        "2026": [3, 1],
        "MULLER, e": [1],
        "er": [1],
        "7": [2],
        "s-": [2],
        "σοφος": [2],
        '"a" OR b*': [2],
        '"': [],
        "0%_": [3],
        "%": [],
        "off2026": [],
    }.items():
        assert found(db, search=sought) == ids, sought
    db.execute(delete(schema.exams).filter_by(id=3))
    assert db.exec_driver_sql("SELECT count(*) FROM exam_search").scalar() == 2


def test_days_include_both_ends_whatever_the_clock_did(db):
    assert found(db, since=DAY, until=DAY + timedelta(1)) == [1, 3]
    assert found(db, since=DAY + timedelta(1)) == [2, 1]
    assert found(db, until=DAY, search="2026") == [3]


@pytest.mark.parametrize(
    "asked",
    [
        {},
        {"search": "s-0"},
        {"search": "s"},
        {"search": "S-00007"},
        {"search": "absent"},
        {"specimen_id": "S-00007", "state": "failed"},
        {"state": "failed", "kind": "specimen"},
        {"state": "cancelled"},
        {"standing": "amending"},
        {"standing": "amending", "state": "failed"},
        {"search": "s-0", "state": "failed"},
        {"kind": "control"},
        {"since": DAY, "state": "failed"},
        {"since": DAY, "before": 90},
        {"until": DAY - timedelta(1)},
    ],
    ids=str,
)
def test_a_page_takes_no_more_steps_in_a_long_history(tmp_path, asked):
    def steps():
        counted = []
        sqlite.set_progress_handler(lambda: counted.append(1), 1)
        list_exams(db, ExamQuery(limit=20, **asked))
        sqlite.set_progress_handler(None, 1)
        return len(counted)

    with open_store(tmp_path, "real", 0) as store, store.database.writing() as db:
        sqlite = db.connection.driver_connection
        add_many(db, 1, 100)
        short = steps()
        add_many(db, 101, 3000)
        assert steps() < 2 * short + 500


def add_many(db, first, last):
    numbers = "WITH RECURSIVE n(i) AS (SELECT ? UNION ALL SELECT i + 1 FROM n WHERE i < ?) "
    db.exec_driver_sql(
        numbers + "INSERT INTO exams (specimen_id, state, source, protocol, started_at, "
        "protocol_json, preparation_json, conditions_json) SELECT printf('S-%05d', i), 'failed', "
        "'real', 'standard', strftime('%Y-%m-%dT%H:%M:%f+00:00', '2026-03-11', i || ' hours'), "
        "'{}', '{}', '{}' FROM n",
        (first, last),
    )
    for number in range(first, last + 1):
        index_exam(db, number, [f"S-{number:05}"])
