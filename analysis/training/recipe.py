"""The whole recipe: learn from the virtual specimen, then adapt to labelled clips."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import cv2
import numpy as np
import torch
from rich.progress import track
from torch import Tensor, nn

from analysis.engine.networks import CLASSIFIER_FILE, DETECTOR_FILE, FOCUS_FILE
from analysis.quality.focus import TILE_PX
from analysis.track.patches import PATCH_PX
from analysis.training.architectures import FocusJudge, HeadDetector, TrackClassifier
from analysis.training.batches import classifier_loss, detector_loss, focus_loss
from analysis.training.clips import Clip
from analysis.training.crops import real_crops, virtual_crop
from analysis.training.fitting import export, fit
from analysis.training.looks import Examples, joined, real_looks, virtual_looks
from analysis.training.tiles import virtual_tile

VIRTUAL_CROPS = 7000
DETECTOR_STEPS = 16000
VIRTUAL_SHOTS = 1400
CLASSIFIER_STEPS = 26000
FOCUS_TILES = 4000
FOCUS_STEPS = 4000
REAL_CROPS = 4000
ADAPTING_STEPS = 3000

Example = TypeVar("Example")


@dataclass(frozen=True)
class Foundation:
    """All that comes from the virtual specimen alone, and so is the same whatever the clips."""

    detector: HeadDetector
    crops: Tensor
    classifier: TrackClassifier
    looks: tuple[Tensor, Tensor]
    focus_judge: FocusJudge


@dataclass(frozen=True)
class Trainer:
    workers: Executor
    effort: float
    """Scales the examples and the steps alike."""

    def foundation(self) -> Foundation:
        detector, crops = self.virtual_detector()
        return Foundation(detector, crops, *self.virtual_classifier(detector), self.focus_judge())

    def virtual_detector(self) -> tuple[HeadDetector, Tensor]:
        crops = torch.from_numpy(np.stack(self._drawn(virtual_crop, 0, VIRTUAL_CROPS, "crops")))
        detector = HeadDetector()
        loss = partial(detector_loss, detector, crops, crops[:0])
        fit(detector, loss, self.effort * DETECTOR_STEPS, 1e-2, "Training the detector")
        return detector, crops

    def virtual_classifier(
        self, detector: HeadDetector
    ) -> tuple[TrackClassifier, tuple[Tensor, Tensor]]:
        with TemporaryDirectory() as scratch:
            tracked = partial(virtual_looks, _export_detector(detector, Path(scratch)))
            # Other scenes than the detector's, so that its mistakes are those it makes in use.
            looks = _tensors(self._drawn(tracked, 10**6, VIRTUAL_SHOTS, "tracks"))
        classifier = TrackClassifier()
        loss = partial(classifier_loss, classifier, looks, (looks[0][:0], looks[1][:0]))
        fit(classifier, loss, self.effort * CLASSIFIER_STEPS, 4e-3, "Training the classifier")
        return classifier, looks

    def focus_judge(self) -> FocusJudge:
        drawn = self._drawn(virtual_tile, 2 * 10**6, FOCUS_TILES, "tiles")
        tiles, answers = (torch.from_numpy(np.stack(one)) for one in zip(*drawn, strict=True))
        judge = FocusJudge()
        loss = partial(focus_loss, judge, tiles, answers)
        fit(judge, loss, self.effort * FOCUS_STEPS, 5e-3, "Training the focus judge")
        return judge

    def write_networks(self, foundation: Foundation, clips: Sequence[Clip], folder: Path) -> None:
        detector = self.adapted_detector(foundation.detector, foundation.crops, clips)
        classifier = self.adapted_classifier(foundation, clips, _export_detector(detector, folder))
        export(classifier, (1, 3, PATCH_PX, PATCH_PX), {0: "batch"}, folder / CLASSIFIER_FILE)
        judge = nn.Sequential(foundation.focus_judge, nn.Sigmoid())
        export(judge, (1, 1, TILE_PX, TILE_PX), {0: "batch"}, folder / FOCUS_FILE)

    def adapted_detector(
        self, start: HeadDetector, virtual: Tensor, clips: Sequence[Clip]
    ) -> HeadDetector:
        detector = deepcopy(start)
        if clips:
            each = [self._scaled(REAL_CROPS / len(clips))] * len(clips)
            crops = list(self.workers.map(real_crops, clips, each, range(len(clips))))
            loss = partial(detector_loss, detector, virtual, torch.from_numpy(np.vstack(crops)))
            fit(detector, loss, self.effort * ADAPTING_STEPS, 4e-3, "Adapting the detector")
        return detector

    def adapted_classifier(
        self, foundation: Foundation, clips: Sequence[Clip], detector_file: Path
    ) -> TrackClassifier:
        classifier = deepcopy(foundation.classifier)
        if clips:
            tracked = [
                self.workers.submit(real_looks, detector_file, clip, by_edges)
                for clip in clips
                for by_edges in (False, True)
            ]
            looks = _tensors([one.result() for one in tracked])
            loss = partial(classifier_loss, classifier, foundation.looks, looks)
            fit(classifier, loss, self.effort * ADAPTING_STEPS, 1e-3, "Adapting the classifier")
        return classifier

    def _drawn(
        self, draw: Callable[[int], Example], first_seed: int, count: int, name: str
    ) -> list[Example]:
        seeds = range(first_seed, first_seed + self._scaled(count))
        return list(
            track(self.workers.map(draw, seeds, chunksize=4), f"Drawing {name}", len(seeds))
        )

    def _scaled(self, count: float) -> int:
        return max(round(self.effort * count), 1)


@contextmanager
def trainer(effort: float = 1.0, seed: int = 0) -> Iterator[Trainer]:
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    # Forking after PyTorch has started its threads can hang the child.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(torch.get_num_threads(), context, cv2.setNumThreads, (0,)) as workers:
        yield Trainer(workers, effort)


def _export_detector(detector: HeadDetector, folder: Path) -> Path:
    file = folder / DETECTOR_FILE
    export(nn.Sequential(detector, nn.Sigmoid()), (1, 1, 64, 64), {2: "rows", 3: "columns"}, file)
    return file


def _tensors(parts: list[Examples]) -> tuple[Tensor, Tensor]:
    planes, answers = joined(parts)
    return torch.from_numpy(planes), torch.from_numpy(answers)
