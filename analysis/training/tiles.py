"""The focus network's examples: virtual slides, crowded to empty, at any height of the stage."""

import cv2
import numpy as np
from numpy.random import Generator

from analysis.arrays import Floats
from analysis.engine.picture import COARSE_UM_PER_PX, FINE_UM_PER_PX, Picture
from analysis.quality.focus import TILE_PX
from analysis.training.shots import FIRST_TRAINING_SEED
from analysis.virtual.microscope import VirtualMicroscope
from analysis.virtual.scenes import random_scene

# Between the two, a field may be taken or refused.
FOCUSED_WITHIN_UM = 7.0
BLURRED_FROM_UM = 12.0
# Further out, a sparse slide looks like an empty one.
INVISIBLE_FROM_UM = 40.0
_SIDE_PX = round(TILE_PX * COARSE_UM_PER_PX / FINE_UM_PER_PX)


def virtual_tile(seed: int) -> tuple[Floats, Floats]:
    """A tile of contrast, and the network's outputs as 0 or 1, or NaN where either will do."""
    rng = np.random.default_rng([seed, 4])
    microscope = _microscope(seed, rng)
    focused = rng.random() < 0.6
    off_um = rng.uniform(0, FOCUSED_WITHIN_UM) if focused else BLURRED_FROM_UM + rng.exponential(16)
    # Bright field shows cells better on its dark side.
    z_um = 2 * (microscope.optics.mode == "bright-field") + rng.choice([-1, 1]) * off_um
    pixels = microscope.render(0, z_um=z_um)
    if focused and rng.random() < 0.2:
        focused = False
        blurred = cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), rng.uniform(4, 14))
        noise = rng.normal(0, max(rng.uniform(-2, 3), 0), pixels.shape)
        pixels = (blurred + noise).clip(0, 255).round().astype(np.uint8)
    kinds = microscope.objects_in_view(0).kind
    plain = np.isin(kinds, ["speck", "dirt", "fibre"], invert=True).any()
    shown = 1.0 if plain else np.nan if microscope.recipe.debris else 0.0
    visible = shown if off_um < INVISIBLE_FROM_UM else np.nan
    answers = (shown, 0.0) if focused else (0.0, visible)
    contrast = Picture.from_pixels(pixels, FINE_UM_PER_PX).contrast
    return contrast[None].astype(np.float16), np.array(answers, np.float32)


def _microscope(seed: int, rng: Generator) -> VirtualMicroscope:
    usual = random_scene(FIRST_TRAINING_SEED + seed, _SIDE_PX, _SIDE_PX, FINE_UM_PER_PX).microscope
    sperm, debris = (rng.choice([1, 0.1, 0], p=[0.55, 0.2, 0.25]) for _ in range(2))
    fewer = {
        "concentration_m_per_ml": sperm * usual.recipe.concentration_m_per_ml,
        "debris": debris * usual.recipe.debris,
    }
    dirty = {"dirt": int(rng.integers(7))}
    return VirtualMicroscope(
        usual.recipe.model_copy(update=fewer), usual.optics.model_copy(update=dirty)
    )
