"""Models that are kept one under each name."""

from typing import TypeVar

from sqlalchemy import Connection, insert, select

from analysis.settings import Frozen
from instrument.store.schema import settings

Model = TypeVar("Model", bound=Frozen)


def put_setting(db: Connection, name: str, value: Frozen) -> None:
    replace = insert(settings).prefix_with("OR REPLACE")
    db.execute(replace.values(name=name, value_json=value.model_dump_json()))


def get_setting(db: Connection, name: str, model: type[Model]) -> Model | None:
    kept = db.scalar(select(settings.c.value_json).filter_by(name=name))
    return None if kept is None else model.model_validate_json(kept)
