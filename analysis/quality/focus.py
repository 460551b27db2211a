"""Evidence of focus in one picture, judged tile by tile by a network.

No plain measure of sharpness will do: in phase contrast a head far out of focus is a set of
crisp rings, and dirt on the optics is always sharp.
"""

import numpy as np

from analysis.arrays import Floats
from analysis.engine.networks import Network
from analysis.engine.picture import Picture

TILE_PX = 128
OUTPUTS = ("sharp", "blurred")
_MOST_TILES_A_SIDE = 4


def focus_evidence(network: Network, picture: Picture) -> Floats:
    """For each tile, the probabilities of OUTPUTS. A tile that shows nothing has neither."""
    short_px = (TILE_PX - np.array(picture.contrast.shape)).clip(0)
    contrast = np.pad(picture.contrast, [(0, short) for short in short_px])
    tops, lefts = (
        np.linspace(0, side - TILE_PX, min(round(side / TILE_PX), _MOST_TILES_A_SIDE), dtype=int)
        for side in contrast.shape
    )
    tiles = [contrast[y : y + TILE_PX, x : x + TILE_PX] for y in tops for x in lefts]
    return network(np.stack(tiles)[:, None])
