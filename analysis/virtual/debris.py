"""Where everything that is not a sperm lies in the fluid."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.virtual.recipe import Recipe
from analysis.virtual.scatter import (
    Floats,
    Integers,
    Kind,
    Points,
    Tiles,
    Window,
    between,
    scatter,
)
from analysis.virtual.strands import LONGEST_UM, STRAND, Dots, trace

SOLID_KINDS: tuple[Kind, ...] = ("bead", "granule", "head_like", "irregular", "round_cell", "clump")
LARGEST_BUBBLE_UM = 90.0
"""A radius."""


@dataclass(frozen=True)
class Particles:
    """Passive objects of one kind."""

    id: Integers
    home_um: Points
    height_um: Floats
    traits: Floats

    @classmethod
    def lying_in(cls, recipe: Recipe, kind: Kind, tiles: Tiles) -> Self:
        if kind == "bubble":
            density = recipe.bubbles * 1e-6
        elif kind == "bead":
            density = recipe.per_um2(recipe.beads_m_per_ml)
        else:
            density = recipe.per_um2(recipe.debris * getattr(recipe.debris_mix, kind))
        homes = scatter(recipe.seed, kind, density, tiles, traits=7)
        height_um = (homes.traits[0] - 0.5) * recipe.focus_span_um
        return cls(homes.id, homes.home_um, height_um, homes.traits[1:])

    def inside(self, window: Window) -> "Particles":
        kept = np.flatnonzero(window.holds(self.home_um))
        return Particles(
            self.id[kept], self.home_um[kept], self.height_um[kept], self.traits[:, kept]
        )


def jiggled_um(specks: Particles, time_s: float) -> Points:
    """Brownian motion as three circles of unrelated rates, the slowest the widest."""
    size, stuck, *rates = specks.traits[:5]
    path = sum(
        radius_um * np.exp(1j * (rad_per_s * (0.6 + rate) * time_s + 1000 * rate))
        for radius_um, rad_per_s, rate in zip((0.6, 0.2, 0.08), (0.9, -7, 47), rates, strict=True)
    )
    return np.asarray(specks.home_um + path * (1.2 - size) * (stuck > 0.4))


def speck_dots(specks: Particles, time_s: float, corner_um: complex) -> Dots:
    size, fluffiness = specks.traits[[0, 5]].astype(np.float32)
    return Dots(
        offset_um=(jiggled_um(specks, time_s) - corner_um).astype(np.complex64),
        height_um=specks.height_um.astype(np.float32),
        phase_um2=between(0.03, 0.25, size**5) * (1 + fluffiness),
        smear_um=0.6 + 2.5 * fluffiness,
    )


def fibre_dots(fibres: Particles, corner_um: complex, step_um: float) -> Dots:
    """Mucus threads, and tails that have lost their heads."""
    length, thickness, bend, wave, direction, taper = fibres.traits
    strands = np.zeros(len(fibres.id), STRAND)
    strands["length_um"] = between(6, LONGEST_UM, length)
    strands["phase_um"] = between(0.04, 0.2, thickness**2)
    strands["taper"] = 0.8 * taper
    strands["bend_per_um"] = 0.1 * (2 * bend - 1) ** 3
    strands["wave_rad"] = wave**2
    strands["wave_per_um"] = between(0.1, 0.5, taper)
    angle = 2 * np.pi * direction
    return trace(
        strands, fibres.home_um - corner_um, fibres.height_um, angle, 0 * angle, 9 * angle, step_um
    )


def bubble_radius_um(bubbles: Particles) -> Floats:
    return between(25, LARGEST_BUBBLE_UM, bubbles.traits[0])
