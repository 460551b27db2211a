"""The pictures show what the truth says, as a microscope would."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from analysis.virtual.microscope import VirtualMicroscope
from analysis.virtual.optics import Optics
from analysis.virtual.recipe import Recipe
from analysis.virtual.scenes import random_scene

BLANK = Recipe(concentration_m_per_ml=0, debris=0)


def microscope(recipe, um_per_px=0.5, view_um=160, **optics):
    size_px = round(view_um / um_per_px)
    plain = {"noise": 0, "dirt": 0, "uneven_light": 0, "width_px": size_px, "height_px": size_px}
    return VirtualMicroscope(recipe, Optics(um_per_px=um_per_px, **plain | optics))


def contrast(scope, *where, **how):
    return scope.render(*where, **how) / scope.optics.background_level - 1


def lone(scope, time_s, kind, clear_um):
    """Places of objects with no neighbour or edge within that distance."""
    seen, clear_px = scope.objects_in_view(time_s), clear_um / scope.optics.um_per_px
    places = seen.x_px + 1j * seen.y_px
    alone = (np.abs(places - places[:, None]) < clear_px).sum(axis=1) == 1
    for axis in (seen.x_px, seen.y_px):
        alone &= (axis > clear_px) & (axis < scope.optics.width_px - clear_px)
    alone &= seen.kind == kind
    assert alone.sum() >= 3
    return places[alone]


@pytest.mark.parametrize("um_per_px", [0.15, 0.25, 0.5, 1.0])
def test_beads_are_drawn_between_pixels_at_their_true_place(um_per_px):
    recipe = BLANK.model_copy(update={"beads_m_per_ml": 25, "drift_um_per_s": (3.1, -1.7)})
    scope = microscope(recipe, um_per_px)
    for time_s in (0, 0.07, 7200.13):
        weight = contrast(scope, time_s) ** 2
        rows, columns = np.indices(weight.shape)
        grid = columns + 1j * rows
        for place in lone(scope, time_s, "bead", 14):
            near = np.abs(grid - place) * um_per_px < 6
            error_px = abs(np.average(grid[near], weights=weight[near]) - place)
            assert error_px < max(0.1, 0.05 / um_per_px)


@pytest.mark.parametrize(
    ("mode", "sign"), [("bright-field", -1), ("positive-phase", 1), ("negative-phase", 1)]
)
def test_heads_across_the_layer_show_where_the_truth_puts_them(mode, sign):
    scope = microscope(Recipe(concentration_m_per_ml=40, debris=0), view_um=300, mode=mode)
    picture, heads = contrast(scope, 3), lone(scope, 3, "sperm", 10)
    at = [heads.imag, heads.real]
    assert sign * np.median(map_coordinates(picture, at, order=1)) > 0.15
    assert map_coordinates(cv2.blur(np.abs(picture), (9, 9)), at, order=1).min() > 0.06


def test_a_thin_cell_in_bright_field_has_least_contrast_at_exact_focus():
    recipe = Recipe(debris=0, depth_spread=0, head_refractility=0.4)
    scope = microscope(recipe, scatter_loss=0.05)
    below, exact, above, far = (contrast(scope, 0, z_um=z).std() for z in (-5, 0, 5, 60))
    assert max(exact, far) < 0.7 * min(below, above)


def test_best_focus_follows_the_tilt():
    recipe = Recipe(focus_offset_um=10, tilt=(3, -2))
    scope = microscope(recipe, mode="positive-phase")
    assert scope.best_focus_um(4000, -4000) == 30
    spread = {z: contrast(scope, 0, 4000, -4000, z).std() for z in (10, 20, 30, 40, 50)}
    assert max(spread, key=spread.get) == 30


def test_only_motile_tails_change_the_picture():
    still = {"rapid_percent": 0, "slow_percent": 0, "debris": 0}
    dead = microscope(Recipe(non_progressive_percent=0, **still))
    assert np.array_equal(dead.render(0), dead.render(5))
    scope = microscope(Recipe(non_progressive_percent=100, concentration_m_per_ml=30, **still))
    change = cv2.dilate(cv2.absdiff(scope.render(0), scope.render(0.05)), np.ones((61, 61)))
    resting = np.intersect1d(*(lone(scope, time_s, "sperm", 4) for time_s in (0, 0.05)))
    assert len(resting)
    assert change[resting.imag.astype(int), resting.real.astype(int)].min() > 2


def test_dirt_ignores_the_stage():
    scope = microscope(BLANK, dirt=8)
    assert contrast(scope, 0).min() < -0.15
    assert np.array_equal(scope.render(0), scope.render(9, 500, -300, 40))


def test_exposure_and_lamp_scale_the_light_until_it_saturates():
    scope = microscope(BLANK, noise=2)
    assert scope.render(0).mean() == pytest.approx(150, abs=1)
    assert scope.render(0).std() == pytest.approx(2, abs=0.1)
    assert scope.render(0, exposure_s=0.002, lamp=0.5).mean() == pytest.approx(37.5, abs=1)
    assert scope.render(0, exposure_s=0.02).min() == 255
    assert scope.render(0, lamp=0).mean() < 1
    assert not np.array_equal(scope.render(0), scope.render(1 / 30))


def test_a_bubble_has_a_dark_rim_and_holds_no_sperm():
    scope = microscope(Recipe(bubbles=15, concentration_m_per_ml=200, debris=0), 1, view_um=500)
    seen = scope.objects_in_view(0)
    places = seen.x_px + 1j * seen.y_px
    assert np.abs(places[seen.kind == "sperm"] - places[seen.kind == "bubble", None]).min() > 25
    assert (contrast(scope, 0) < -0.7).mean() > 0.005


def test_a_colour_picture_carries_the_cast():
    scope = microscope(Recipe(), colour_cast=(0.8, 1, 1.2))
    blue, green, red = scope.in_colour(scope.render(0)).mean(axis=(0, 1))
    assert (blue / green, red / green) == pytest.approx((0.8, 1.2), abs=0.02)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 2**32),
    size_px=st.tuples(st.integers(16, 150), st.integers(16, 150)),
    um_per_px=st.floats(0.15, 1),
    view=st.tuples(st.floats(0, 1e5), *[st.floats(-11e3, 11e3)] * 2, st.floats(-200, 200)),
)
def test_any_picture_depends_on_its_arguments_alone(seed, size_px, um_per_px, view):
    fresh, used = (random_scene(seed, *size_px, um_per_px).microscope for _ in range(2))
    used.render(view[0] + 0.1, *view[1:])
    picture = fresh.render(*view)
    assert (picture.shape, picture.dtype) == (size_px[::-1], np.uint8)
    assert np.array_equal(picture, used.render(*view))
