import json
from pathlib import Path
from xml.etree import ElementTree

import pytest


def write_pairs(header="x,y", sign=1):
    rows = [f"{x},{200 * (sign < 0) + sign * (1.5 * x + 2 + x % 3 / 10)}" for x in range(5, 100, 5)]
    Path("pairs.csv").write_text("\n".join([header, *rows]))


def test_a_fit_is_printed_saved_and_plotted(motiscope):
    write_pairs("Count,Reference (M/mL)")
    options = ["--x", "count", "--y", "reference", "--json", "fit.json"]
    code, out, _ = motiscope("calibrate", "fit", "pairs.csv", *options, "--plot", "fit.svg")
    saved = json.loads(Path("fit.json").read_text())
    assert (code, saved["method"]) == (0, "equivariant")
    assert "from 19 pairs" in out
    assert saved["alpha"]["value"] == pytest.approx(1.5, abs=0.01)
    assert saved["beta"]["low"] <= 2.1 <= saved["beta"]["high"]
    assert len(ElementTree.parse("fit.svg").findall(".//{*}circle")) == 2 * 19


def test_json_can_be_piped_and_the_plot_be_a_pdf(motiscope):
    write_pairs()
    options = ["--method", "classical", "--json", "-", "--plot", "fit.PDF"]
    out = motiscope("calibrate", "fit", "pairs.csv", *options).out
    assert json.loads(out)["method"] == "classical"
    assert Path("fit.PDF").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("options", "cause", "code"),
    [
        ("--json fit.json", "falling", 1),
        ("--y reference", "found 'x, y'", 1),
        ("--y X", "same column", 2),
        ("--json pairs.csv", "that is an input", 1),
        ("--plot fit.png", ".svg or .pdf", 2),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(motiscope, options, cause, code):
    write_pairs(sign=-1)
    assert motiscope("calibrate", "fit", "pairs.csv", *options.split()).refused(cause, code)
    assert list(Path().iterdir()) == [Path("pairs.csv")]
