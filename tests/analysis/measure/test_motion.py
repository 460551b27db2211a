"""Kinematics and drift, on paths whose answers are known in closed form."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.measure.drift import measure_drift
from analysis.measure.kinematics import forward_gain_um_per_s, kinematics
from analysis.track.sightings import Sightings

TIME_S = np.arange(90) / 30


def test_a_straight_path_has_one_speed():
    path_um = np.outer(TIME_S, [30, 40])
    found = kinematics(TIME_S, path_um)
    assert (found.vcl_um_per_s, found.vap_um_per_s, found.vsl_um_per_s) == (50, 50, 50)
    assert (found.lin, found.alh_um, found.bcf_hz) == (1, 0, 0)
    assert forward_gain_um_per_s(TIME_S, path_um) == pytest.approx(50)


@pytest.mark.parametrize("fps", [60, 200])
def test_a_wobble_gives_its_width_and_its_crossings(fps):
    time_s = np.arange(3 * fps + 1) / fps
    found = kinematics(time_s, np.column_stack([40 * time_s, 2 * np.sin(2 * np.pi * 5 * time_s)]))
    assert found.vap_um_per_s == pytest.approx(40, rel=0.02)
    assert found.vcl_um_per_s == pytest.approx(59.0, rel=0.03)
    assert found.alh_um == pytest.approx(4, rel=0.05)
    assert found.bcf_hz == pytest.approx(10, rel=0.05)


def test_a_fast_circler_gains_little():
    turn = 2 * np.pi * TIME_S
    path_um = 8 * np.column_stack([np.cos(turn), np.sin(turn)])
    assert kinematics(TIME_S, path_um).vcl_um_per_s > 45
    assert forward_gain_um_per_s(TIME_S, path_um) < 1


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(3, 80), st.sampled_from([0, 0.1, 5]))
def test_any_path_keeps_its_speeds_in_order(seed, points, step_um):
    rng = np.random.default_rng(seed)
    time_s = np.cumsum(rng.choice([1, 1, 1, 2, 9], points)) / 30
    found = kinematics(time_s, np.cumsum(rng.normal(0, step_um, (points, 2)), axis=0))
    assert 0 <= found.vsl_um_per_s <= found.vap_um_per_s <= found.vcl_um_per_s
    assert all(0 <= ratio <= 1 for ratio in (found.lin, found.str, found.wob))


def objects(rng, *groups):
    """Each group is a count, a velocity and a wobble in µm."""
    paths = [
        rng.uniform(0, 1000, 2)
        + np.outer(TIME_S, velocity)
        + wobble_um * np.sin(25 * TIME_S + rng.uniform(0, 6))[:, None]
        + rng.normal(0, 0.1, (len(TIME_S), 2))
        for count, velocity, wobble_um in groups
        for _ in range(count)
    ]
    track = np.repeat(np.arange(len(paths)), len(TIME_S))
    return Sightings(track, np.tile(TIME_S, len(paths)), np.vstack(paths), np.ones(len(track)))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.floats(0, 20), st.floats(0, 6.3), st.integers(0, 30), st.integers(0, 40))
def test_five_passive_objects_show_the_flow_past_dirt_and_a_shoal(speed, angle, dirt, swimmers):
    flow = speed * np.array([np.cos(angle), np.sin(angle)])
    groups = (5, flow, 0), (dirt, (0, 0), 0), (swimmers, flow + np.array([30, 0]), 1.5)
    drift = measure_drift(objects(np.random.default_rng(dirt), *groups), 0, 3)
    assert np.linalg.norm(drift.mean_um_per_s - flow) <= 0.5


def test_swimmers_alone_show_no_drift():
    assert measure_drift(objects(np.random.default_rng(0), (20, (30, 0), 1.5)), 0, 3) is None
