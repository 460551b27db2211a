import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.api import AnalysisSettings, Calibration, Preparation, analyze, summarize
from analysis.results import Flag
from analysis.settings import Corrections
from instrument.report.details import Details, Signature, TrackPicture, frame_to_show
from instrument.report.page import report_pdf
from tests.analysis.virtual_clips import filmed, write_stack

pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler reads the page")

NOON = datetime(2026, 5, 12, 12, tzinfo=UTC)


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    return analyze(write_stack(tmp_path_factory.mktemp("report") / "a.tif")).fields[0]


@pytest.fixture(scope="module")
def details(field):
    frame = frame_to_show(field)
    return Details("S-1", picture=TrackPicture(field, 1, frame, filmed()[frame]))


def read(pdf, mode="-raw"):
    text = subprocess.check_output(["pdftotext", mode, "-", "-"], input=pdf).decode()
    assert text.count("\f") + text.count("<page ") == 1
    return " ".join(text.split())


def page(result, details, **changes):
    return read(report_pdf(result, replace(details, **changes)))


def test_the_page_holds_the_figures_and_what_made_them(field, details):
    line = Calibration(version=4, predictor="count", alpha=1.25, beta=0.5)
    result = summarize(
        [field.measurement] * 3,
        Preparation(volume_ml=2),
        calibration=line,
        corrections=Corrections(excluded_fields=(1,)),
    )
    text = page(result, details)
    for figure in (
        result.concentration_m_per_ml,
        result.total_count_m,
        result.motility_percent.slow,
    ):
        assert re.search(f"{figure.value:.1f} \\S+ {figure.low:.1f} to {figure.high:.1f}", text)
    for words in (
        *("S-1", "16 M/mL", "Calibration 4", "α = 1.25", "on review: field 2", "PRELIMINARY"),
        *("For research use only", result.provenance.grading, result.provenance.model_version),
        *(flag.message for flag in result.flags),
    ):
        assert words in text
    assert not re.search("SIMULATED|REPLAYED|APPROVED|fertil|None", text)


def test_approval_and_amendment(field, details):
    result = summarize([field.measurement])
    approval, amendment = Signature("Ng", NOON, "QC is due"), Signature("Ito", NOON, "A clump")
    approved = page(result, details, approval=approval, version=1)
    assert "Approved by Ng, 2026-05-12 12:00 UTC. Reason: QC is due" in approved
    assert not re.search("preliminary|amended", approved, re.IGNORECASE)
    amended = page(result, details, amendment=amendment, version=2)
    assert "AMENDED · PRELIMINARY, version 2" in amended
    assert "Reason: A clump" in amended


@pytest.mark.parametrize("source", ["simulated", "replayed"])
def test_an_exam_of_no_real_slide_is_marked(field, details, source):
    assert f"{source.upper()}:" in page(summarize([field.measurement], source=source), details)


def test_what_was_not_measured_is_not_shown(field, details):
    empty = field.measurement.model_copy(update={"tracks": ()})
    beads = summarize([field.measurement], settings=AnalysisSettings(counting="beads"))
    pages = {
        "none seen under": page(summarize([empty]), details),
        "No result": page(summarize([]), details, picture=None),
        "Bead concentration": page(beads, details),
    }
    for words, text in pages.items():
        assert words in text
        assert not re.search("Total motility|VCL|zoosperm", text)
    assert "WHO 6" not in pages["Bead concentration"]


def test_names_print_as_typed_or_by_their_numbers(field, details):
    result = summarize([field.measurement])
    typed = "Łódź Nguyễn Ελένη Ирина <b>&amp;</b> <img src='x'/>"
    text = page(result, details, lab_name=typed, operator="Jose\u0301")
    assert typed in text
    assert "José" in text
    assert "U+" not in text
    text = page(result, details, approval=Signature("王\u202e", NOON))
    assert "[U+738B][U+202E]" in text
    assert "cannot print" in text


@pytest.mark.parametrize(("paper", "width"), [("a4", 595), ("letter", 612)])
def test_long_texts_and_many_flags_stay_inside_one_page(field, details, paper, width):
    flags = tuple(Flag(code="x", message=f"flag{n} " + "and more " * 20) for n in range(30))
    long = Signature("N" * 64, NOON, "because " * 300)
    result = summarize([field.measurement], Preparation(volume_ml=2))
    crowded = replace(details, specimen_id="W" * 200, approval=long, amendment=long, paper=paper)
    pdf = report_pdf(result.model_copy(update={"flags": flags}), crowded)
    boxes = read(pdf, "-bbox")
    page_width, height = map(float, re.search(r'width="(.+?)" height="(.+?)"', boxes).groups())
    assert round(page_width) == width
    for axis, side in (("x", page_width), ("y", height)):
        places = [float(place) for place in re.findall(f'{axis}M..="(.+?)"', boxes)]
        assert 30 < min(places) < max(places) < side - 30
    assert all(f">flag{n}<" in boxes for n in range(30))
    assert re.search(r"\[\d+ more characters]", read(pdf))


def test_pages_made_at_once_keep_their_own_text(field, details):
    result, names = summarize([field.measurement]), ["Ελένη", "Ирина", "Łucja", "Nguyễn"]
    with ThreadPoolExecutor(4) as pool:
        texts = pool.map(lambda name: page(result, details, operator=name), names)
    assert all(name in text for name, text in zip(names, texts, strict=True))


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(), max_size=40))
def test_any_text_gives_one_page(typed):
    details = Details(typed, typed, (typed,), approval=Signature(typed, NOON, typed))
    assert "For research use only" in page(summarize([]), details)
