"""What the screen waits for: playback, the PDF, a live picture, and exports of the history."""

import statistics
import tempfile
import time
from dataclasses import astuple
from pathlib import Path

from analysis.measurements import Paths
from analysis.virtual.optics import Optics
from instrument.exams.phases import Progress
from instrument.store.fields import get_paths
from tests.benchmarks.history import SIZES, copy_first_exam
from tests.instrument.bench import open_bench

FIELDS = {"a usual field": (60, 3), "a crowded, long field": (150, 10)}
ROUTES = {
    "its tracks": "/exams/1/fields/0/playback",
    "one frame": "/exams/1/fields/0/frames/40.jpg",
    "the PDF": "/exams/1/report.pdf",
}


def cpu_ms(bench, path):
    started_s = time.process_time()
    response = bench.client.get(path)
    assert response.status_code == 200, response.text
    return 1000 * (time.process_time() - started_s), len(response.content) / 1000


def time_field(name, m_per_ml, field_s):
    slide = {"concentration_m_per_ml": m_per_ml}
    changes = {
        "simulation": {"fps": 30, "optics": Optics().model_dump(), "recipe": slide},
        "protocols": {"standard": {"min_fields": 1, "max_fields": 1, "field_s": field_s}},
    }
    with tempfile.TemporaryDirectory() as folder, open_bench(Path(folder), **changes) as bench:
        bench.examine()
        print(f"{name}: 1280 × 960, {m_per_ml} M/mL, {field_s} s")
        for what, path in ROUTES.items():
            spent_ms, sizes_kb = zip(*(cpu_ms(bench, path) for _ in range(6)), strict=True)
            print(
                f"  {what}: {statistics.median(spent_ms):.0f} ms of CPU "
                f"({spent_ms[0]:.0f} the first time), {sizes_kb[0]:,.0f} kB"
            )
        print(f"  a live picture with tracks: {live_picture_ms(bench):.1f} ms of CPU")


def live_picture_ms(bench):
    """Of the exam's last frame and last second, as if it were still filming."""
    instrument = bench.instrument
    with instrument.store.database.reading() as db:
        paths = get_paths(db, 1, 0, analysis=1)
    recent = paths.frame > paths.frame.max() - 30
    instrument.rig.live.paths = Paths(*(column[recent] for column in astuple(paths)))
    instrument.hardware.report(Progress(exam_id=1, fields_expected=1, phase="filming"))
    spent_ms = []
    for _ in range(15):
        time.sleep(0.1)
        spent_ms.append(cpu_ms(bench, "/live.jpg")[0])
    return statistics.median(spent_ms)


def time_export():
    with tempfile.TemporaryDirectory() as folder, open_bench(Path(folder)) as bench:
        bench.examine()
        for stored, size in zip((1, *SIZES), SIZES, strict=False):
            copy_first_exam(bench.instrument.store.database, range(stored + 1, size + 1))
            spent_ms, size_kb = cpu_ms(bench, "/exams.csv")
            print(f"export of {size:,} exams: {spent_ms:,.0f} ms of CPU, {size_kb:,.0f} kB")


def main():
    for name, field in FIELDS.items():
        time_field(name, *field)
    time_export()


if __name__ == "__main__":
    main()
