"""The detector's examples: a square of contrast, the heat map wanted, and where that is known."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from analysis.arrays import Floats
from analysis.engine.picture import COARSE_UM_PER_PX, FINE_UM_PER_PX, Picture
from analysis.training.clips import Clip
from analysis.training.shots import LabelledFrame, virtual_shot

SIDE_UM = 128
HEAD_SIGMA_UM = 1.4
UNLABELLED_EDGE_UM = 5


def virtual_crop(seed: int) -> Floats:
    return _example(next(virtual_shot(seed, SIDE_UM, longest_s=0)))


def real_crops(clip: Clip, count: int, seed: int) -> Floats:
    rng = np.random.default_rng(seed)
    labelled = len(np.unique(clip.frame))
    from_each = np.bincount(rng.integers(labelled, size=count), minlength=labelled)
    return np.stack(
        [
            _example(_through_other_optics(frame, rng))
            for frame, wanted in zip(clip.frames(), from_each, strict=False)
            for _ in range(wanted)
        ]
    )


def _through_other_optics(frame: LabelledFrame, rng: Generator) -> LabelledFrame:
    """A turned, zoomed and dulled square of it, since there are only a few real specimens."""
    zoom = np.exp(rng.uniform(-0.25, 0.2))
    size_um = np.array(frame.pixels.shape[::-1]) * frame.um_per_px
    margin_um = np.minimum(SIDE_UM / 2.2, size_um / 2)
    centre_um = rng.uniform(margin_um, size_um - margin_um)
    angle = rng.uniform(0, 2 * np.pi)
    turn = zoom * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    shift_um = SIDE_UM / 2 - turn @ centre_um

    source = Picture.from_pixels(frame.pixels, frame.um_per_px)
    um_per_px = size_um / source.fine.shape[::-1]
    warp = np.column_stack([turn * um_per_px, turn @ (um_per_px / 2) + shift_um]) / FINE_UM_PER_PX
    warp[:, 2] -= 0.5
    side_px = round(SIDE_UM / FINE_UM_PER_PX)
    light = cv2.warpAffine(
        source.fine.astype(np.float32),
        warp,
        (side_px, side_px),
        flags=cv2.INTER_CUBIC,
        borderValue=cv2.mean(source.fine)[0],
    )
    if rng.random() < 0.35:
        light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.5, 1.8))
    light = 255 * (light.clip(0, 255) / 255) ** rng.uniform(0.7, 1.3) * rng.uniform(0.7, 1.4)

    # The labels are unreliable along the frame's edge, so a box lies over each side.
    width, height = size_um
    strip = 2 * UNLABELLED_EDGE_UM
    along = np.arange(0, max(size_um), UNLABELLED_EDGE_UM)
    edges = [(x, y, strip, strip) for x in along for y in (0, height)]
    edges += [(x, y, strip, strip) for y in along for x in (0, width)]
    boxes_um = np.vstack([frame.unresolved_um, edges])
    return replace(
        frame,
        pixels=light.clip(0, 255).round().astype(np.uint8),
        um_per_px=FINE_UM_PER_PX,
        heads_um=frame.heads_um @ turn.T + shift_um,
        unresolved_um=np.hstack([boxes_um[:, :2] @ turn.T + shift_um, zoom * boxes_um[:, 2:]]),
    )


def _example(frame: LabelledFrame) -> Floats:
    picture = Picture.from_pixels(frame.pixels, frame.um_per_px)
    heat, known = np.zeros_like(picture.contrast), np.ones_like(picture.contrast)
    along_px = np.arange(len(heat), dtype=np.float32)
    for centre_px in picture.to_px(frame.heads_um, heat):
        away_um = (along_px - centre_px[:, None].astype(np.float32)) * COARSE_UM_PER_PX
        across, down = np.exp(-0.5 * (away_um / HEAD_SIGMA_UM) ** 2)
        np.maximum(heat, np.outer(down, across), out=heat)
    centres_px = picture.to_px(frame.unresolved_um[:, :2], heat).round().astype(int)
    for centre, box_um in zip(centres_px.tolist(), frame.unresolved_um[:, 2:], strict=True):
        cv2.circle(known, centre, round(box_um.max() / 2 / COARSE_UM_PER_PX), 0, -1)
    side_px = round(SIDE_UM / COARSE_UM_PER_PX)
    planes = np.stack([picture.contrast, heat, known])
    return planes[:, :side_px, :side_px].astype(np.float16)
