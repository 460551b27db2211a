"""The whole recipe: examples, the detector, its tracklets, the classifier, two ONNX files."""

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

from analysis.engine.networks import CLASSIFIER_FILE, DETECTOR_FILE
from analysis.track.patches import PATCH_PX
from analysis.training.architectures import HeadDetector, TrackClassifier
from analysis.training.batches import classifier_loss, detector_loss
from analysis.training.clips import Clip
from analysis.training.crops import real_crops, virtual_crop
from analysis.training.looks import Examples, joined, real_looks, virtual_looks

VIRTUAL_CROPS = 6000
REAL_CROPS = 5000
DETECTOR_STEPS = 14000
VIRTUAL_SHOTS = 1200
CLASSIFIER_STEPS = 12000

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def train(clips: Sequence[Clip], folder: Path, effort: float = 1.0, seed: int = 0) -> None:
    """Effort scales the examples and the steps alike."""
    torch.manual_seed(seed)
    # Forking after PyTorch has started its threads can hang the child.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(torch.get_num_threads(), context, cv2.setNumThreads, (0,)) as workers:
        train_detector(clips, folder / DETECTOR_FILE, effort, workers)
        train_classifier(clips, folder, effort, workers)


def train_detector(clips: Sequence[Clip], file: Path, effort: float, workers: Executor) -> None:
    seeds = range(max(round(effort * VIRTUAL_CROPS), 1))
    each = max(round(effort * REAL_CROPS / max(len(clips), 1)), 1)
    from_clips = [workers.submit(real_crops, clip, each, n) for n, clip in enumerate(clips)]
    made = workers.map(virtual_crop, seeds, chunksize=20)
    virtual = np.stack(list(track(made, "Drawing crops", len(seeds))))
    real = np.concatenate([virtual[:0], *(crops.result() for crops in from_clips)])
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
    network = TrackClassifier()
    pools = [(_tensor(pool.planes), _tensor(pool.answers)) for pool in (virtual, real)]
    loss = partial(classifier_loss, network, *pools)
    _fit(network, loss, round(effort * CLASSIFIER_STEPS), 5e-3, "Training the classifier")
    _export(network, (1, 3, PATCH_PX, PATCH_PX), {0: "batch"}, folder / CLASSIFIER_FILE)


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
