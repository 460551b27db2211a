"""Poisson points on an endless plane, made tile by tile, the same whenever they are asked for.

Points on the slide are complex numbers, x + iy, in µm.
"""

from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Points = NDArray[np.complexfloating]
Integers = NDArray[np.integer]
Mask = NDArray[np.bool_]

Kind = Literal[
    "sperm",
    "bead",
    "speck",
    "granule",
    "head_like",
    "irregular",
    "round_cell",
    "clump",
    "fibre",
    "bubble",
    "dirt",
]
KINDS: tuple[Kind, ...] = get_args(Kind)

_TILE_UM = 256.0
_TILE_WRAP = 1 << 16


class Tiles(NamedTuple):
    columns: range
    rows: range


class Window(NamedTuple):
    """A rectangle on the slide."""

    corner_um: complex
    size_um: complex

    def grown(self, margin_um: float) -> "Window":
        margin = complex(margin_um, margin_um)
        return Window(self.corner_um - margin, self.size_um + 2 * margin)

    def holds(self, points_um: Points, margin_um: float | Floats = 0.0) -> Mask:
        offset = points_um - (self.corner_um + self.size_um / 2)
        beyond_x = np.abs(offset.real) - self.size_um.real / 2
        beyond_y = np.abs(offset.imag) - self.size_um.imag / 2
        return np.asarray(np.maximum(beyond_x, beyond_y) < margin_um)

    def tiles(self) -> Tiles:
        low, high = self.corner_um / _TILE_UM, (self.corner_um + self.size_um) / _TILE_UM
        return Tiles(
            range(int(low.real // 1), int(high.real // 1) + 1),
            range(int(low.imag // 1), int(high.imag // 1) + 1),
        )


@dataclass(frozen=True)
class Scatter:
    id: Integers
    home_um: Points
    traits: Floats
    """Uniform draws from 0 to 1: a row for each trait and a column for each point."""


def scatter(seed: int, kind: Kind, per_um2: float, tiles: Tiles, traits: int) -> Scatter:
    ids = [np.empty(0, np.int64)]
    homes: list[np.ndarray] = [np.empty(0, np.complex128)]
    draws = [np.empty((0, traits))]
    for column, row in product(*tiles) if per_um2 else ():
        tile = (column % _TILE_WRAP * _TILE_WRAP + row % _TILE_WRAP) * 16 + KINDS.index(kind)
        rng = np.random.default_rng([seed, tile])
        drawn = rng.random((rng.poisson(per_um2 * _TILE_UM**2), traits + 2))
        ids.append((tile << 20) + np.arange(len(drawn)))
        homes.append((column + drawn[:, 0] + 1j * (row + drawn[:, 1])) * _TILE_UM)
        draws.append(drawn[:, 2:])
    return Scatter(np.concatenate(ids), np.concatenate(homes), np.concatenate(draws).T)


def between(low: float | Floats, high: float | Floats, draw: Floats) -> Floats:
    return low + (high - low) * draw
