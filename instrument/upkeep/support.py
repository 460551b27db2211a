"""What a service engineer needs to see from afar. It is built from a list, so nothing slips in."""

import json
import platform
import shutil
import sqlite3
from importlib.metadata import distributions
from pathlib import Path

from instrument.config import Config
from instrument.store.database import read_only, revision_of
from instrument.store.folder import DATABASE_FILE, LOG_FILE, MB
from instrument.upkeep.backup import new_archive

_COUNTS = {
    "exams": "SELECT state, count(*) FROM exams GROUP BY state",
    "outbox": "SELECT state, count(*) FROM outbox GROUP BY state",
}


def write_bundle(destination: Path, config: Config, folder: Path, status: object) -> Path:
    reports = {
        # Read and written again, so that a note in one of its comments stays behind.
        "configuration": config.model_dump(mode="json"),
        "versions": _versions(),
        "status": status,
        "storage": _storage(folder),
    }
    with new_archive(destination, "support") as (archive, made, _):
        for name, report in reports.items():
            archive.writestr(f"{name}.json", json.dumps(report, indent=2, ensure_ascii=False))
        for log in sorted(folder.glob(f"{LOG_FILE}*")):
            archive.write(log, log.name)
    return made


def _versions() -> dict[str, object]:
    return {
        "system": platform.platform(),
        "python": platform.python_version(),
        "sqlite": sqlite3.sqlite_version,
        "packages": dict(sorted((one.name, one.version) for one in distributions())),
    }


def _storage(folder: Path) -> dict[str, object]:
    found: dict[str, object] = {}
    database = folder / DATABASE_FILE
    try:
        found["free_mb"] = shutil.disk_usage(folder).free // MB
        found["database_mb"] = database.stat().st_size / MB
        found["revision"] = revision_of(database)
        with read_only(database) as db:
            for name, query in _COUNTS.items():
                found[name] = dict(db.execute(query).fetchall())
            found["sound"] = db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)
    except (OSError, sqlite3.Error) as error:
        found["error"] = str(error)
    return found
