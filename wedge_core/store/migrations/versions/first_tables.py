"""Create the initial tables, and the triggers that make the audit trail append-only."""

import sqlalchemy as sa
from alembic import op

revision = "first"
down_revision = None


def upgrade() -> None:
    def create_required_columns(**column_types: type) -> list[sa.Column]:
        return [sa.Column(name, type_, nullable=False) for name, type_ in column_types.items()]

    def create_key_column(name: str, *references: sa.ForeignKey) -> sa.Column:
        return sa.Column(name, sa.Integer, *references, primary_key=True, autoincrement=False)

    def create_author_columns() -> list[sa.Column]:
        return create_required_columns(author=sa.Text, time=sa.Double)

    op.create_table(
        "datasets",
        create_key_column("id"),
        *create_required_columns(
            name=sa.Text, folder=sa.Text, version=sa.Integer, revision=sa.Integer
        ),
        sa.Column("current_run", sa.Integer),
        *create_required_columns(preferences=sa.JSON),
        *create_author_columns(),
    )
    op.create_table(
        "versions",
        create_key_column("dataset", sa.ForeignKey("datasets.id")),
        create_key_column("number"),
        *create_required_columns(parts=sa.JSON, scope=sa.JSON, report=sa.JSON),
        *create_author_columns(),
    )
    op.create_table(
        "changes",
        create_key_column("dataset", sa.ForeignKey("datasets.id")),
        create_key_column("revision"),
        *create_required_columns(summary=sa.Text, undoable=sa.Boolean),
        sa.Column("undoes", sa.Integer),
        *create_author_columns(),
        sa.Index("changes_by_undone", "dataset", "undoes"),
    )
    op.create_table(
        "entries",
        create_key_column("dataset"),
        create_key_column("revision"),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("value", sa.JSON(none_as_null=True)),
        sa.ForeignKeyConstraint(["dataset", "revision"], ["changes.dataset", "changes.revision"]),
        sa.Index("entries_by_key", "dataset", "kind", "key", "revision"),
    )
    op.create_table(
        "runs",
        create_key_column("dataset", sa.ForeignKey("datasets.id")),
        create_key_column("number"),
        *create_required_columns(version=sa.Integer, revision=sa.Integer),
        sa.Column("folder", sa.Text),
        *create_required_columns(approved=sa.Boolean, settings=sa.JSON, details=sa.JSON),
        sa.Column("quality", sa.JSON(none_as_null=True)),
        *create_author_columns(),
    )
    op.create_table(
        "people",
        sa.Column("name", sa.Text, primary_key=True),
        *create_required_columns(role=sa.Text),
    )
    op.create_table(
        "audit",
        create_key_column("id"),
        *create_required_columns(action=sa.Text),
        sa.Column("dataset", sa.Integer),
        sa.Column("revision", sa.Integer),
        *create_required_columns(summary=sa.Text),
        *create_author_columns(),
    )
    error_message = "'the audit trail is append-only'"
    if op.get_bind().dialect.name == "sqlite":
        for operation in ("update", "delete"):
            op.execute(
                f"create trigger audit_{operation} before {operation} on audit "
                f"begin select raise(abort, {error_message}); end"
            )
    else:
        op.execute(
            "create or replace function refuse_audit_change() returns trigger language plpgsql "
            f"as $$ begin raise exception {error_message}; end $$"
        )
        op.execute(
            "create trigger audit_change before update or delete or truncate on audit "
            "for each statement execute function refuse_audit_change()"
        )
