"""Exams, their fields and measurements, and versions of their results."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "exams",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("specimen_id", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("message", sa.Text),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("protocol", sa.Text, nullable=False),
        sa.Column("protocol_json", sa.Text, nullable=False),
        sa.Column("preparation_json", sa.Text, nullable=False),
        sa.Column("started_at", sa.Text, nullable=False),
        sa.Column("ended_at", sa.Text),
        sa.Index("exams_by_state", "state"),
        sa.Index("exams_by_specimen", "specimen_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "fields",
        _exam_key(),
        sa.Column("field", sa.Integer, primary_key=True),
        sa.Column("capture_json", sa.Text, nullable=False),
    )
    op.create_table(
        "measurements",
        sa.Column("exam_id", sa.Integer, primary_key=True),
        sa.Column("field", sa.Integer, primary_key=True),
        sa.Column("analysis", sa.Integer, primary_key=True),
        sa.Column("measurement_json", sa.Text, nullable=False),
        sa.Column("paths", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(
            ["exam_id", "field"], ["fields.exam_id", "fields.field"], ondelete="CASCADE"
        ),
    )
    op.create_table(
        "results",
        _exam_key(),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("analysis", sa.Integer, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.Column("result_json", sa.Text, nullable=False),
    )
    op.execute(
        "CREATE TRIGGER results_never_change BEFORE UPDATE ON results "
        "BEGIN SELECT RAISE(ABORT, 'a result is changed by adding a version'); END"
    )


def _exam_key() -> sa.Column[int]:
    exam = sa.ForeignKey("exams.id", ondelete="CASCADE")
    return sa.Column("exam_id", sa.Integer, exam, primary_key=True)
