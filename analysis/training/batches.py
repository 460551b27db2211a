"""Draws and varies a batch of examples, and says how wrong a network is on it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import affine_grid, binary_cross_entropy_with_logits, grid_sample

from analysis.track.patches import SAMPLES
from analysis.training.looks import PLANE_LEVELS

CROPS = 24
CROP_PX = 80
REAL_CROPS = 11
MIXED_CROPS = 3
LOOKS = 48
REAL_LOOKS = 18
TILES = 24


def detector_loss(network: nn.Module, virtual: Tensor, real: Tensor) -> Tensor:
    shares = _shares(CROPS, REAL_CROPS if len(real) else 0)
    crops = torch.cat([_window(pool, n) for pool, n in zip((virtual, real), shares, strict=True)])
    # Contrasts nearly add, so laying one crop over another makes new crowds and crossings.
    over, under = crops[-MIXED_CROPS:], crops[-2 * MIXED_CROPS : -MIXED_CROPS].flip(-1)
    over[:, 0] += under[:, 0]
    over[:, 1] = torch.maximum(over[:, 1], under[:, 1])
    over[:, 2] *= under[:, 2]
    contrast, heat, known = _turned(crops).chunk(3, dim=1)
    logits = network(_regained(contrast))
    return 100 * binary_cross_entropy_with_logits(logits, heat, known * (1 + heat))


def classifier_loss(
    network: nn.Module, virtual: tuple[Tensor, Tensor], real: tuple[Tensor, Tensor]
) -> Tensor:
    shares = _shares(LOOKS, REAL_LOOKS if len(real[0]) else 0)
    view = [0, 1, 2 + int(torch.randint(SAMPLES, ()))]
    drawn = [
        (planes[rows][:, view], answers[rows])
        for (planes, answers), count in zip((virtual, real), shares, strict=True)
        for rows in [torch.randint(max(len(planes), 1), (count,))]
    ]
    planes = torch.cat([planes for planes, _ in drawn]) / PLANE_LEVELS
    answers = torch.cat([answers for _, answers in drawn])
    # Warping smooths the noise, so some examples are left as the analysis will see them.
    planes[LOOKS // 3 : -LOOKS // 16] = _warped(planes[LOOKS // 3 : -LOOKS // 16])
    planes = _turned(planes)
    gain = _each(planes, -0.5, 0.4).exp()
    planes = gain * planes / (1 + (gain - 1) * planes.abs())
    planes = planes + torch.randn_like(planes[:, :1]) * _each(planes, -0.04, 0.04).relu()
    return _error_where_known(network(planes), answers)


def focus_loss(network: nn.Module, tiles: Tensor, answers: Tensor) -> Tensor:
    rows = torch.randint(len(tiles), (TILES,))
    return _error_where_known(network(_regained(_turned(tiles[rows].float()))), answers[rows])


def _error_where_known(logits: Tensor, answers: Tensor) -> Tensor:
    weight = (~answers.isnan()).float()
    return binary_cross_entropy_with_logits(logits, answers.nan_to_num(), weight)


def _regained(contrast: Tensor) -> Tensor:
    contrast = contrast * _each(contrast, -0.5, 0.4).exp()
    return contrast + torch.randn_like(contrast) * _each(contrast, -0.01, 0.015).relu()


def _shares(batch: int, real: int) -> tuple[int, int]:
    return batch - real, real


def _window(pool: Tensor, count: int) -> Tensor:
    top, left = torch.randint(pool.shape[-1] - CROP_PX + 1, (2,)).tolist()
    rows = torch.randint(max(len(pool), 1), (count,))
    return pool[:, :, top : top + CROP_PX, left : left + CROP_PX][rows].float()


def _turned(batch: Tensor) -> Tensor:
    turned = batch.rot90(int(torch.randint(4, ())), (2, 3))
    return turned.flip(-1) if torch.rand(()) < 0.5 else turned


def _warped(planes: Tensor) -> Tensor:
    angle, zoom = _each(planes, 0, 2 * torch.pi).flatten(), _each(planes, -0.2, 0.2).flatten().exp()
    cos, sin = zoom * angle.cos(), zoom * angle.sin()
    dx, dy = 0.025 * torch.randn(2, len(planes))
    warp = torch.stack([cos, -sin, dx, sin, cos, dy], dim=1).view(-1, 2, 3)
    grid = affine_grid(warp, list(planes.shape), align_corners=False)
    return grid_sample(planes, grid, padding_mode="reflection", align_corners=False)


def _each(batch: Tensor, low: float, high: float) -> Tensor:
    """One uniform number for each example."""
    return torch.empty(len(batch), 1, 1, 1).uniform_(low, high)
