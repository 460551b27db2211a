"""Positions of moving heads in the pictures that the detector skips, at a tenth of its cost."""

import cv2
import numpy as np

from analysis.arrays import Floats, Mask
from analysis.engine.picture import Picture

WINDOW_PX = (9, 9)
LARGEST_SWERVE_UM = 4.0


def follow(
    seen: Picture, seen_um: Floats, skipped: Picture, expected_um: Floats
) -> tuple[Floats, Mask]:
    """Where heads of one picture are in a near one, and for which of them that is sure."""
    seen_px, expected_px = (
        seen.to_px(xy_um, seen.coarse).astype(np.float32) for xy_um in (seen_um, expected_um)
    )
    found_px, held, _ = cv2.calcOpticalFlowPyrLK(
        seen.coarse,
        skipped.coarse,
        seen_px,
        expected_px,
        winSize=WINDOW_PX,
        maxLevel=0,
        criteria=(cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    found_um = skipped.to_um(np.asarray(found_px, float), skipped.coarse)
    near = np.hypot(*(found_um - expected_um).T) < LARGEST_SWERVE_UM
    return found_um, near & (held[:, 0] == 1)
