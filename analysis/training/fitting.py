"""Gradient descent on one network, and its export."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path

import torch
from rich.progress import track
from torch import Tensor, nn


def fit(
    network: nn.Module, loss: Callable[[], Tensor], steps: float, rate: float, title: str
) -> None:
    network.train()
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload, unused-ignore]
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, int(steps) + 20, pct_start=0.1)
    for _ in track(range(int(steps)), title):
        optimiser.zero_grad()
        torch.autograd.backward(loss())
        optimiser.step()
        schedule.step()


def export(network: nn.Module, shape: tuple[int, ...], free: dict[int, str], file: Path) -> None:
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but the newer one writes source paths into the file.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            deepcopy(network).eval(),
            (torch.zeros(shape),),
            file,
            input_names=["input"],
            dynamic_axes={"input": free},
            opset_version=17,
            dynamo=False,
        )
