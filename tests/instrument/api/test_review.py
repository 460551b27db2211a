from datetime import UTC, datetime, timedelta

import pytest

from tests.instrument.bench import flag_codes


def test_details_are_kept_and_flagged_and_stay_out_of_the_audit_trail(bench):
    details = {"patient_id": "P-Doe", "order_number": "O-Doe", "operator": "Ana"}
    collected = datetime.now(UTC) - timedelta(minutes=90)
    exam = bench.examine(
        specimen_id="S-Doe", temperature_c=22, collected_at=collected.isoformat(), **details
    )
    assert details.items() <= exam.items()
    assert datetime.fromisoformat(exam["collected_at"]) == collected
    assert {"old_specimen", "not_at_37_c"} <= flag_codes(exam)
    fresh = bench.examine(temperature_c=37.2, collected_at=datetime.now().isoformat())
    assert not {"old_specimen", "not_at_37_c"} & flag_codes(fresh)
    tomorrow = (collected + timedelta(days=1)).isoformat()
    assert "future" in bench.refusal("POST", "/exams", 422, specimen_id="A", collected_at=tomorrow)
    bench.send("POST", "/exams/1/approve", version=1, operator="Ana", reason="Research")
    assert "Doe" not in str(bench.log_in().get("/service/audit"))


def test_stating_a_volume_keeps_the_usual_chamber(make_bench):
    bench = make_bench(preparation={"chamber": "makler"})
    assert bench.examine(preparation={"volume_ml": 2})["preparation"]["depth_um"] == 10
    assert bench.examine(preparation={"depth_um": 12})["preparation"]["chamber"] == "custom"


def test_the_figures_follow_a_review(bench):
    before = bench.examine()["result"]
    sperm = next(t for t in bench.get("/exams/1/fields/1/tracks") if t["sperm"] and t["presence"])
    mark = {"field": 1, "track": sperm["track"], "sperm": False}
    exam = bench.send(
        "POST", "/exams/1/review", version=1, corrections={"excluded_fields": [0], "tracks": [mark]}
    )
    left_out, kept = exam["result"]["fields"]
    assert (exam["result_version"], left_out["excluded"], left_out["accepted"]) == (2, True, False)
    in_view = before["fields"][1]["sperm_in_view"] - sperm["presence"]
    assert exam["headline"]["concentration_m_per_ml"]["value"] == pytest.approx(
        in_view / (before["volume_seen_nl"] / 2), rel=0.01
    )
    assert kept["sperm_in_view"] == pytest.approx(in_view, abs=0.011)
    assert {"reviewed", "few_fields"} <= flag_codes(exam)
    marked = sperm | {"sperm": False, "marked": True, "grade": None}
    assert marked in bench.get("/exams/1/fields/1/tracks")

    for status, named, version, corrections in (
        (409, "newest version of exam 1 is 2", 1, {}),
        (409, "Keep at least one", 2, {"excluded_fields": [0, 1]}),
        (422, "no field -1", 2, {"excluded_fields": [-1]}),
        (422, "no track 9999", 2, {"tracks": [mark | {"track": 9999}]}),
    ):
        asked = {"version": version, "corrections": corrections}
        assert named in bench.refusal("POST", "/exams/1/review", status, **asked)
    assert bench.send("POST", "/exams/1/review", version=2, corrections={})["result"] == before


def test_approval_and_amendment(bench):
    def refused(path, **body):
        return bench.send("POST", f"/exams/1/{path}", 409, **body)["error"]["code"]

    exam = bench.examine()
    assert (exam["standing"], exam["reason_needed_for"]) == ("preliminary", ["uncalibrated"])
    bench.refusal("POST", "/exams/1/approve", 422, version=1, operator=" ", reason="Study")
    assert refused("approve", version=1, operator="Ana") == "reason_needed"
    approved = bench.send("POST", "/exams/1/approve", version=1, operator="Ana", reason="Study")
    assert (approved["standing"], approved["result"]) == ("approved", exam["result"])
    assert refused("approve", version=1, operator="Bo", reason="Again") == "conflict"

    change = {"version": 1, "corrections": {"excluded_fields": [1]}, "operator": "Bo"}
    assert refused("review", **change) == refused("reanalyse") == "reason_needed"
    amending = bench.send("POST", "/exams/1/review", **change, reason="A bubble")
    assert (amending["standing"], amending["approval"]) == ("amending", None)
    assert refused("approve", version=1, operator="Bo", reason="Stale") == "conflict"
    amended = bench.send("POST", "/exams/1/approve", version=2, operator="Bo", reason="Checked")
    assert (amended["standing"], amended["approval"]["amends"]) == ("amended", 1)

    newest, first = bench.get("/exams/1/results")
    assert (first["result"], first["approval"]) == (exam["result"], approved["approval"])
    assert newest["change"] == {"operator": "Bo", "reason": "A bubble"}
    trail = bench.log_in().get("/service/audit")["entries"][1:]
    assert [(one["who"], one["action"], one["details"]["reason"]) for one in trail] == [
        ("Bo", "result.approve", "Checked"),
        ("Bo", "result.amend", "A bubble"),
        ("Ana", "result.approve", "Study"),
    ]


def test_a_sound_result_is_approved_without_a_reason(bench):
    bench.log_in().send("POST", "/service/calibrations/typed", 201, alpha=1, beta=0, reason="x")
    bench.send("POST", "/service/calibrations/1/activate")
    bench.examine()
    assert bench.send("POST", "/exams/1/approve", version=1, operator="Ana")["approval"]["version"]


def test_a_second_preparation_is_compared_with_the_first(bench):
    def again(exam_id, **asked):
        path = f"/exams/{exam_id}/second-preparation"
        return bench.ended(bench.send("POST", path, 202, **asked)["id"])

    first = bench.examine(specimen_id="S", patient_id="P", preparation={"volume_ml": 3})
    assert first["comparison"] is None
    second = again(1, preparation={"dilution": 20})
    assert (second["patient_id"], second["preparation"]["volume_ml"]) == ("P", 3)
    assert second["comparison"]["agree"] is False
    assert bench.get("/exams/1")["comparison"] == second["comparison"]
    third = again(2, preparation={"dilution": 1})["comparison"]
    assert (third["first_id"], third["second_id"], third["checks"][0]["agree"]) == (1, 3, True)
