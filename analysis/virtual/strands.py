"""The curves of tails and fibres."""

from dataclasses import dataclass

import numpy as np

from analysis.virtual.scatter import Floats, Points

LONGEST_UM = 48.0
STRAND = np.dtype(
    [
        (name, np.float32)
        for name in (
            "length_um",
            "phase_um",  # Phase delay times width, at the root.
            "taper",  # The share of that which is gone at the tip.
            "bend_per_um",
            "coil_per_um",
            "coil_from_um",
            "wave_rad",
            "wave_per_um",
            "beat_hz",
            "dip",  # Depth gained for each µm of length.
        )
    ]
)


@dataclass(frozen=True)
class Dots:
    """Things too thin to have a shape of their own. A strand is a row of them."""

    offset_um: Points
    """From the corner of the canvas, which keeps single precision exact enough."""
    height_um: Floats
    phase_um2: Floats
    """Phase delay times area."""
    smear_um: Floats
    """The width over which size or motion spreads it."""


def trace(
    strands: np.ndarray,
    root_um: Points,
    height_um: Floats,
    direction_rad: Floats,
    swing_rad: Floats,
    beat_rad: Floats,
    step_um: float,
    exposure_s: float = 0.0,
) -> Dots:
    """Follow each strand from its root, which is swung off the strand's mean direction."""

    def column(values: Floats) -> Floats:
        return values.astype(np.float32)[:, None]

    form = strands[:, None]
    along_um = np.arange(0.5, np.ceil(LONGEST_UM / step_um / 8) * 8, dtype=np.float32) * step_um
    growth = 1 - np.exp(-along_um / 9)
    angle = (
        column(direction_rad % (2 * np.pi))
        + column(swing_rad) * (1 - growth)
        + form["bend_per_um"] * along_um
        + form["coil_per_um"] * np.maximum(along_um - form["coil_from_um"], 0)
        + form["wave_rad"]
        * (growth * (0.6 + along_um / 60))
        * np.sin(form["wave_per_um"] * along_um - column(beat_rad % (2 * np.pi)))
    )
    steps = np.empty(angle.shape, np.complex64)
    steps.real, steps.imag = np.cos(angle), np.sin(angle)
    share = along_um / form["length_um"]
    sweep_um_per_s = 4 * form["beat_hz"] * form["wave_rad"] / form["wave_per_um"]
    return Dots(
        offset_um=root_um.astype(np.complex64)[:, None] + np.cumsum(steps, axis=1) * step_um,
        height_um=column(height_um) + form["dip"] * along_um,
        phase_um2=form["phase_um"] * step_um * (1 - form["taper"] * share) * (share < 1),
        smear_um=sweep_um_per_s * exposure_s * growth,
    )
