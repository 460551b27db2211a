"""A bubble's meniscus throws light out of the lens: a thick dark band, longer than any clump."""

import cv2
import numpy as np

from analysis.engine.picture import COARSE_UM_PER_PX, Picture

DARKER_THAN = -0.33
SHORTEST_BAND_UM = 45.0
_THINNEST_BAND = np.ones((3, 3), np.uint8)


def shows_bubble(picture: Picture) -> bool:
    dark = (picture.contrast < DARKER_THAN).view(np.uint8)
    # Among glaring heads the plain background is darker than its local mean, too.
    dark &= picture.coarse < (1 + DARKER_THAN) * np.median(picture.coarse[::4, ::4])
    bands = cv2.morphologyEx(dark, cv2.MORPH_OPEN, _THINNEST_BAND)
    stats = cv2.connectedComponentsWithStats(bands)[2][1:]
    length_px = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT])
    return bool((length_px * COARSE_UM_PER_PX >= SHORTEST_BAND_UM).any())
