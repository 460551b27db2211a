"""The whole recipe: examples, the detector, its tracklets, the classifier, the focus judge."""

import multiprocessing
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn

from analysis.arrays import Floats
from analysis.engine.networks import CLASSIFIER_FILE, DETECTOR_FILE, FOCUS_FILE
from analysis.quality.focus import TILE_PX
from analysis.track.patches import PATCH_PX
from analysis.training.architectures import FocusJudge, HeadDetector, TrackClassifier
from analysis.training.batches import classifier_loss, detector_loss, focus_loss
from analysis.training.clips import Clip
from analysis.training.crops import real_crops, virtual_crop
from analysis.training.looks import Examples, joined, real_looks, virtual_looks
from analysis.training.tiles import virtual_tile

VIRTUAL_CROPS = 6000
REAL_CROPS = 5000
DETECTOR_STEPS = 14000
VIRTUAL_SHOTS = 1200
CLASSIFIER_STEPS = 12000
FOCUS_TILES = 4000
FOCUS_STEPS = 4000

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def train(clips: Sequence[Clip], folder: Path, effort: float = 1.0, seed: int = 0) -> None:
    """Effort scales the examples and the steps alike."""
    torch.manual_seed(seed)
    # Forking after PyTorch has started its threads can hang the child.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(torch.get_num_threads(), context, cv2.setNumThreads, (0,)) as workers:
        train_detector(clips, folder / DETECTOR_FILE, effort, workers)
        train_classifier(clips, folder, effort, workers)
        train_focus_judge(folder / FOCUS_FILE, effort, workers)


def train_detector(clips: Sequence[Clip], file: Path, effort: float, workers: Executor) -> None:
    seeds = range(max(round(effort * VIRTUAL_CROPS), 1))
    each = max(round(effort * REAL_CROPS / max(len(clips), 1)), 1)
    from_clips = [workers.submit(real_crops, clip, each, n) for n, clip in enumerate(clips)]
    made = workers.map(virtual_crop, seeds, chunksize=20)
    virtual = np.stack(list(track(made, "Drawing crops", len(seeds))))
    real = np.concatenate([virtual[:0], *(crops.result() for crops in from_clips)])
    fit_detector(virtual, real, effort, file)


def fit_detector(virtual: Floats, real: Floats, effort: float, file: Path) -> None:
    network = HeadDetector()
    loss = partial(detector_loss, network, _tensor(virtual), _tensor(real))
    _fit(network, loss, round(effort * DETECTOR_STEPS), 1e-2, "Training the detector")
    _export(nn.Sequential(network, nn.Sigmoid()), (1, 1, 64, 64), {2: "rows", 3: "columns"}, file)


def train_classifier(clips: Sequence[Clip], folder: Path, effort: float, workers: Executor) -> None:
    detector_file = folder / DETECTOR_FILE
    from_clips = [
        workers.submit(real_looks, detector_file, clip, by_edges)
        for clip in clips
        for by_edges in (False, True)
    ]
    # Other scenes than the detector's, so that its mistakes are those it will make in use.
    seeds = range(10**6, 10**6 + max(round(effort * VIRTUAL_SHOTS), 1))
    made = workers.map(partial(virtual_looks, detector_file), seeds, chunksize=4)
    virtual = joined(list(track(made, "Tracking virtual specimens", len(seeds))))
    none = Examples(virtual.planes[:0], virtual.answers[:0])
    real = joined([none, *(looks.result() for looks in from_clips)])
    fit_classifier(virtual, real, effort, folder / CLASSIFIER_FILE)


def fit_classifier(virtual: Examples, real: Examples, effort: float, file: Path) -> None:
    network = TrackClassifier()
    pools = [(_tensor(pool.planes), _tensor(pool.answers)) for pool in (virtual, real)]
    loss = partial(classifier_loss, network, *pools)
    _fit(network, loss, round(effort * CLASSIFIER_STEPS), 5e-3, "Training the classifier")
    _export(network, (1, 3, PATCH_PX, PATCH_PX), {0: "batch"}, file)


def train_focus_judge(file: Path, effort: float, workers: Executor) -> None:
    seeds = range(2 * 10**6, 2 * 10**6 + max(round(effort * FOCUS_TILES), 1))
    made = track(workers.map(virtual_tile, seeds, chunksize=20), "Drawing tiles", len(seeds))
    tiles, answers = (_tensor(np.stack(column)) for column in zip(*made, strict=True))
    network = FocusJudge()
    loss = partial(focus_loss, network, tiles, answers)
    _fit(network, loss, round(effort * FOCUS_STEPS), 5e-3, "Training the focus judge")
    _export(nn.Sequential(network, nn.Sigmoid()), (1, 1, TILE_PX, TILE_PX), {0: "batch"}, file)


def _tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array).to(DEVICE)


def _fit(
    network: nn.Module, loss: Callable[[], Tensor], steps: int, rate: float, title: str
) -> None:
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps + 20, pct_start=0.1)
    for _ in track(range(steps), title):
        optimiser.zero_grad()
        torch.autograd.backward(loss())
        optimiser.step()
        schedule.step()


def _export(network: nn.Module, shape: tuple[int, ...], free: dict[int, str], file: Path) -> None:
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but the newer one writes source paths into the file.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.cpu().eval(),
            (torch.zeros(shape),),
            file,
            input_names=["input"],
            dynamic_axes={"input": free},
            opset_version=17,
            dynamo=False,
        )
