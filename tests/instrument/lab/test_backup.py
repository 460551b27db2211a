import logging
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest

from instrument.daemon.logfile import logging_to
from instrument.store.opened import open_store
from instrument.upkeep.backup import back_up
from tests.instrument.bench import open_bench


def test_a_backup_made_during_an_exam_restores(tmp_path, motiscope, receiver, records):
    data, backup, made = ("--data-dir", tmp_path / "data"), tmp_path / "backup.zip", []
    training = receiver.table | {"processing_id": "T"}
    with open_bench(data[1], lis=training) as bench:
        bench.log_in().examine()
        shown = bench.send("POST", "/exams/1/approve", version=1, operator="Bo", reason="x")
        bench.send("POST", "/service/tokens", 201, name="Desk")
        bench.at_phase(
            "filming", lambda: made.append(motiscope("backup", backup, "--video", *data))
        )
        assert bench.examine()["state"] == "complete"
        assert made[0][0] == 0 and "2 exams" in made[0][1]
        records.add(bench.instrument.store.database)
        assert "already exists" in motiscope("backup", backup, *data)[1]
        assert "already using" in motiscope("restore", backup, *data)[1]
    for folder in (tmp_path / "new", data[1]):
        assert motiscope("restore", backup, "--data-dir", folder)[0] == 0
        with open_bench(folder, lis=training) as bench:
            assert bench.get("/exams/1") == shown and shown["video_kept"]
            assert [one["state"] for one in bench.get("/exams")["exams"]] == ["failed", "complete"]
            assert bench.log_in().get("/service/tokens")[0]["revoked_at"]
            assert bench.get("/service/outbox")["messages"][0]["state"] == "held"
            next_id = records.add(bench.instrument.store.database)
    assert next_id == 4
    [replaced] = data[1].glob("replaced-*/motiscope.sqlite")
    with closing(sqlite3.connect(replaced)) as db:
        assert db.execute("SELECT count(*) FROM exams").fetchone() == (3,)


def cut_short(backup, _database):
    backup.write_bytes(backup.read_bytes()[:-200])


def scratched(backup, _database):
    content = bytearray(backup.read_bytes())
    content[1000:1100] = bytes(100)  # One changed bit may still unpack to the same data.
    backup.write_bytes(content)


def another_zip(backup, _database):
    with ZipFile(backup, "w") as archive:
        archive.writestr("notes.txt", "")


def newer(backup, database):
    backup.unlink()
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    back_up(database.parent, backup, None, video=False)


@pytest.mark.parametrize("spoil", [cut_short, scratched, another_zip, newer])
def test_a_bad_backup_changes_nothing(tmp_path, motiscope, records, spoil):
    data = tmp_path / "data"
    with open_store(data, "real", 0) as store:
        records.add(store.database)
    assert motiscope("backup", tmp_path, "--data-dir", data)[0] == 0
    [backup] = tmp_path.glob("motiscope-backup-*.zip")
    spoil(backup, store.database.path)
    before = store.database.path.read_bytes(), sorted(data.iterdir())
    code, said = motiscope("restore", backup, "--data-dir", data)
    assert code == 1 and ("newer release" if spoil is newer else "damaged") in said
    assert (store.database.path.read_bytes(), sorted(data.iterdir())) == before


def test_a_damaged_database_can_be_replaced_but_not_backed_up(tmp_path, motiscope, records):
    data = ("--data-dir", tmp_path / "data")
    with open_store(data[1], "real", 0) as store:
        records.add(store.database)
    motiscope("backup", tmp_path / "good.zip", *data)
    store.database.path.write_bytes(b"noise" * 1000)
    assert "not a database" in motiscope("backup", tmp_path / "bad.zip", *data)[1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "good.zip"]
    assert "1 exam." in motiscope("restore", tmp_path / "good.zip", *data)[1]


def test_the_support_bundle_holds_no_patient_and_no_secret(tmp_path, motiscope, records, receiver):
    config, patient = tmp_path / "motiscope.toml", "SECRET-2"
    closed_port = receiver.table["port"]
    config.write_text(f"# SECRET note\nserver.port = {closed_port}\nstorage.data_dir = 'data'")
    with open_store(tmp_path / "data", "real", 0) as store, logging_to(store.folder):
        records.add(store.database, specimen_id="SECRET-1", patient_id=patient)
        (store.folder / "remote.key").write_text("SECRET")
        try:
            int(patient)
        except ValueError:
            logging.getLogger("instrument").exception("The software failed")
        logging.getLogger("asyncio").error("A library quotes %s", patient)
        assert motiscope("support-bundle", tmp_path / "bundle.zip", "--config", config)[0] == 0
    with ZipFile(tmp_path / "bundle.zip") as bundle:
        files = {name: bundle.read(name).decode() for name in bundle.namelist()}
    assert (
        "The software failed" in files["motiscope.log"] and "ValueError" in files["motiscope.log"]
    )
    assert "onnxruntime" in files["versions.json"] and '"complete": 1' in files["storage.json"]
    assert "video_quota_mb" in files["configuration.json"]
    assert "SECRET" not in str(files)
