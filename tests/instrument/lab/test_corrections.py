"""What other systems and the audit trail get once more is known of a specimen."""

from sqlalchemy import update

from instrument.exams.approved import get_approved
from instrument.store import schema
from tests.instrument.bench import flag_codes, until
from tests.instrument.lab.conftest import about

PATH = "/exams/1/identifiers"


def make_second_preparation(database, exam_id):
    with database.writing() as db:
        db.execute(update(schema.exams).filter_by(id=exam_id).values(first_preparation_id=1))


def test_a_mistyped_id_is_mended_in_every_preparation(bench, records):
    database = bench.log_in().instrument.store.database
    for _ in range(3):
        records.add(database, approved=False, patient_id="Doe-17", order_number="O-1")
    make_second_preparation(database, 2)
    asked = {"patient_id": "Doe-71", "order_number": None, "reason": "Not DOE-17 but Doe-71"}
    assert "operator" in bench.refusal("PATCH", PATH, 422, **asked)
    before = bench.get("/exams/1")
    for _ in range(2):
        exam = bench.send("PATCH", PATH, operator="Bo", **asked)
    assert (exam["specimen_id"], exam["patient_id"], exam["order_number"]) == (
        "S-1",
        "Doe-71",
        None,
    )
    assert (exam["result_version"], exam["result"]) == (2, before["result"])
    for sought, found in (("doe-71", [2, 1]), ("doe-17", [3])):
        assert [one["id"] for one in bench.get("/exams", search=sought)["exams"]] == found
    bench.refusal("POST", "/exams/1/approve", 409, version=1, operator="Bo", reason="Stale")
    bench.send("POST", "/exams/1/approve", version=2, operator="Bo", reason="Doe-71 is right")
    trail = bench.get("/service/audit")["entries"]
    assert "doe" not in str(trail).lower()
    assert [one["details"].get("changed") for one in trail[1:3]] == [
        ["order_number", "patient_id"]
    ] * 2


def test_after_approval_it_is_an_amendment_that_the_laboratory_system_gets(
    make_bench, records, receiver
):
    receiver.start()
    bench = make_bench(lis=receiver.table)
    records.add(bench.instrument.store.database, patient_id="P-17")
    until(lambda: receiver.messages)
    asked = {"operator": "Bo", "patient_id": "P-71"}
    assert bench.send("PATCH", PATH, 409, **asked)["error"]["code"] == "reason_needed"
    assert bench.get("/exams/1")["patient_id"] == "P-17"
    exam = bench.send("PATCH", PATH, reason="Mistyped", **asked)
    assert exam["standing"] == "amending" and "identifiers_corrected" in flag_codes(exam)
    bench.send("POST", "/exams/1/approve", version=2, operator="Bo", reason="Checked")
    until(lambda: len(receiver.messages) == 2)
    sent = [(message["PID.F3"], message["OBR.F25"]) for message in receiver.messages]
    assert sent == [("P-17", "F"), ("P-71", "C")]
    assert "Withdraw the earlier report" in str(receiver.messages[1])


def test_an_approved_result_says_that_another_preparation_disagrees(bench, records):
    database = bench.instrument.store.database
    for _ in range(2):
        records.add(database)
    make_second_preparation(database, 2)

    def flagged():
        with database.reading() as db:
            return "preparations_disagree" in {f.code for f in get_approved(db, 1).result.flags}

    assert not flagged()
    records.revise(database, 2, concentration_m_per_ml=about(5), sperm_assessed=40)
    assert flagged()
