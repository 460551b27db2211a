"""A lab's labelled clip, as far as the examples that the networks learn from."""

import json

import cv2
import numpy as np
import pytest

from analysis.engine.networks import DETECTOR_FILE, SHIPPED_FOLDER
from analysis.errors import InputError
from analysis.training.clips import Clip
from analysis.training.crops import real_crops
from analysis.training.looks import real_looks
from tests.specimens import film, microscope


@pytest.fixture
def folder(tmp_path):
    scope = microscope("positive-phase", size_px=(400, 300), seed=31, debris=3)
    video = cv2.VideoWriter(
        str(tmp_path / "v.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, (400, 300)
    )
    rows = ["Labels of Monday", "Frame;Kind;X;Y;W;H"]
    for frame in film(scope, seconds=0.7):
        video.write(scope.in_colour(frame.pixels))
        seen = scope.objects_in_view(frame.time_s)
        heads = np.column_stack([seen.x_px, seen.y_px])[seen.kind == "sperm"]
        rows += [f"{frame.number};Sperm;{x:.2f};{y:.2f};16;16".replace(".", ",") for x, y in heads]
    video.release()
    (tmp_path / "truth.csv").write_text("\r\n".join(rows), "utf-8-sig")
    (tmp_path / "clip.json").write_text(json.dumps({"video": "v.avi", "um_per_px": 0.5}))
    return tmp_path


def test_turned_crops_keep_their_labels_on_the_bright_heads(folder):
    contrast, heat, _ = real_crops(Clip.load(folder), 10, seed=0).astype(float).swapaxes(0, 1)
    assert np.average(contrast, weights=heat**2) > 0.4 > 0.05 > abs(contrast.mean())


def test_tracklets_are_answered_from_the_labels(folder):
    clip = Clip.load(folder)
    sperm = real_looks(SHIPPED_FOLDER / DETECTOR_FILE, clip, by_edges=False).answers[:, 0]
    assert sperm.sum() == pytest.approx((clip.frame == 10).sum(), rel=0.25)
    assert (sperm == 0).any()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3;spem;5;5;9;9", "column Kind: the kind must be"),
        ("900;sperm;5;5;9;9", "column Frame: the video has no such frame"),
        ("3;sperm;5000;5;9;9", "column X: this is outside"),
    ],
)
def test_a_wrong_label_is_named(folder, row, cause):
    with (folder / "truth.csv").open("a") as file:
        file.write(f"\r\n{row}")
    with pytest.raises(InputError, match=cause):
        Clip.load(folder)
