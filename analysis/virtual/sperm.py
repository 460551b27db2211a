"""How virtual sperm swim.

Each goes round its own home on a wavering circle, so its place is a closed form of time. Homes
are Poisson and the paths independent of them, so the heads are Poisson at every moment too.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.virtual.recipe import Recipe
from analysis.virtual.scatter import Floats, Integers, Points, Tiles, Window, between, scatter
from analysis.virtual.shapes import (
    NECK_UM,
    PINHEAD_VARIANTS,
    ROLL_STEPS,
    UPRIGHT_VARIANTS,
    VARIANTS,
)
from analysis.virtual.strands import LONGEST_UM, STRAND, Dots, trace

GRADES = np.array(["rapid", "slow", "non_progressive", "immotile"])
RAPID, SLOW, NON_PROGRESSIVE, IMMOTILE = range(4)

_WIDEST_CIRCLE_UM = 250.0
_STRAY_UM = 25.0
"""The most that a head leaves its circle."""
REACH_UM = _WIDEST_CIRCLE_UM + _STRAY_UM + NECK_UM + LONGEST_UM
"""How far from its home any part of a sperm can be."""

_TURN = 2 * np.pi
_SWIMMER_VARIANTS = 6
"""Each takes a sprite for every roll and depth, so swimmers share fewer shapes than the still."""
_CELL = np.dtype(
    [(name, np.int64) for name in ("id", "grade", "variant")]
    + [("home_um", np.complex128), ("tail", STRAND)]
    + [
        (name, np.float64)
        for name in (
            "size",
            "circle_um",
            "turn_rad_per_s",
            "start_rad",
            "meander_um",
            "meander_rad_per_s",
            "wobble_um",
            "wobble_hz",
            "shiver_um",
            "yaw_rad",
            "roll_hz",
            "roll_rad",
            "dive_hz",
            "dive_rad",
            "height_um",
            "rhythm_rad",
        )
    ]
)


@dataclass(frozen=True)
class Pose:
    head_um: Points
    height_um: Floats
    course_rad: Floats
    yaw_rad: Floats
    roll_step: Integers
    """0 when the head lies flat, and highest when it is on edge."""
    beat_rad: Floats


@dataclass(frozen=True)
class Sperm:
    cells: np.ndarray

    @classmethod
    def living_in(cls, recipe: Recipe, tiles: Tiles) -> Self:
        density = recipe.per_um2(recipe.concentration_m_per_ml) * (1 + recipe.pinheads_per_sperm)
        homes = scatter(recipe.seed, "sperm", density, tiles, traits=27)
        cells = np.zeros(len(homes.id), _CELL)
        cells["id"], cells["home_um"] = homes.id, homes.home_um
        grade, variant, size = homes.traits[:3]
        truth = recipe.truth()
        cells["grade"] = np.searchsorted([truth.rapid, truth.progressive, truth.total], grade * 100)
        cells["variant"] = variant * np.where(
            cells["grade"] <= SLOW, _SWIMMER_VARIANTS, VARIANTS["sperm"]
        )
        cells["size"] = between(0.9, 1.1, size) * recipe.head_size
        _set_paths(cells, homes.traits[3:13])
        _set_depths(cells, homes.traits[13:17], recipe.focus_span_um)
        _set_tails(cells, homes.traits[17:], recipe.tail_visibility)
        # The low digits of one draw serve as another.
        _set_oddities(cells, size * 1000 % 1, recipe)
        return cls(cells)

    def near(self, window: Window, time_s: float) -> "Sperm":
        """Those whose head may be inside the window."""
        cells = self.cells
        angle = cells["start_rad"] + cells["turn_rad_per_s"] * time_s
        on_circle = cells["home_um"] + cells["circle_um"] * np.exp(1j * angle)
        stray_um = cells["meander_um"] + cells["wobble_um"] + cells["shiver_um"]
        return Sperm(cells.compress(window.holds(on_circle, stray_um)))

    def motile(self, wanted: bool) -> "Sperm":
        return Sperm(self.cells.compress((self.cells["grade"] != IMMOTILE) == wanted))

    def pose(self, time_s: float) -> Pose:
        cells = self.cells
        rhythm = cells["rhythm_rad"]
        angle = cells["start_rad"] + cells["turn_rad_per_s"] * time_s
        meander = cells["meander_rad_per_s"] * time_s + 3 * rhythm
        # No sperm keeps strict time, so its rhythms waver.
        waver = np.sin(2.3 * time_s + 5 * rhythm) * (cells["grade"] != IMMOTILE)
        wobble = _TURN * cells["wobble_hz"] * time_s + 7 * rhythm + waver
        beat = _TURN * cells["tail"]["beat_hz"].astype(float) * time_s + rhythm + 2 * waver
        radius_um = (
            cells["circle_um"]
            + cells["meander_um"] * np.sin(meander)
            + cells["wobble_um"] * np.sin(wobble)
            + cells["shiver_um"] * np.sin(beat)
        )
        outward_um_per_s = cells["meander_um"] * cells["meander_rad_per_s"] * np.cos(meander)
        onward_um_per_s = cells["circle_um"] * np.abs(cells["turn_rad_per_s"]) + 1e-9
        hand = np.copysign(1, cells["turn_rad_per_s"])
        roll = cells["roll_rad"] + _TURN * cells["roll_hz"] * time_s
        dive = cells["dive_rad"] + _TURN * cells["dive_hz"] * time_s
        return Pose(
            head_um=cells["home_um"] + radius_um * np.exp(1j * angle),
            height_um=cells["height_um"] * np.arcsin(np.sin(dive)) * (2 / np.pi),
            course_rad=angle + hand * np.arctan2(onward_um_per_s, outward_um_per_s),
            yaw_rad=-hand * cells["yaw_rad"] * (np.sin(wobble + 0.8) + 0.4 * np.sin(beat + 0.8)),
            roll_step=np.rint(np.sin(roll) ** 2 * (ROLL_STEPS - 1)).astype(np.int64),
            beat_rad=beat,
        )

    def tails(self, pose: Pose, corner_um: complex, step_um: float, exposure_s: float) -> Dots:
        neck_um = NECK_UM * self.cells["size"] * np.exp(1j * (pose.course_rad + pose.yaw_rad))
        return trace(
            self.cells["tail"],
            pose.head_um - neck_um - corner_um,
            pose.height_um,
            pose.course_rad + np.pi,
            pose.yaw_rad,
            pose.beat_rad,
            step_um,
            exposure_s,
        )


def _set_paths(cells: np.ndarray, traits: Floats) -> None:
    gain, turn, hand, start, meander, pace, wobble, wobble_rate, rhythm, manner = traits
    grade = cells["grade"]
    swims = grade <= SLOW
    struggles = grade == NON_PROGRESSIVE
    circles, twitches = struggles & (manner < 0.3), struggles & (manner > 0.65)
    # Gains keep a tenth clear of the grade lines, so a few seconds of any path show its grade.
    gain_um = np.select(
        [grade == RAPID, grade == SLOW, circles],
        [between(27.5, 60, gain**2), between(7, 22, gain**0.8), between(1, 3.2, gain)],
    )
    turn_rad = np.maximum(0.12 * np.where(swims, 10, 25) ** turn, gain_um / _WIDEST_CIRCLE_UM)
    cells["circle_um"] = gain_um / (2 * np.sin(turn_rad / 2))
    cells["turn_rad_per_s"] = np.copysign(turn_rad * (gain_um > 0), hand - 0.5)
    cells["start_rad"], cells["rhythm_rad"] = _TURN * start, _TURN * rhythm
    cells["meander_rad_per_s"] = between(1.2, 3.5, pace)
    cells["meander_um"] = meander * np.minimum(
        0.4 * gain_um / cells["meander_rad_per_s"], 0.08 * cells["circle_um"]
    )
    head_moves = swims | circles | twitches
    widest_um = np.where(swims, np.minimum(gain_um / 7, 3.0), 1.1) * head_moves
    cells["wobble_um"] = between(0.2, 1, wobble**1.5) * widest_um
    cells["wobble_hz"] = between(2, 5.5, wobble_rate) * np.where(swims, 1, 0.6) * head_moves
    cells["shiver_um"] = between(0.05, 0.4, manner) * head_moves
    cells["yaw_rad"] = between(0.1, 0.4, wobble) * head_moves
    cells["roll_hz"] = cells["wobble_hz"] * (swims & (manner < 0.8))


def _set_depths(cells: np.ndarray, traits: Floats, span_um: float) -> None:
    dive, dive_rate, edge_on, roll = traits
    # Height is a triangle wave, so the layer is evenly filled at every moment.
    cells["height_um"] = span_um / 2
    cells["dive_rad"] = _TURN * dive
    cells["dive_hz"] = 0.2 * dive_rate**2 * (cells["grade"] <= SLOW)
    cells["roll_rad"] = np.pi * roll * ((edge_on < 0.35) | (cells["roll_hz"] > 0))


def _set_tails(cells: np.ndarray, traits: Floats, visibility: float) -> None:
    length, thickness, bend, coils, coil, coil_from, wave, wavelength, beat, dip = traits
    tail, grade = cells["tail"], cells["grade"]
    still = grade == IMMOTILE
    tail["length_um"] = between(LONGEST_UM, 26, length)
    tail["phase_um"] = between(0.07, 0.16, thickness) * visibility
    tail["taper"] = 0.9
    tail["bend_per_um"] = (2 * bend - 1) ** 3 * np.where(still, 0.07, 0.03)
    tail["coil_per_um"] = np.copysign(between(0.15, 0.5, coil), bend - 0.5) * (coils < 0.15) * still
    tail["coil_from_um"] = 25 * coil_from
    tail["wave_rad"] = np.where(still, 0.6 * wave**3, between(0.45, 1.15, wave))
    tail["wave_per_um"] = _TURN / between(20, 42, wavelength) * np.where(still, 0.7, 1)
    tail["beat_hz"] = np.select(
        [grade == RAPID, grade == SLOW, grade == NON_PROGRESSIVE],
        [between(10, 22, beat), between(6, 14, beat), between(2, 11, beat)],
    )
    tail["dip"] = between(-0.1, 0.1, dip)


def _set_oddities(cells: np.ndarray, draw: Floats, recipe: Recipe) -> None:
    headed = 1 / (1 + recipe.pinheads_per_sperm)
    upright = (cells["grade"] == IMMOTILE) & (draw < headed * recipe.upright_share)
    for odd, variants in ((draw >= headed, PINHEAD_VARIANTS), (upright, UPRIGHT_VARIANTS)):
        cells["variant"][odd] = variants.start + cells["variant"][odd] % len(variants)
    cells["tail"]["phase_um"][upright] *= 0.4
    cells["tail"]["dip"][upright] *= 4
