"""Labelled video: a folder with the recording, `clip.json` and `truth.csv`."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from analysis.arrays import Floats, Ints, Mask
from analysis.errors import InputError
from analysis.settings import UmPerPx
from analysis.training.shots import LabelledFrame
from analysis.video.recording import open_recording

SPERM_OF_UNKNOWN_BEAT = (1.0, 0.0, np.nan)


class _Description(BaseModel):
    video: str
    um_per_px: UmPerPx
    fps: float | None = Field(None, gt=0)


@dataclass(frozen=True)
class Clip:
    video: Path
    um_per_px: float
    fps: float | None
    frame: Ints
    is_sperm: Mask
    box_um: Floats

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            described = _Description.model_validate_json((folder / "clip.json").read_bytes())
            with (folder / "truth.csv").open(newline="") as file:
                rows = [row for row in csv.DictReader(file) if row["kind"] != "debris"]
        except (OSError, ValidationError) as error:
            raise InputError(f"{folder}: {error}") from error
        box_px = np.array([[float(row[key]) for key in "xywh"] for row in rows])
        return cls(
            folder / described.video,
            described.um_per_px,
            described.fps,
            np.array([int(row["frame"]) for row in rows]),
            np.array([row["kind"] == "sperm" for row in rows]),
            box_px * described.um_per_px,
        )

    def frames(self) -> Iterator[LabelledFrame]:
        """Frames with no label are taken as not labelled, and left out."""
        for frame in open_recording(self.video, self.fps).frames():
            here = self.frame == frame.number
            if here.any():
                heads_um = self.box_um[here & self.is_sperm, :2]
                yield LabelledFrame(
                    pixels=frame.pixels,
                    um_per_px=self.um_per_px,
                    time_s=frame.time_s,
                    heads_um=heads_um,
                    answers=np.tile(SPERM_OF_UNKNOWN_BEAT, (len(heads_um), 1)),
                    unresolved_um=self.box_um[here & ~self.is_sperm],
                    exact=False,
                )
