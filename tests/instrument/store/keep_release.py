"""Stores a database of today's schema, which every later release must open.

python -m tests.instrument.store.keep_release

Run it once for each migration, and never again once that migration is released.
It writes releases/REVISION.sqlite, and beside it what the API said of it.
"""

import json
import tempfile
from contextlib import closing
from pathlib import Path

from instrument.store.database import read_only
from instrument.store.migrations import REVISIONS
from tests.instrument.bench import open_bench, until
from tests.instrument.lab.peers import Receiver

RELEASES = Path(__file__).parent / "releases"
ENGINEER = {"name": "Engineer", "password": "only for this fixture"}
READINGS = (
    "/exams",
    "/exams?search=000",
    "/exams/1/results",
    "/exams/2/results",
    "/lab",
    "/qc/lots/1/chart",
    "/service/calibrations",
    "/service/tokens",
)


def fill(bench):
    """Everything in it comes from the virtual specimen."""
    signature = {"operator": "Operator", "reason": "Training"}
    bench.send("POST", "/service/accounts", 201, **ENGINEER)
    bench.send("POST", "/service/tokens", 201, name="Prometheus")
    bench.send("PATCH", "/service/settings", lab={"name": "Andrology"})
    bench.send("POST", "/service/calibrations/typed", 201, alpha=1.1, beta=0, reason="Typed")
    bench.send("POST", "/service/calibrations/1/activate")
    bench.examine(
        specimen_id="S-0001", patient_id="P-1", order_number="O-1", preparation={"volume_ml": 3}
    )
    bench.send("POST", "/exams/1/approve", version=1, **signature)
    corrections = {"excluded_fields": [1]}
    bench.send("POST", "/exams/1/review", version=1, corrections=corrections, **signature)
    bench.send("POST", "/exams/1/approve", version=2, **signature)
    bench.send("PUT", "/service/references/1", concentration_m_per_ml=60, method="Haemocytometer")
    bench.ended(bench.send("POST", "/exams/1/second-preparation", 202)["id"])
    bench.send("POST", "/service/qc/lots", 201, name="High", target_m_per_ml=35, sd_m_per_ml=3)
    bench.ended(bench.send("POST", "/qc/runs", 202, lot_id=1)["id"])
    bench.at_phase("filming", lambda: bench.cause("cancel"))
    bench.examine(specimen_id="S-0002")
    until(lambda: not bench.get("/status")["lis"]["unsent"])


def main():
    file = RELEASES / f"{REVISIONS[-1]}.sqlite"
    with tempfile.TemporaryDirectory() as folder, closing(Receiver().start()) as receiver:
        lis = receiver.table | {"processing_id": "T"}
        with open_bench(Path(folder), lis=lis, storage={"video_quota_mb": 0}) as bench:
            fill(bench.log_in())
            said = {path: bench.get(path) for path in READINGS}
            file.unlink(missing_ok=True)
            with read_only(bench.instrument.store.database.path) as db:
                db.execute("VACUUM INTO ?", [str(file)])
    file.with_suffix(".json").write_text(json.dumps(said) + "\n")
    print(file)


if __name__ == "__main__":
    main()
