"""`motiscope account`. Being able to write the data folder is what entitles its caller."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.errors import InputError
from analysis.video.names import printable
from instrument.cli.serve import ConfigFile, DataDir
from instrument.cli.service.client import SimulatorsData, chosen_folder, password, say

if TYPE_CHECKING:
    from instrument.store.database import Database

app = typer.Typer(help="Service engineers' accounts.")

Name = Annotated[str, typer.Argument(metavar="NAME")]
_WHO = "command line"


@app.command()
def add(
    name: Name,
    config: ConfigFile = None,
    simulate: SimulatorsData = False,
    data_dir: DataDir = None,
) -> None:
    """Make an account. The password is asked for, or read from MOTISCOPE_PASSWORD."""
    from instrument.access.accounts import Credentials, add_account

    credentials = Credentials(name=name, password=password(new=True))
    with _database(config, simulate, data_dir, create=True) as database:
        add_account(database, credentials, _WHO)
        say(f"{credentials.name} has an account in {database.path.parent}")


@app.command("password")
def change_password(
    name: Name,
    config: ConfigFile = None,
    simulate: SimulatorsData = False,
    data_dir: DataDir = None,
) -> None:
    """Set a new password, which ends that engineer's sessions."""
    from instrument.access.accounts import Credentials, set_password

    with _database(config, simulate, data_dir) as database:
        set_password(database, Credentials(name=name, password=password(new=True)), _WHO)
    say(f"{name} has a new password.")


@app.command()
def remove(
    name: Name,
    config: ConfigFile = None,
    simulate: SimulatorsData = False,
    data_dir: DataDir = None,
) -> None:
    """Remove an account. The audit trail keeps its name."""
    from instrument.access.accounts import remove_account

    with _database(config, simulate, data_dir) as database:
        remove_account(database, printable(name), _WHO)
    say(f"{name} can no longer log in.")


@app.command("list")
def list_accounts(
    config: ConfigFile = None, simulate: SimulatorsData = False, data_dir: DataDir = None
) -> None:
    """Show who has an account."""
    from instrument.store.service.accounts import account_names

    with _database(config, simulate, data_dir) as database, database.reading() as db:
        say(*account_names(db) or ["There are no accounts."])


@contextmanager
def _database(
    config: Path | None, simulate: bool, data_dir: Path | None, *, create: bool = False
) -> Iterator["Database"]:
    from instrument.errors import ConflictError, DiskError, NotFoundError
    from instrument.store.opened import open_database_alone

    folder = chosen_folder(config, simulate, data_dir)
    try:
        with open_database_alone(folder, create=create) as database:
            yield database
    except (ConflictError, NotFoundError, DiskError) as error:
        raise InputError(str(error)) from error
