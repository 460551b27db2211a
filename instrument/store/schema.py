"""The tables as they are today. Every change here needs a migration; a test compares the two."""

from sqlalchemy import (
    Column,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

# Times are ISO 8601 in UTC, so they sort as text. Models are stored as their JSON.
exams = Table(
    "exams",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("specimen_id", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("message", Text),
    Column("source", Text, nullable=False),
    Column("protocol", Text, nullable=False),
    Column("protocol_json", Text, nullable=False),
    Column("preparation_json", Text, nullable=False),
    Column("started_at", Text, nullable=False),
    Column("ended_at", Text),
    Index("exams_by_state", "state"),
    Index("exams_by_specimen", "specimen_id"),
    sqlite_autoincrement=True,
)

fields = Table(
    "fields",
    metadata,
    Column("exam_id", ForeignKey("exams.id", ondelete="CASCADE"), primary_key=True),
    Column("field", Integer, primary_key=True),
    Column("capture_json", Text, nullable=False),
)

measurements = Table(
    "measurements",
    metadata,
    Column("exam_id", Integer, primary_key=True),
    Column("field", Integer, primary_key=True),
    Column("analysis", Integer, primary_key=True),
    Column("measurement_json", Text, nullable=False),
    Column("paths", LargeBinary, nullable=False),
    ForeignKeyConstraint(
        ["exam_id", "field"], ["fields.exam_id", "fields.field"], ondelete="CASCADE"
    ),
)

results = Table(
    "results",
    metadata,
    Column("exam_id", ForeignKey("exams.id", ondelete="CASCADE"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("analysis", Integer, nullable=False),
    Column("reason", Text, nullable=False),
    Column("created_at", Text, nullable=False),
    Column("result_json", Text, nullable=False),
)
