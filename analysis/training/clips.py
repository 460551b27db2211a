"""Labelled video: a folder with the recording, `clip.json` and `truth.csv`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from analysis.arrays import Floats, Ints
from analysis.errors import InputError
from analysis.settings import UmPerPx
from analysis.tables import read_table
from analysis.training.shots import LabelledFrame
from analysis.video.recording import open_recording

KINDS = ("sperm", "debris", "unresolved")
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
    kind: NDArray[np.str_]
    box_um: Floats

    @classmethod
    def load(cls, folder: Path) -> Self:
        described = _described(folder / "clip.json")
        recording = open_recording(folder / described.video, described.fps)
        labels = read_table(folder / "truth.csv", ["frame", "kind", "x", "y", "w", "h"])
        kind = np.char.lower(labels.texts("kind"))
        frame = labels.whole_numbers("frame")
        box_px = np.column_stack([labels.decimals(column) for column in "xywh"])
        size_px = np.array([recording.width, recording.file_height])
        outside = np.abs(box_px[:, :2] / size_px - 0.5) > 0.6
        for column, wrong, cause in (
            ("kind", ~np.isin(kind, KINDS), f"the kind must be one of {', '.join(KINDS)}"),
            ("frame", frame < 0, "frames count from 0"),
            ("frame", frame >= (recording.frame_count or np.inf), "the video has no such frame"),
            ("x", outside[:, 0], "this is outside the picture"),
            ("y", outside[:, 1], "this is outside the picture"),
        ):
            if wrong.any():
                raise labels.error(int(wrong.argmax()), column, cause)
        if box_px[:, :2].max() <= 1:
            raise InputError(f"{labels.name}: x and y must be pixels, not shares of the picture")
        box_px[:, 1::2] *= recording.height / recording.file_height
        return cls(
            recording.path,
            described.um_per_px,
            described.fps,
            frame,
            kind,
            box_px * described.um_per_px,
        )

    def frames(self) -> Iterator[LabelledFrame]:
        """Frames with no label are taken as not labelled, and left out."""
        for frame in open_recording(self.video, self.fps).frames():
            here = self.frame == frame.number
            if here.any():
                heads_um = self.box_um[here & (self.kind == "sperm"), :2]
                yield LabelledFrame(
                    pixels=frame.pixels,
                    um_per_px=self.um_per_px,
                    time_s=frame.time_s,
                    heads_um=heads_um,
                    answers=np.tile(SPERM_OF_UNKNOWN_BEAT, (len(heads_um), 1)),
                    unresolved_um=self.box_um[here & (self.kind == "unresolved")],
                    exact=False,
                )


def _described(file: Path) -> _Description:
    try:
        return _Description.model_validate_json(file.read_text("utf-8-sig", errors="replace"))
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(": ".join(map(str, [file, *problem["loc"], problem["msg"]]))) from error
