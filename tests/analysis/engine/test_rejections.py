"""A field that cannot be measured gives a reason and no figure."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from analysis.api import Frame, summarize
from tests.specimens import film, measured, microscope


def short_film(mode="bright-field", z_um=0.0, field=0, **recipe):
    return film(microscope(mode, **{"seed": 21, **recipe}), field, seconds=1.2, z_um=z_um)


usual = cache(short_film)


def each(change):
    return [replace(frame, pixels=change(frame.pixels)) for frame in usual()]


def noise():
    rng = np.random.default_rng(0)
    return each(lambda pixels: rng.normal(140, 2, pixels.shape).astype(np.uint8))


def one_frame_recompressed():
    """As a lossy codec repeats it: nearly, but not exactly, the same."""
    pixels = usual()[0].pixels
    saved = [cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, q])[1] for q in (60, 80, 90)]
    return [Frame(cv2.imdecode(saved[n // 12 % 3], 0), n / 30, n) for n in range(90)]


CASES = [
    ("out_of_focus", lambda: short_film(z_um=25)),
    ("out_of_focus", lambda: short_film(z_um=-20)),
    ("out_of_focus", lambda: short_film("positive-phase", z_um=20)),
    ("out_of_focus", lambda: each(lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 8))),
    ("featureless", noise),
    ("too_dark", lambda: each(lambda pixels: pixels // 16)),
    ("saturated", lambda: each(lambda pixels: cv2.multiply(pixels, 2))),
    ("frozen", lambda: [Frame(usual()[0].pixels, n / 30, n) for n in range(90)]),
    ("frozen", one_frame_recompressed),
    (
        "frames_lost",
        lambda: [frame for frame in usual() if frame.number % 12 < 5 or frame.number > 33],
    ),
    ("too_short", lambda: usual()[:15]),
    ("too_short", list),
    ("flow_too_fast", lambda: short_film(drift_um_per_s=(32, 0))),
    ("bubble", lambda: short_film(bubbles=25)),
    ("bubble", lambda: short_film("positive-phase", bubbles=25)),
    ("too_crowded", lambda: short_film(size_px=(400, 300), concentration_m_per_ml=320)),
]


@pytest.mark.parametrize(("code", "frames"), CASES, ids=[code for code, _ in CASES])
def test_refused_with_its_reason(code, frames):
    result = summarize(measured(frames()))
    assert [field.rejection and field.rejection.code for field in result.fields] == [code]
    assert result.concentration_m_per_ml is None and result.motility_percent is None


def test_dirt_on_the_optics_is_no_evidence_of_focus():
    assert summarize(measured(short_film(z_um=150, dirt=20))).concentration_m_per_ml is None


def test_an_empty_view_counts_only_on_a_sparse_slide():
    blank = measured(noise())
    sparse = measured(short_film(concentration_m_per_ml=2, debris=0))
    alone, together = (summarize(fields) for fields in (sparse, sparse + blank))
    assert alone.concentration_m_per_ml.value > 0
    assert together.concentration_m_per_ml.value == pytest.approx(
        alone.concentration_m_per_ml.value / 2
    )
    for others in (usual(), short_film(concentration_m_per_ml=0)):
        assert [f.accepted for f in summarize(measured(others) + blank).fields] == [True, False]
