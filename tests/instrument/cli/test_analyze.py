import csv
import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from analysis.results import SpecimenResult
from analysis.video.marks import STYLES
from tests.analysis.virtual_clips import filmed, write_stack, write_video


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    return write_stack(tmp_path_factory.mktemp("analyze") / "[red]é 1.tif")


def rows_of(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def test_the_printed_result_and_every_export_agree(motiscope, stack):
    exports = ["--json", "r.json", "--tracks", "t.csv", "--kinematics", "k.csv"]
    code, out, _ = motiscope("analyze", stack, *exports, "--report", "r.pdf")
    result = SpecimenResult.model_validate_json(Path("r.json").read_text())
    assert code == 0
    assert f"{result.concentration_m_per_ml.value:.1f} M/mL" in out
    assert "[red]é 1.tif" in out
    assert "research use only" in out
    tracks, sperm = rows_of("t.csv"), rows_of("k.csv")
    assert list(tracks[0]) == ["field", "frame", "track", "x", "y", "sperm"]
    assert {int(row["frame"]) for row in tracks} == set(range(48))
    assert {row["track"] for row in tracks if row["sperm"] == "1"} == {r["track"] for r in sperm}
    in_view = sum(float(row["time_in_view_s"]) for row in sperm) / result.fields[0].duration_s
    assert in_view == pytest.approx(result.sperm_assessed, abs=0.6)
    assert Path("r.pdf").read_bytes().count(b"/DCTDecode") == 1


def test_the_preparation_scales_the_result_which_can_be_piped(motiscope, stack):
    plain = json.loads(motiscope("analyze", stack, "--json", "-").out)
    options = ["--chamber", "Makler", "--dilution", 5, "--volume-ml", 3]
    scaled = json.loads(motiscope("analyze", stack, *options, "--json", "-").out)
    concentration = 10 * plain["concentration_m_per_ml"]["value"]
    assert scaled["concentration_m_per_ml"]["value"] == pytest.approx(concentration)
    assert scaled["total_count_m"]["value"] == pytest.approx(3 * concentration)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["o%d.mp4", "o.avi"])
def test_the_overlay_rings_each_sperm_in_its_grades_colour(motiscope, stack, name):
    exports = ["--tracks", "t.csv", "--kinematics", "k.csv"]
    assert motiscope("analyze", stack, "--overlay", name, *exports).code == 0
    assert motiscope("analyze", name, "--um-per-px", 0.5).refused("is an overlay")
    video = cv2.VideoCapture(str(Path(name).rename("plain" + Path(name).suffix)))
    assert video.get(cv2.CAP_PROP_FRAME_COUNT) == 48
    picture = [video.read()[1] for _ in range(11)][-1][..., ::-1].astype(float)
    tint = picture - picture.mean(axis=2, keepdims=True)
    grades = {row["track"]: row["grade"] for row in rows_of("k.csv")}
    marked, clear = [], []
    for row in rows_of("t.csv"):
        x, y = round(float(row["x"])), round(float(row["y"]))
        if row["frame"] == "10" and row["sperm"] == "1" and 20 < x < 380 and 20 < y < 280:
            hue = np.subtract(rgb := STYLES[grades[row["track"]]].rgb, np.mean(rgb))
            marked.append((tint[y - 16 : y + 17, x - 16 : x + 17] @ hue / (hue @ hue)).max() > 0.25)
            clear.append(np.abs(tint[y - 3 : y + 4, x - 3 : x + 4]).mean() < 8)
    assert len(marked) > 3
    assert all(marked)
    assert np.mean(clear) > 0.7


def test_a_cut_off_file_gives_a_result_and_says_how_much_was_read(motiscope):
    path = write_video(Path("cut.avi"), codec="MJPG")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
    code, out, _ = motiscope("analyze", path, "--um-per-px", 0.5)
    assert code == 0
    assert "of 48 frames" in " ".join(out.split())


def test_no_usable_field_is_a_failure_whose_files_hold_no_figure(motiscope):
    write_stack("dark.tif", filmed() // 100)
    outcome = motiscope("analyze", "dark.tif", "--json", "r.json", "--report", "r.pdf")
    assert outcome.refused("No field is usable")
    assert json.loads(Path("r.json").read_text())["concentration_m_per_ml"] is None


@pytest.mark.parametrize(
    ("arguments", "cause", "code"),
    [
        ("missing.mp4", "No such file", 1),
        ("empty.mp4", "empty", 1),
        ("text.mp4", "not a video", 1),
        ("one.png", "single picture", 1),
        ("v.avi", "--um-per-px", 1),
        ("v.avi --um-per-px nan", "the scale must be", 1),
        ("v.avi --um-per-px 0,495", "'--um-per-px': 0,495 is not a number", 2),
        ("v.avi --chamber neubauer", "'--chamber': 'neubauer' is not one of", 2),
        ("v.avi --depth-um 0", "--depth-um", 2),
        ("v.avi --chamber makler --depth-um 20", "10 µm deep", 2),
        ("v.avi --frobnicate", "--frobnicate", 2),
        ("v.avi --json no/r.json", "cannot write", 1),
        ("v.avi --tracks v.avi", "that is an input", 1),
        ("--overlay text.mp4 v.avi", "would replace a recording", 1),
        ("v.avi --json r --report r", "also given to --json", 1),
        ("v.avi --json - --tracks -", "standard output", 1),
        ("v.avi --overlay o.gif", ".mp4", 1),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(motiscope, arguments, cause, code):
    write_video(Path("v.avi"), filmed()[:3])
    cv2.imwrite("one.png", filmed()[0])
    Path("empty.mp4").touch()
    Path("text.mp4").write_text("hello")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert motiscope("analyze", *arguments.split()).refused(cause, code)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_help_imports_nothing_heavy():
    heavy = "{'numpy', 'cv2', 'pydantic', 'reportlab'}"
    script = f"import sys, instrument.cli.main; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
