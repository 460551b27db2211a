"""Virtual specimens through the streaming engine, against what was really in view."""

import tracemalloc
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from analysis.api import AnalysisSettings, Analyzer, Frame, InputError, summarize
from tests.specimens import analysed, film, found_in_view, measured, microscope, truth_in_view


@cache
def usual(mode="bright-field"):
    scope = microscope(mode, seed=11)
    frames = film(scope)
    return scope, frames, summarize(measured(frames))


def assert_same_figures(result, other):
    assert result.concentration_m_per_ml.value == pytest.approx(
        other.concentration_m_per_ml.value, rel=0.05
    )
    for name in ("total", "progressive"):
        one, two = (getattr(r.motility_percent, name).value for r in (result, other))
        assert one == pytest.approx(two, abs=5)


def assert_near_truth(result, true):
    found = found_in_view(result)
    assert found.sum() == pytest.approx(true.sum(), rel=0.06)
    assert found / found.sum() == pytest.approx(true / true.sum(), abs=0.05)


@pytest.mark.parametrize("mode", ["bright-field", "positive-phase"])
def test_count_and_grades_match_what_was_in_view(mode):
    scope, _, result = usual(mode)
    assert_near_truth(result, truth_in_view(scope))
    assert result.predictors.area > 0


def test_a_still_head_with_a_beating_tail_is_non_progressive():
    scope = microscope(
        seed=12, debris=0, rapid_percent=0, slow_percent=0, non_progressive_percent=50
    )
    assert_near_truth(summarize(measured(film(scope))), truth_in_view(scope))


def test_flow_is_measured_past_dirt_and_is_not_swimming():
    scope = microscope(seed=13, dirt=40, drift_um_per_s=(-9, 12))
    [field] = measured(film(scope))
    assert field.drift_um_per_s == pytest.approx((-9, 12), abs=0.5)
    true = truth_in_view(scope)
    progressive = summarize([field]).motility_percent.progressive.value
    assert progressive == pytest.approx(100 * true[:2].sum() / true.sum(), abs=3)


def test_heavy_debris_reads_none_seen():
    scope = microscope(seed=14, concentration_m_per_ml=0, debris=4)
    result = summarize([one for n in range(2) for one in measured(film(scope, n))])
    assert result.concentration_m_per_ml.value == 0 < result.concentration_m_per_ml.high
    assert result.motility_percent is None
    assert "none_seen" in [flag.code for flag in result.flags]


def test_beads_are_counted_as_beads_and_not_as_sperm():
    scope = microscope(seed=15, concentration_m_per_ml=0, beads_m_per_ml=35, debris=0.1)
    fields = measured(film(scope, seconds=1.5))
    beads = summarize(fields, settings=AnalysisSettings(counting="beads"))
    in_view = (scope.objects_in_view(0).kind == "bead").sum()
    assert 0.85 * in_view <= beads.sperm_assessed <= in_view
    assert summarize(fields).sperm_assessed == 0


