"""A few seconds of labelled frames, real or virtual: what both networks learn from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.arrays import Floats
from analysis.frame import Gray
from analysis.virtual.scenes import random_scene

# Benchmarks and tests use seeds below this, so that none of their specimens was trained on.
FIRST_TRAINING_SEED = 10**9


@dataclass(frozen=True)
class LabelledFrame:
    pixels: Gray
    um_per_px: float
    time_s: float
    heads_um: Floats
    """The centres of sperm heads and of counting beads."""
    answers: Floats
    """For each head, the classifier's outputs as 0 or 1, or NaN where the labels do not say."""
    unresolved_um: Floats
    """Rows of x, y, width and height: clusters and pinheads, which teach nothing either way."""
    exact: bool
    """False for people's labels, whose centres wander and which miss a sperm now and then."""


def virtual_shot(seed: int, side_um: int, longest_s: float) -> Iterator[LabelledFrame]:
    rng = np.random.default_rng([seed, 1])
    um_per_px = float(rng.choice([0.5, 0.35, 0.7, 1.0], p=[0.7, 0.1, 0.1, 0.1]))
    side_px = round(side_um / um_per_px)
    microscope, z_um = random_scene(FIRST_TRAINING_SEED + seed, side_px, side_px, um_per_px)
    rate_hz = rng.choice([15, 25, 30], p=[0.3, 0.3, 0.4])
    for number in range(max(round(rng.uniform(0.35, 1) * longest_s * rate_hz), 1)):
        time_s = number / rate_hz
        objects = microscope.objects_in_view(time_s, z_um=z_um)
        sperm, bead = objects.kind == "sperm", objects.kind == "bead"
        answers = np.column_stack([sperm, bead, sperm & (objects.grade != "immotile")])
        yield LabelledFrame(
            pixels=microscope.render(time_s, z_um=z_um),
            um_per_px=um_per_px,
            time_s=time_s,
            heads_um=(np.column_stack([objects.x_px, objects.y_px])[sperm | bead] + 0.5)
            * um_per_px,
            answers=answers[sperm | bead].astype(float),
            unresolved_um=np.zeros((0, 4)),
            exact=True,
        )
