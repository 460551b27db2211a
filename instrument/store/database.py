"""SQLite, set up so that what was committed survives a power cut."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import URL, Connection, Table, create_engine, event
from sqlalchemy.exc import DatabaseError, OperationalError

from analysis.errors import InputError
from instrument.store import migrations
from instrument.store.folder import disk_error

LARGEST_ID = 2**53


def as_stored(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")


def now() -> str:
    return as_stored(datetime.now(UTC))


class Database:
    """Safe from any thread. Readers never wait for the writer."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._log_owed = threading.Event()
        # Parameters hold specimen ids, which must not reach the log through an error.
        self._engine = create_engine(URL.create("sqlite", database=str(path)), hide_parameters=True)
        event.listen(self._engine, "connect", _configure)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Every query inside sees the same moment."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """All or nothing. Raises DiskError if the disk will not take it."""
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        except OperationalError as error:
            raise disk_error(self.path.parent, error.orig) from error

    def close(self) -> None:
        self._engine.dispose()

    def rewrite(self, *tables: Table) -> None:
        """Onto fresh pages. SQLite wipes a deleted row, but not the places that it was moved from.

        VACUUM would do it too, by copying every track of every exam.
        """
        with self._engine.connect() as db:
            db.detach()  # With no foreign keys, it must not go back to the pool.
            run = db.exec_driver_sql
            try:
                run("PRAGMA foreign_keys = OFF")
                run("BEGIN IMMEDIATE")
                for name in (table.name for table in tables):
                    own = "SELECT name, sql FROM sqlite_schema WHERE type = ? AND tbl_name = ?"
                    triggers = run(own, ("trigger", name)).all()
                    for trigger, _ in triggers:
                        run(f"DROP TRIGGER {trigger}")
                    run(f"CREATE TABLE rewritten AS SELECT * FROM {name}")
                    run(f"DELETE FROM {name}")
                    run(f"INSERT INTO {name} SELECT * FROM rewritten")
                    run("DROP TABLE rewritten")
                    for _, definition in triggers:
                        run(definition)
                db.commit()
            except OperationalError as error:
                raise disk_error(self.path.parent, error.orig) from error

    def empty_log(self) -> None:
        """The write-ahead log holds old pages. `finish_emptying_log` may have to follow."""
        with self._engine.connect() as connection:
            connection.detach()
            # Writers wait behind it, and must not run out of their own 5 s.
            connection.exec_driver_sql("PRAGMA busy_timeout = 500")
            # A long reader, such as a backup, makes it answer "busy" and raise nothing.
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                self._log_owed.set()

    def finish_emptying_log(self) -> None:
        if self._log_owed.is_set():
            self._log_owed.clear()
            self.empty_log()

    def _migrate(self) -> None:
        try:
            revision = revision_of(self.path)
            if revision not in (None, *migrations.REVISIONS):
                raise InputError(
                    f"{self.path} was written by a newer release of Motiscope; "
                    "install that release or restore a backup"
                )
            with self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        except (DatabaseError, sqlite3.Error) as error:
            raise InputError(f"cannot open {self.path}: {getattr(error, 'orig', error)}") from error
        if revision != migrations.REVISIONS[-1]:
            with self.writing() as connection:
                migrations.upgrade(connection)


def read_only(path: Path) -> closing[sqlite3.Connection]:
    """For a database of any release. It does not even fold the write-ahead log into the file."""
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True))


def revision_of(path: Path) -> str | None:
    if not path.exists():
        return None
    with read_only(path) as db:
        if not db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'alembic_version'").fetchone():
            return None
        return str(db.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0])


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # Left to itself, sqlite3 runs SELECT and CREATE outside the transaction.
    connection.isolation_level = None
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")
    # Without it, REPLACE would delete a row of the audit trail past its trigger.
    connection.execute("PRAGMA recursive_triggers = ON")
