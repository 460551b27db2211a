"""Cells and debris as maps of phase delay, in radians. Heads point along +x."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from analysis.virtual.recipe import Recipe
from analysis.virtual.scatter import KINDS, Floats, Kind, Points

PITCH_UM = 0.32
NECK_UM = 6.3
"""From the centre of a head to the end of its midpiece."""
ROLL_STEPS = 4
VARIANTS: dict[Kind, int] = {
    "sperm": 24,
    "bead": 1,
    "granule": 8,
    "head_like": 32,
    "irregular": 48,
    "round_cell": 24,
    "clump": 24,
}

UPRIGHT_VARIANTS = range(24, 36)
PINHEAD_VARIANTS = range(36, 39)


class Shape(NamedTuple):
    kind: Kind
    variant: int
    roll_step: int = 0


def phase_map(recipe: Recipe, shape: Shape) -> Floats:
    """A square of even size, whose origin is at index size / 2."""
    rng = np.random.default_rng([recipe.seed, KINDS.index(shape.kind), shape.variant, 1])
    if shape.kind == "sperm":
        if shape.variant in UPRIGHT_VARIANTS:
            return _upright_head(rng, recipe)
        edge_on = shape.roll_step / (ROLL_STEPS - 1)
        size = 0.2 if shape.variant in PINHEAD_VARIANTS else 1.45 if shape.variant == 23 else 1
        return _sperm(rng, recipe, edge_on, size, odd=shape.variant % 3 == 2)
    phase = _DEBRIS[shape.kind](rng)
    return phase * recipe.head_refractility if shape.kind == "head_like" else phase


@cache
def _grid(radius_um: int) -> Points:
    half = 2 * int(np.ceil(radius_um / PITCH_UM / 2))
    axis = np.arange(-half, half) * PITCH_UM
    return np.asarray(axis + 1j * axis[:, None], np.complex64)


def _dome(at: Points, half_length_um: float, half_width_um: float | Floats) -> Floats:
    """An ellipsoid's thickness, from 0 to 1, with its rim eased so that it does not alias."""
    inside = 1 - (at.real / half_length_um) ** 2 - (at.imag / half_width_um) ** 2
    inside = np.maximum(inside + 0.1, 0) / 1.1
    return np.asarray(inside / np.sqrt(inside + 0.15) * 1.07, np.float32)


def _texture(rng: Generator, like: Points, grain_um: float) -> Floats:
    white = rng.standard_normal(like.shape, np.float32)
    sigma_px = grain_um / PITCH_UM
    return np.asarray(cv2.GaussianBlur(white, (0, 0), sigma_px) * (3.5 * sigma_px), np.float32)


def _turned(rng: Generator, at: Points) -> Points:
    return at * complex(np.exp(2j * np.pi * rng.random()))


def _spot(rng: Generator, spread_um: float) -> complex:
    return complex(*rng.uniform(-spread_um, spread_um, 2))


def _sperm(rng: Generator, recipe: Recipe, edge_on: float, size: float, odd: bool) -> Floats:
    at = _grid(7)
    variety = 0.17 if odd else 0.06
    half_length_um, half_width_um = map(float, size * rng.lognormal(np.log([2.3, 1.5]), variety))
    forward = np.clip(at.real / half_length_um, -1, 1)
    # Flat, a head is an oval with a thin acrosome. On edge it is a narrow, thick pear.
    outline = 1 - 0.33 * edge_on + forward * (rng.uniform(-0.05, 0.15) - 0.3 * edge_on)
    acrosome = rng.uniform(0.2, 0.65) * (1 - 0.7 * edge_on)
    thickness = 1 - acrosome / (1 + np.exp(-5 * (forward - 0.1)))
    head = _dome(at, half_length_um, half_width_um * outline) * thickness
    head *= rng.uniform(1.5, 2.2) * (1 + 0.3 * edge_on) * recipe.head_refractility * min(size, 1)
    head *= 1 - rng.uniform(0, 0.5) * _dome(at - 0.7 - _spot(rng, 0.5), 0.7, 0.7)
    across = np.exp(-((at.imag / rng.uniform(0.4, 0.6)) ** 2))
    along = np.clip((at.real + NECK_UM) / 0.6 + 0.5, 0, 1) * (at.real < -size)
    midpiece = across * along * (1 + 0.08 * (at.real + 4)) * rng.uniform(0.36, 0.62)
    midpiece *= recipe.tail_visibility**0.4
    if odd and rng.random() < 0.6:
        droplet = at + rng.uniform(2.8, 4.2) + _spot(rng, 0.4)
        midpiece += rng.uniform(0.3, 0.7) * _dome(droplet, 1.6, rng.uniform(0.8, 1.4))
    return np.asarray(np.maximum(head, midpiece), np.float32)


