"""What is in view agrees with the recipe, anywhere and at any time."""

import numpy as np
import pytest
from pydantic import ValidationError

from analysis.virtual.microscope import VirtualMicroscope
from analysis.virtual.optics import Optics
from analysis.virtual.recipe import PRESETS, Recipe
from analysis.virtual.scatter import KINDS
from analysis.virtual.scenes import random_scene

VIEW = Optics(um_per_px=1, width_px=320, height_px=240)
VIEW_NL = 320 * 240 * 20e-6


def heads_um(scope, time_s):
    seen = scope.objects_in_view(time_s)
    sperm = seen.kind == "sperm"
    places = (seen.x_px + 1j * seen.y_px)[sperm] * scope.optics.um_per_px
    return dict(zip(seen.id[sperm], zip(places, seen.grade[sperm], strict=True), strict=True))


@pytest.mark.parametrize("time_s", [0, 4 * 3600])
def test_counts_are_poisson_round_the_truth(time_s):
    recipe = Recipe(seed=time_s, debris=0, drift_um_per_s=(6, -3))
    scope = VirtualMicroscope(recipe, VIEW)
    places_um = np.linspace(-10_000, 10_000, 14)
    views = [scope.objects_in_view(time_s, x, y) for x in places_um for y in places_um]
    counts = np.array([(view.kind == "sperm").sum() for view in views])
    expected = recipe.truth().concentration_m_per_ml * VIEW_NL
    assert counts.mean() == pytest.approx(expected, abs=3 * (expected / len(counts)) ** 0.5)
    assert counts.var(ddof=1) / expected == pytest.approx(1, abs=3 * (2 / len(counts)) ** 0.5)
    grades = np.concatenate([view.grade for view in views])
    for grade in ("rapid", "slow", "non_progressive", "immotile"):
        share = 100 * (grades == grade).sum() / counts.sum()
        assert share == pytest.approx(getattr(recipe.truth(), grade), abs=1.2)


def test_swimmers_neither_drain_from_a_view_nor_gather_in_it():
    recipe = Recipe(rapid_percent=100, slow_percent=0, non_progressive_percent=0, debris=0)
    scopes = [VirtualMicroscope(recipe.model_copy(update={"seed": s}), VIEW) for s in range(40)]
    for time_s in (0, 10, 10_000):
        mean = np.mean([len(heads_um(scope, time_s)) for scope in scopes])
        assert mean == pytest.approx(60 * VIEW_NL, rel=0.05)


def test_grades_follow_forward_gain():
    scope = VirtualMicroscope(Recipe(concentration_m_per_ml=600, debris=0), VIEW)
    frames = [heads_um(scope, 500 + step / 15) for step in range(45)]
    limits = {"rapid": (25, 70), "slow": (5, 25), "non_progressive": (0, 5), "immotile": (0, 1e-9)}
    gains = {grade: [] for grade in limits}
    for sperm in set.intersection(*map(set, frames)):
        path = np.array([frame[sperm][0] for frame in frames])
        gains[frames[0][sperm][1]].append(np.abs(path[15:] - path[:-15]).mean())
    for grade, (low, high) in limits.items():
        assert len(gains[grade]) > 50
        assert low <= min(gains[grade]) <= max(gains[grade]) < high
    assert 0.2 < np.mean(np.array(gains["non_progressive"]) == 0) < 0.5


def test_drift_and_stage_move_all_but_the_dirt():
    scope = VirtualMicroscope(Recipe(debris=3, beads_m_per_ml=9, drift_um_per_s=(4, -2)), VIEW)
    before, after = scope.objects_in_view(0), scope.objects_in_view(2, x_um=30)
    assert len(set(before.id)) == len(before.id)
    _, first, second = np.intersect1d(before.id, after.id, return_indices=True)
    moved = (after.x_px + 1j * after.y_px)[second] - (before.x_px + 1j * before.y_px)[first]
    for kind, expected in [("bead", -22 - 4j), ("head_like", -22 - 4j), ("dirt", 0)]:
        of_kind = moved[before.kind[first] == kind]
        assert len(of_kind) and np.allclose(of_kind, expected)


def test_presets_without_sperm_have_none():
    for name in ("empty", "beads"):
        assert not heads_um(VirtualMicroscope(PRESETS[name], VIEW), 0)


def test_shares_over_100_percent_are_refused():
    with pytest.raises(ValidationError, match="over 100 %"):
        Recipe(rapid_percent=60, slow_percent=50)


def test_random_scenes_cover_every_mode_and_kind():
    scopes = [random_scene(seed, 400, 400, 1).microscope for seed in range(120)]
    assert len({scope.optics.mode for scope in scopes}) == 3
    assert {kind for scope in scopes for kind in scope.objects_in_view(0).kind} == set(KINDS)
