"""From measured fields to the figures that a lab signs."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.api import Calibration, Preparation, compare, summarize
from analysis.measurements import FieldMeasurement, Kinematics, TrackMeasurement
from analysis.settings import Corrections, TrackCorrection

# One nanolitre at 20 µm, so that a sperm in view is 1 M/mL.
AREA_UM2 = 50_000


def track(forward=0.0, presence=1.0, beats=False, sperm=1.0):
    speeds = dict.fromkeys(["vcl_um_per_s", "vsl_um_per_s", "vap_um_per_s"], forward)
    return TrackMeasurement(
        track=0,
        presence=presence,
        duration_s=3 * presence,
        sperm_probability=sperm,
        bead_probability=0,
        forward_um_per_s=forward,
        tail_beats=beats,
        kinematics=Kinematics(**speeds, lin=1, str=1, wob=1, alh_um=0, bcf_hz=0),
    )


def field(*tracks):
    return FieldMeasurement(
        rejection=None,
        first_frame=0,
        frames=90,
        frames_lost=0,
        duration_s=3,
        frame_rate_hz=30,
        um_per_px=0.5,
        area_um2=AREA_UM2,
        foreground_share=0.02,
        drift_um_per_s=(0, 0),
        model_version="test",
        tracks=tuple(one.model_copy(update={"track": n}) for n, one in enumerate(tracks)),
    )


def counted(swimming, still):
    return field(*[track(40)] * swimming, *[track()] * still)


def codes(result):
    return {flag.code for flag in result.flags}


def test_grades_are_weighted_by_time_in_view():
    passing = [track(25, presence=0.25)] * 4
    result = summarize([field(*passing, track(5), track(4.9, beats=True), track(), track(sperm=0))])
    motility = result.motility_percent
    grades = motility.rapid, motility.slow, motility.non_progressive, motility.immotile
    assert [grade.value for grade in grades] == [25] * 4
    assert (motility.progressive.value, motility.total.value, result.sperm_assessed) == (50, 75, 4)


def test_depth_dilution_and_volume_scale_the_count():
    preparation = Preparation(chamber="makler", dilution=5, volume_ml=3)
    result = summarize([counted(4, 6)], preparation)
    assert result.concentration_m_per_ml.value == pytest.approx(100)
    assert result.total_progressive_count_m.value == pytest.approx(120)
    assert "uncalibrated" in codes(result)


def test_limits_of_one_field_are_poissons():
    concentration = summarize([counted(0, 10)]).concentration_m_per_ml
    assert (concentration.low, concentration.high) == pytest.approx((4.795, 18.39), abs=0.01)


def test_fields_that_disagree_widen_the_limits():
    even, uneven = (
        summarize([counted(0, n) for n in counts]).concentration_m_per_ml
        for counts in ((50, 50, 50, 50), (10, 90, 20, 80))
    )
    assert even.value == uneven.value
    assert uneven.high - uneven.low > 3 * (even.high - even.low)


def test_limits_cover_the_truth_95_times_in_100():
    rng = np.random.default_rng(1)
    results = [summarize([counted(*rng.poisson([8, 12])) for _ in range(5)]) for _ in range(200)]
    for truth, estimates in (
        (20, [result.concentration_m_per_ml for result in results]),
        (40, [result.motility_percent.total for result in results]),
    ):
        assert np.mean([one.low <= truth <= one.high for one in estimates]) >= 0.93


@pytest.mark.parametrize(("predictor", "expected"), [("count", 23), ("area", 33)])
def test_a_calibration_line_is_applied_to_its_predictor(predictor, expected):
    line = Calibration(version=1, predictor=predictor, alpha=2, beta=3, range_m_per_ml=(30, 90))
    result = summarize(
        [field(*[track()] * 10, *[track(presence=5 / 6, sperm=0)] * 4)], calibration=line
    )
    assert result.concentration_m_per_ml.value == pytest.approx(expected)
    assert ("out_of_range" in codes(result)) == (expected < 30)


def test_an_empty_slide_does_not_read_beta():
    line = Calibration(version=1, predictor="count", alpha=1, beta=4)
    result = summarize([field(track(sperm=0))] * 3, calibration=line)
    assert (result.concentration_m_per_ml.value, result.concentration_m_per_ml.high) == (0, 1)
    assert "None seen in 3 nL" in " ".join(flag.message for flag in result.flags)


def test_the_figures_follow_corrections():
    marks = (TrackCorrection(field=0, track=0, sperm=False),)
    corrections = Corrections(excluded_fields=(1,), tracks=marks)
    result = summarize([counted(1, 4), counted(30, 0)], corrections=corrections)
    assert (result.sperm_assessed, result.motility_percent.total.value) == (4, 0)


def test_the_fast_share_is_set_against_its_line():
    shares = [summarize([counted(fast, 10 - fast)]).fast_share for fast in (5, 6)]
    assert [(share.percent.value, share.above_line) for share in shares] == [
        (50, False),
        (60, True),
    ]


def test_replicates_agree_unless_they_differ_by_more_than_chance():
    first = summarize([counted(100, 100)])
    assert compare(first, summarize([counted(105, 110)])).agree
    assert not compare(first, summarize([counted(140, 140)])).agree
    assert not compare(first, summarize([counted(130, 70)])).agree


tracks = st.builds(
    track, st.floats(0, 200), st.sampled_from([0, 1e-4, 0.3, 1]), st.booleans(), st.floats(0, 1)
)
lines = st.builds(
    Calibration,
    version=st.just(1),
    predictor=st.sampled_from(["count", "area"]),
    alpha=st.floats(0.01, 100),
    beta=st.floats(-50, 50),
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.lists(tracks, max_size=6), max_size=4), st.none() | lines)
def test_no_figure_is_nan_negative_or_outside_its_limits(fields, line):
    def check(values):
        if values.keys() == {"value", "low", "high"}:
            assert 0 <= values["low"] <= values["value"] <= values["high"]
        return values

    result = summarize([field(*one) for one in fields], Preparation(volume_ml=2), calibration=line)
    json.loads(result.model_dump_json(), object_hook=check)
    assert (result.concentration_m_per_ml is None) == (not fields)
