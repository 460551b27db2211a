"""Random slides under random microscopes, varied enough that a network learns sperm, not optics."""

from typing import NamedTuple, get_args

import numpy as np
from numpy.random import Generator

from analysis.virtual.microscope import VirtualMicroscope
from analysis.virtual.optics import Mode, Optics
from analysis.virtual.recipe import DebrisMix, Recipe


class Scene(NamedTuple):
    microscope: VirtualMicroscope
    z_um: float
    """Where its operator left the focus: near the best, seldom on it."""


def random_scene(seed: int, width_px: int, height_px: int, um_per_px: float) -> Scene:
    rng = np.random.default_rng([seed, 3])
    mode: Mode = get_args(Mode)[rng.choice(3, p=[0.5, 0.43, 0.07])]
    recipe = _random_recipe(rng, mode, seed)
    optics = _random_optics(rng, mode, seed, width_px, height_px, um_per_px)
    # In bright field, operators tend to focus to the side on which cells look dark.
    z_um = rng.normal(1.5, 3) if mode == "bright-field" else rng.normal(0, 2.2)
    return Scene(VirtualMicroscope(recipe, optics), z_um)


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def _random_recipe(rng: Generator, mode: Mode, seed: int) -> Recipe:
    rapid, slow, non_progressive, _ = 100 * rng.dirichlet([1.2, 1.2, 0.9, 2.2])
    has_beads = rng.random() < 0.07
    has_sperm = rng.random() < (0.3 if has_beads else 0.95)
    drift = (rng.random() < 0.35) * _log_uniform(rng, 0.5, 20) * np.exp(2j * np.pi * rng.random())
    mix = {kind: usual * _log_uniform(rng, 0.25, 3) for kind, usual in DebrisMix()}
    if rng.random() < 0.25:
        mix["round_cell"] *= 4
        mix["clump"] *= 5
    return Recipe(
        seed=seed,
        concentration_m_per_ml=has_sperm * (3 + 197 * rng.beta(1.1, 3.2)),
        rapid_percent=rapid,
        slow_percent=slow,
        non_progressive_percent=non_progressive,
        debris=_log_uniform(rng, 0.4, 4) if rng.random() < 0.9 else rng.uniform(0, 0.3),
        debris_mix=DebrisMix(**mix),
        beads_m_per_ml=has_beads * rng.uniform(10, 60),
        bubbles=10 * (rng.random() < 0.04),
        drift_um_per_s=(drift.real, drift.imag),
        depth_spread=rng.uniform(0.2, 1),
        head_size=_log_uniform(rng, 0.7, 1.3),
        head_refractility=_log_uniform(rng, 0.75, 1.2),
        tail_visibility=_log_uniform(rng, 0.3, 1.5),
        upright_share=(mode == "bright-field") * rng.uniform(0, 0.5),
        pinheads_per_sperm=0.25 * rng.random() ** 2,
    )


def _random_optics(
    rng: Generator, mode: Mode, seed: int, width_px: int, height_px: int, um_per_px: float
) -> Optics:
    bright_field = mode == "bright-field"
    contrast = rng.uniform(0.7, 1.4) if bright_field else rng.uniform(0.6, 1.1)
    contrast *= 1 if rng.random() < 0.9 else rng.uniform(0.4, 0.7)
    brightness = rng.uniform(90, 215) if bright_field else rng.uniform(60, 115)
    views = width_px * height_px * um_per_px**2 / (320 * 240)
    return Optics(
        mode=mode,
        um_per_px=um_per_px,
        width_px=width_px,
        height_px=height_px,
        seed=seed,
        aperture=rng.uniform(0.28, 0.7),
        condenser_aperture=rng.uniform(0.08, 0.3) if bright_field else rng.uniform(0.1, 0.25),
        ring_transmission=_log_uniform(rng, 0.06, 0.25 if mode == "negative-phase" else 0.16),
        halo_um=_log_uniform(rng, 1.7, 3.4),
        scatter_loss=rng.uniform(0.1, 0.8),
        blur_um=_log_uniform(rng, 0.2, 0.65 if bright_field else 0.45),
        glow=rng.uniform(0, 0.3),
        highlight_knee=rng.uniform(0.05, 0.7),
        contrast=contrast * (0.6 if mode == "negative-phase" else 1),
        brightness=brightness,
        uneven_light=0.45 * rng.random() ** 2,
        dirt=min(rng.poisson(20 * rng.random() ** 2 * views), 200),
        colour_cast=(rng.uniform(0.9, 1.1), 1, rng.uniform(0.9, 1.1)),
        # Low contrast in heavy noise would label heads that no one could see.
        noise=_log_uniform(rng, 0.8, 5.5) * min(contrast, 1),
        motion_blur=_log_uniform(rng, 2, 8) if rng.random() < 0.45 else 1,
        sharpening=rng.uniform(-0.7, 1.3),
        interlaced=rng.random() < 0.15,
        jpeg_quality=int(rng.integers(30, 95)) if rng.random() < 0.6 else None,
    )
