"""SQLite, set up so that what was committed survives a power cut."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DatabaseError, OperationalError

from analysis.errors import InputError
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

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "instrument.store:migrations")
        scripts = ScriptDirectory.from_config(config)
        try:
            with self._engine.connect() as connection:
                revision = MigrationContext.configure(connection).get_current_revision()
                if revision not in {None, *(known.revision for known in scripts.walk_revisions())}:
                    raise InputError(
                        f"{self.path} was written by a newer release of Motiscope; "
                        "install that release or restore a backup"
                    )
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        except DatabaseError as error:
            raise InputError(f"cannot open {self.path}: {error.orig}") from error
        if revision != scripts.get_current_head():
            with self.writing() as connection:
                config.attributes["connection"] = connection
                command.upgrade(config, "head")


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # Left to itself, sqlite3 runs SELECT and CREATE outside the transaction.
    connection.isolation_level = None
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
    # Without it, REPLACE would delete a row of the audit trail past its trigger.
    connection.execute("PRAGMA recursive_triggers = ON")
