"""How long the history, a deletion and start-up take, with 100 exams and with 100,000."""

import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import insert, select

from instrument.config import Config
from instrument.daemon.instrument import open_instrument
from instrument.store.database import as_stored
from instrument.store.schema import exams
from instrument.store.search import index_exam
from tests.instrument.bench import SIMULATE, SMALL, open_bench, until

SIZES = (100, 100_000)
REQUESTS = {
    "newest page": {},
    "a page far back": {"before": 60},
    "search, all match": {"search": "2026-"},
    "search, one letter": {"search": "p"},
    "search, one exam": {"search": "2026-000042"},
    "search, part of a patient id": {"search": "332598"},
    "search, none": {"search": "absent"},
    "one specimen": {"specimen_id": "2026-000042"},
    "awaiting approval": {"standing": "preliminary"},
    "three days": {"since": "2016-01-01", "until": "2016-01-03"},
}


def copy_first_exam(database, numbers):
    with database.writing() as db:
        first = dict(db.execute(select(exams).filter_by(id=1)).mappings().one())
        rows = [
            first
            | {
                "id": n,
                "specimen_id": f"2026-{n:06}",
                "patient_id": f"P{n * 7919 % 1_000_000:06}",
                "started_at": as_stored(datetime(2016, 1, 1, tzinfo=UTC) + timedelta(hours=n)),
            }
            for n in numbers
        ]
        db.execute(insert(exams), rows)
        for row in rows:
            index_exam(db, row["id"], [row["specimen_id"], row["patient_id"]])


def median_cpu_ms(bench, query):
    spent = []
    for _ in range(15):
        started_s = time.process_time()
        bench.get("/exams", **query)
        spent.append(1000 * (time.process_time() - started_s))
    return statistics.median(spent)


def start_cpu_ms(folder):
    """Opening the store and connecting, with the libraries already loaded."""
    spent = []
    for _ in range(3):
        started_s = time.process_time()
        with open_instrument(Config(**SMALL), SIMULATE, folder) as instrument:
            until(lambda: instrument.status().state == "idle")
            spent.append(1000 * (time.process_time() - started_s))
    return statistics.median(spent)


def main():
    with tempfile.TemporaryDirectory() as folder:
        columns = []
        for stored, size in zip((1, *SIZES), SIZES, strict=False):
            with open_bench(Path(folder)) as bench:
                if stored == 1:
                    bench.examine()
                copy_first_exam(bench.instrument.store.database, range(stored + 1, size + 1))
                pages_ms = [median_cpu_ms(bench, query) for query in REQUESTS.values()]
                started_s = time.process_time()
                bench.log_in().send("POST", "/service/deletions", exam_id=size, reason="x")
                deletion_ms = 1000 * (time.process_time() - started_s)
            columns.append([*pages_ms, deletion_ms, start_cpu_ms(Path(folder))])
    print(f"{'CPU ms':30}" + "".join(f"{size:>10,}" for size in SIZES))
    for name, *times in zip([*REQUESTS, "deleting one exam", "start-up"], *columns, strict=True):
        print(f"{name:30}" + "".join(f"{ms:10.1f}" for ms in times))


if __name__ == "__main__":
    main()
