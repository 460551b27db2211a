import logging

import pytest

from instrument.exams.phases import Phase


def test_a_complete_exam(examined):
    exam = examined.get("/exams/1")
    result = exam["result"]
    assert (exam["specimen_id"], exam["result_version"], exam["video_kept"]) == ("first", 1, True)
    assert [field["frames"] for field in result["fields"]] == [18, 18]
    assert result["fields"][0]["frame_rate_hz"] == pytest.approx(15)
    concentration = result["concentration_m_per_ml"]
    assert 0 < concentration["low"] < concentration["value"] < concentration["high"]
    assert {"simulated", "uncalibrated"} <= {flag["code"] for flag in result["flags"]}
    assert "tracks" not in result["fields"][0]
    assert not examined.devices.lamp_on


def test_a_second_start_is_refused_and_cancel_ends_the_first(make_bench, caplog):
    caplog.set_level(logging.DEBUG, "instrument")
    bench = make_bench(protocols={"endless": {"min_fields": 300, "max_fields": 300}})
    exam_id = bench.start(specimen_id="Doe-1984", protocol="endless")
    status = bench.get("/status")
    assert (status["state"], status["exam"]["fields_expected"]) == ("running", 300)
    assert bench.get(f"/exams/{exam_id}")["state"] == "running"
    assert bench.client.post("/exams", json={"specimen_id": "B"}).status_code == 409
    assert bench.client.post(f"/exams/{exam_id}/cancel").status_code == 202
    assert bench.ended(exam_id)["state"] == "cancelled"
    assert "Doe" not in caplog.text + str(status)


def test_the_preparation_reaches_the_result(bench):
    preparation = {"chamber": "makler", "dilution": 5, "volume_ml": 2}
    result = bench.examine(preparation=preparation)["result"]
    assert result["provenance"]["preparation"] == {**preparation, "depth_um": 10}
    concentration = result["concentration_m_per_ml"]["value"]
    assert concentration == pytest.approx(5 * result["predictors"]["count"], rel=1e-3)
    assert result["total_count_m"]["value"] == pytest.approx(2 * concentration, rel=1e-3)


def test_history_pages_from_the_newest(bench):
    names = ["a", "<b>'; DROP TABLE exams;--", "Ωμέγα"]
    for name in names:
        bench.at_phase(Phase.PREPARING, lambda: bench.cause("cancel"))
        bench.examine(specimen_id=f" {name}\r\n")
    first = bench.get("/exams", limit=2)
    rest = bench.get("/exams", limit=2, before=first["next_before"])
    assert [exam["specimen_id"] for exam in first["exams"] + rest["exams"]] == names[::-1]
    assert rest["next_before"] is None
    assert [exam["id"] for exam in bench.get("/exams", specimen_id=names[1])["exams"]] == [2]
    assert bench.client.post("/exams/1/reanalyse").status_code == 409


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "specimen_id"),
        ({"specimen_id": "  "}, "specimen_id"),
        ({"specimen_id": "x" * 65}, "specimen_id"),
        ({"specimen_id": "a\x00b"}, "control characters"),
        ({"specimen_id": "a", "protocol": "quick"}, "standard, low-count"),
        ({"specimen_id": "a", "collected_at": "2026-03-10"}, "the day and the time"),
        ({"specimen_id": "a", "dilution": 2}, "dilution: Unknown key"),
        ({"specimen_id": "a", "preparation": {"dilution": 0.5}}, "preparation.dilution"),
        ({"specimen_id": "a", "preparation": {"chamber": "leja", "depth_um": 9}}, "20 µm deep"),
    ],
)
def test_a_bad_request_names_its_key(examined, body, named):
    response = examined.client.post("/exams", json=body)
    assert response.status_code == 422
    assert named in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("method", "path", "options", "status", "code"),
    [
        ("GET", "/exams/99", {}, 404, "not_found"),
        ("GET", f"/exams/{10**30}", {}, 422, "invalid"),
        ("GET", "/nothing", {}, 404, "not_found"),
        ("DELETE", "/status", {}, 405, "method_not_allowed"),
        ("POST", "/exams/99/cancel", {}, 404, "not_found"),
        ("POST", "/exams/1/cancel", {}, 409, "conflict"),
        ("POST", "/exams", {"content": b"{"}, 422, "invalid"),
        ("POST", "/exams", {"content": bytes(1_000_001)}, 413, "too_large"),
        ("POST", "/exams", {"content": iter([b"{}"])}, 411, "length_required"),
        ("GET", "/exams/1", {"headers": {"Host": "127.0.0.1.example"}}, 403, "foreign_host"),
        ("POST", "/recover", {"headers": {"Origin": "http://a.example"}}, 403, "foreign_origin"),
        ("POST", "/recover", {"headers": {"Origin": "http://127.0.0.1:81"}}, 403, "foreign_origin"),
        ("POST", "/recover", {"headers": {"Origin": "null"}}, 403, "foreign_origin"),
    ],
)
def test_every_error_has_one_shape(examined, method, path, options, status, code):
    response = examined.client.request(method, path, **options)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
    assert response.json()["error"]["message"]


def test_the_api_describes_itself(examined):
    assert "/api/v1/exams/{exam_id}" in examined.get("/openapi.json")["paths"]
    assert examined.get("/protocols")["low-count"]["max_fields"] == 60


def test_a_body_sent_as_a_form_is_told_the_content_type(examined):
    response = examined.client.post("/exams", data={"specimen_id": "a"})
    assert "Content-Type" in response.json()["error"]["message"]