@pytest.mark.parametrize(
    ("change", "um_per_px"),
    [
        (lambda pixels: np.ascontiguousarray(np.rot90(pixels)), 0.5),
        (lambda pixels: pixels // 2, 0.5),
        (lambda pixels: cv2.resize(pixels, None, fx=10 / 3, fy=10 / 3), 0.15),
        (lambda pixels: cv2.resize(pixels, (320, 240), interpolation=cv2.INTER_AREA), 1.0),
    ],
    ids=["turned", "dim", "fine", "coarse"],
)
def test_another_camera_gives_the_same_figures(change, um_per_px):
    _, frames, result = usual()
    changed = (replace(frame, pixels=change(frame.pixels)) for frame in frames)
    assert_same_figures(summarize(measured(changed, um_per_px)), result)


def test_repeated_dropped_and_blank_frames_leave_speeds_alone():
    _, frames, result = usual()
    damaged = [
        replace(frame, pixels=frames[n - 1].pixels)
        if n % 6 == 5
        else replace(frame, pixels=0 * frame.pixels)
        if n % 30 == 20
        else frame
        for n, frame in enumerate(frames)
        if n % 30 != 8
    ]
    [field] = analysed(damaged)
    after = summarize([field.measurement])
    assert field.measurement.frames_lost == 6
    assert_same_figures(after, result)
    speeds = [r.kinematics["vsl_um_per_s"].mean for r in (after, result)]
    assert speeds[0] == pytest.approx(speeds[1], rel=0.06)
    assert {5, 20} <= set(field.paths.frame.tolist())


def test_heads_are_placed_in_the_pictures_that_the_detector_skips():
    scope = microscope(size_px=(400, 300), seed=16, rapid_percent=80, slow_percent=10)
    [field] = analysed(film(scope, seconds=1.2, fps=60))
    misses_px = []
    for number in range(11, 60, 2):
        objects, here = scope.objects_in_view(number / 60), field.paths.frame == number
        found = field.paths.x_px[here] + 1j * field.paths.y_px[here]
        heads = (objects.x_px + 1j * objects.y_px)[objects.kind == "sperm"]
        misses_px += np.abs(heads[:, None] - found).min(axis=1).tolist()
    assert np.median(misses_px) < 1
    assert field.measurement.frame_rate_hz == pytest.approx(60)


def test_a_moved_slide_gives_a_field_for_each_view():
    scope = microscope(size_px=(400, 300), seed=17)
    x_um = np.interp(np.arange(135) / 30, [2, 2.5], [0, 600])
    frames = [Frame(scope.render(n / 30, x_um=x), n / 30, n) for n, x in enumerate(x_um)]
    first, move, second = measured(frames)
    assert (first.rejection, move.rejection.code, second.rejection) == (None, "slide_moved", None)
    assert first.frames <= 61 and second.first_frame >= 75
    ids = [track.track for field in (first, move, second) for track in field.tracks]
    assert len(ids) == len(set(ids))


def test_a_nudge_is_left_out_and_does_not_look_like_swimming():
    scope = microscope(size_px=(400, 300), seed=18, rapid_percent=0, slow_percent=0)
    frames = [Frame(scope.render(n / 30, x_um=8 * (n > 15)), n / 30, n) for n in range(90)]
    [field] = analysed(frames)
    assert field.measurement.first_frame > 15 and field.paths.frame.min() == 0
    assert summarize([field.measurement]).motility_percent.progressive.value == 0


def test_edges_find_most_sperm_too():
    scope, frames, _ = usual()
    result = summarize(measured(frames[:45], detector="edges"))
    assert found_in_view(result).sum() == pytest.approx(truth_in_view(scope).sum(), rel=0.45)
    assert result.provenance.model_version.startswith("edges")


def test_a_second_core_changes_nothing():
    _, frames, result = usual()
    analyzer = Analyzer(0.5)
    analyzer.add_all(frames)
    assert summarize([field.measurement for field in analyzer.finish()]) == result


def test_frames_are_not_kept():
    _, frames, _ = usual()
    analyzer, held = Analyzer(0.5), []
    tracemalloc.start()
    for n, frame in enumerate(frames + frames[-2::-1]):
        analyzer.add(Frame(frame.pixels.copy(), n / 30, n))
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] - held[89] < 10 * frames[0].pixels.nbytes


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (Frame(np.zeros((480, 640, 3), np.uint8), 1, 1), "gray"),
        (Frame(np.zeros((240, 640), np.uint8), 1, 1), "differs in size"),
        (Frame(np.zeros((480, 640), np.uint8), np.nan, 1), "no valid time"),
    ],
)
def test_a_bad_frame_is_named(frame, cause):
    analyzer = Analyzer(0.5)
    analyzer.add(usual()[1][0])
    with pytest.raises(InputError, match=cause):
        analyzer.add(frame)
