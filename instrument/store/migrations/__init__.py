"""Each file in `versions` is named for its revision, and revisions count up from 0001."""

from pathlib import Path

from sqlalchemy import Connection

REVISIONS = sorted(path.name[:4] for path in Path(__file__).parent.glob("versions/[0-9]*.py"))


def upgrade(db: Connection) -> None:
    # Alembic takes a sixth of the start-up time to load, and is seldom needed.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", "instrument.store:migrations")
    command.upgrade(config, "head")
