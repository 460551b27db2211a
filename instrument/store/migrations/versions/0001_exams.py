"""Exams and their results, and what the service engineer keeps."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_REFUSED = {
    "results": ["UPDATE"],
    "approvals": ["UPDATE"],
    "calibrations": ["UPDATE", "DELETE"],
    "audit_trail": ["UPDATE", "DELETE"],
}


def upgrade() -> None:
    op.create_table(
        "exams",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("specimen_id", sa.Text, nullable=False),
        sa.Column("patient_id", sa.Text),
        sa.Column("order_number", sa.Text),
        sa.Column("operator", sa.Text),
        sa.Column("temperature_c", sa.Float),
        sa.Column("collected_at", sa.Text),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("message", sa.Text),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("protocol", sa.Text, nullable=False),
        sa.Column("started_at", sa.Text, nullable=False),
        sa.Column("ended_at", sa.Text),
        sa.Column("standing", sa.Text),
        sa.Column("headline", sa.Text),
        sa.Column(
            "first_preparation_id", sa.Integer, sa.ForeignKey("exams.id", ondelete="SET NULL")
        ),
        sa.Column("qc_lot_id", sa.Integer, sa.ForeignKey("qc_lots.id")),
        sa.Column("protocol_json", sa.Text, nullable=False),
        sa.Column("preparation_json", sa.Text, nullable=False),
        sa.Column("conditions_json", sa.Text, nullable=False),
        sa.Index("exams_by_state", "state"),
        sa.Index("exams_by_standing", "standing"),
        sa.Index("exams_by_specimen", "specimen_id"),
        sa.Index("exams_by_patient", "patient_id"),
        sa.Index("exams_by_start", "started_at"),
        sa.Index("exams_by_first_preparation", "first_preparation_id"),
        sa.Index("exams_of_controls", "id", sqlite_where=sa.text("qc_lot_id IS NOT NULL")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "fields",
        sa.Column(
            "exam_id", sa.Integer, sa.ForeignKey("exams.id", ondelete="CASCADE"), primary_key=True
        ),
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
        sa.Column(
            "exam_id", sa.Integer, sa.ForeignKey("exams.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("analysis", sa.Integer, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.Column("change_json", sa.Text, nullable=False),
        sa.Column("corrections_json", sa.Text, nullable=False),
        sa.Column("conditions_json", sa.Text, nullable=False),
        sa.Column("result_json", sa.Text, nullable=False),
    )
    op.create_table(
        "approvals",
        sa.Column("sequence", sa.Integer, primary_key=True),
        sa.Column("exam_id", sa.Integer, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("operator", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("approved_at", sa.Text, nullable=False),
        sa.Column("amends", sa.Integer),
        sa.ForeignKeyConstraint(
            ["exam_id", "version"], ["results.exam_id", "results.version"], ondelete="CASCADE"
        ),
        sa.Index("approvals_by_result", "exam_id", "version", unique=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "outbox",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column(
            "exam_id", sa.Integer, sa.ForeignKey("exams.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("control_id", sa.Text, nullable=False),
        sa.Column("processing_id", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("queued_at", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("attempted_at", sa.Text),
        sa.Column("problem", sa.Text),
        sa.Index("outbox_by_exam", "exam_id", "state"),
        sa.Index("outbox_by_state", "state"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tokens",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("scope", sa.Text, nullable=False),
        sa.Column("token_hash", sa.Text, nullable=False),
        sa.Column("created_at", sa.Text, nullable=False),
        sa.Column("created_by", sa.Text, nullable=False),
        sa.Column("revoked_at", sa.Text),
    )
    op.create_table(
        "reference_values",
        sa.Column(
            "exam_id", sa.Integer, sa.ForeignKey("exams.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("concentration_m_per_ml", sa.Float, nullable=False),
        sa.Column("method", sa.Text, nullable=False),
    )
    op.create_table(
        "calibrations",
        sa.Column("version", sa.Integer, primary_key=True),
        sa.Column("calibration_json", sa.Text, nullable=False),
    )
    op.create_table(
        "activations",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("version", sa.Integer, sa.ForeignKey("calibrations.version"), nullable=False),
    )
    op.create_table(
        "qc_lots",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("target_m_per_ml", sa.Float, nullable=False),
        sa.Column("sd_m_per_ml", sa.Float, nullable=False),
        sa.Column("expires_on", sa.Text),
        sa.Column("retired", sa.Boolean, nullable=False),
    )
    op.create_table(
        "qc_runs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("lot_id", sa.Integer, sa.ForeignKey("qc_lots.id"), nullable=False),
        sa.Column("exam_id", sa.Integer, sa.ForeignKey("exams.id", ondelete="SET NULL")),
        sa.Column("run_json", sa.Text, nullable=False),
        sa.Index("qc_runs_by_lot", "lot_id"),
        sa.Index("qc_runs_by_exam", "exam_id"),
    )
    op.create_table(
        "accounts",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("password_hash", sa.Text, nullable=False),
    )
    op.create_table(
        "settings",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value_json", sa.Text, nullable=False),
    )
    op.create_table(
        "audit_trail",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("at", sa.Text, nullable=False),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("details_json", sa.Text, nullable=False),
        sa.Index("audit_by_action", "action"),
    )
    op.execute(
        "CREATE VIRTUAL TABLE exam_search "
        "USING fts5(identifiers, tokenize = 'trigram case_sensitive 1', columnsize = 0)"
    )
    op.execute(
        "CREATE TRIGGER exams_leave_search AFTER DELETE ON exams "
        "BEGIN DELETE FROM exam_search WHERE rowid = old.id; END"
    )
    for table, statements in _REFUSED.items():
        for statement in statements:
            op.execute(
                f"CREATE TRIGGER {table}_refuse_{statement.lower()} BEFORE {statement} ON {table} "
                f"BEGIN SELECT RAISE(ABORT, '{table} is only ever added to'); END"
            )
