"""What the screen waits for: playback, the PDF, and the export of 100 and 100,000 exams."""

import statistics
import tempfile
import time
from pathlib import Path

from analysis.virtual.optics import Optics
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