def _upright_head(rng: Generator, recipe: Recipe) -> Floats:
    half_width_um = rng.uniform(1.2, 1.6)
    head = _dome(_grid(7), half_width_um * rng.uniform(1, 1.25), half_width_um)
    return head * rng.uniform(1.5, 2.6) * recipe.head_refractility


def _lump(rng: Generator, at: Points, radius_um: float, roughness: float) -> Floats:
    warp = _texture(rng, at, 0.5 * radius_um) + 1j * _texture(rng, at, 0.5 * radius_um)
    stretch = rng.uniform(1, 1 + roughness)
    bent = _turned(rng, at) + warp * (0.3 * roughness * radius_um)
    return _dome(bent, radius_um * stretch, radius_um / stretch)


def _bead(_: Generator) -> Floats:
    return 4.5 * _dome(_grid(3), 2.0, 2.0)


def _granule(rng: Generator) -> Floats:
    radius_um = rng.uniform(0.55, 1.3)
    refractile = rng.random() < 0.15
    delay = rng.uniform(1.2, 2.2) if refractile else rng.uniform(0.25, 0.8)
    return delay * _lump(rng, _grid(2), radius_um, 0.3)


def _head_like(rng: Generator) -> Floats:
    at = _grid(4)
    half_width_um = rng.uniform(1.1, 2.0)
    body = _dome(at, min(half_width_um * rng.uniform(1, 1.8), 3.2), half_width_um)
    body *= rng.uniform(0.8, 2.4) * (1 + rng.uniform(0, 0.25) * _texture(rng, at, 0.6))
    return body


def _irregular(rng: Generator) -> Floats:
    at = _grid(6)
    body = _lump(rng, at, rng.uniform(1.2, 3.0), rng.uniform(0.1, 0.8))
    for _ in range(rng.integers(3)):
        body = np.maximum(body, _lump(rng, at - _spot(rng, 2.6), rng.uniform(0.7, 1.6), 0.4))
    delay = 0.45 * 4.5 ** (rng.random() ** 2)
    body *= delay * np.exp(rng.uniform(0.1, 0.35) * _texture(rng, at, 0.45))
    return body


def _cell(rng: Generator, at: Points, radius_um: float) -> Floats:
    body = _lump(rng, at, radius_um, rng.uniform(0.03, 0.25))
    phase: Floats = body * 0.6 * 4.5 ** (rng.random() ** 2)
    phase *= np.exp(rng.uniform(0.08, 0.3) * _texture(rng, at, 0.5))
    for _ in range(rng.integers(4)):
        inclusion_um = rng.uniform(0.15, 0.4) * radius_um
        place = at - _spot(rng, 0.45 * radius_um)
        phase += rng.uniform(-0.2, 1.1) * body * _dome(place, inclusion_um, inclusion_um)
    return phase


def _round_cell(rng: Generator) -> Floats:
    at, radius_um = _grid(8), 2.6 + 3.6 * rng.random() ** 1.5
    phase = _cell(rng, at, radius_um)
    for _ in range(rng.integers(3)):
        stuck_on = _turned(rng, at) - min(radius_um + 0.5, 6)
        phase += rng.uniform(0.4, 1.1) * _lump(rng, stuck_on, rng.uniform(0.8, 1.7), 0.4)
    return phase


def _clump(rng: Generator) -> Floats:
    at = _grid(11)
    spread_um = rng.uniform(2.5, 6)
    parts = [
        _cell(rng, at - _spot(rng, spread_um), rng.uniform(1.1, 3.4))
        for _ in range(rng.integers(3, 8))
    ]
    return np.asarray(0.6 * np.max(parts, axis=0) + 0.4 * np.sum(parts, axis=0))


_DEBRIS: dict[Kind, Callable[[Generator], Floats]] = {
    "bead": _bead,
    "granule": _granule,
    "head_like": _head_like,
    "irregular": _irregular,
    "round_cell": _round_cell,
    "clump": _clump,
}
