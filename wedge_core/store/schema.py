"""The tables of the latest schema revision. `codecs` defines their JSON columns.

Table and column names are the storage format: changing one needs a migration.
"""

import sqlalchemy as sa

metadata = sa.MetaData()


def _create_author_columns() -> list[sa.Column]:
    return [
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("time", sa.Double, nullable=False),
    ]


datasets = sa.Table(
    "datasets",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("folder", sa.Text, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("current_run", sa.Integer),
    sa.Column("preferences", sa.JSON, nullable=False),
    *_create_author_columns(),
)

# A data version: the `parts` that are merged, and the filter (`scope`) that is applied to them.
versions = sa.Table(
    "versions",
    metadata,
    sa.Column("dataset", sa.ForeignKey("datasets.id"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("parts", sa.JSON, nullable=False),
    sa.Column("scope", sa.JSON, nullable=False),
    sa.Column("report", sa.JSON, nullable=False),
    *_create_author_columns(),
    sa.Column("action", sa.Text, nullable=False, server_default=""),
)

# The event log, with `entries`; only an erasure rewrites them. `revision` numbers a dataset's
# changes, and `undoes` is the revision that a change reverses.
changes = sa.Table(
    "changes",
    metadata,
    sa.Column("dataset", sa.ForeignKey("datasets.id"), primary_key=True),
    sa.Column("revision", sa.Integer, primary_key=True),
    sa.Column("summary", sa.Text, nullable=False),
    sa.Column("undoable", sa.Boolean, nullable=False),
    sa.Column("undoes", sa.Integer),
    *_create_author_columns(),
    sa.Index("changes_by_undone", "dataset", "undoes"),
)

# What a change set: a group, a verdict and so on. A null `value` removes the entry.
entries = sa.Table(
    "entries",
    metadata,
    sa.Column("dataset", sa.Integer, primary_key=True),
    sa.Column("revision", sa.Integer, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("value", sa.JSON(none_as_null=True)),
    sa.ForeignKeyConstraint(["dataset", "revision"], ["changes.dataset", "changes.revision"]),
    sa.Index("entries_by_key", "dataset", "kind", "key", "revision"),
)

# `digest` is a hash of an author and a key. `revision` is null if the command changed nothing.
idempotency_keys = sa.Table(
    "idempotency_keys",
    metadata,
    sa.Column("dataset", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("revision", sa.Integer),
    sa.Column("time", sa.Double, nullable=False),
    sa.Index("idempotency_keys_by_time", "time"),
)

# `version` and `revision` identify a run's data and labels. A pruned run has no `folder`.
runs = sa.Table(
    "runs",
    metadata,
    sa.Column("dataset", sa.ForeignKey("datasets.id"), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("folder", sa.Text),
    sa.Column("approved", sa.Boolean, nullable=False),
    sa.Column("settings", sa.JSON, nullable=False),
    sa.Column("details", sa.JSON, nullable=False),
    sa.Column("quality", sa.JSON(none_as_null=True)),
    *_create_author_columns(),
)

people = sa.Table(
    "people",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("role", sa.Text, nullable=False),
)

secrets = sa.Table(
    "secrets",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)

# Keyed hashes of the ids that imports must drop; see `store/erasure/blocklist.py`.
erased_ids = sa.Table(
    "erased_ids",
    metadata,
    sa.Column("dataset", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("id_type", sa.Text, primary_key=True),
    sa.Column("lowercase_digest", sa.Text, nullable=False),
    sa.Column("length", sa.Integer, nullable=False),
    sa.Column("locations", sa.JSON, nullable=False),
    sa.Column("spelling_digest", sa.Text, nullable=False),
    sa.Column("event_digests", sa.JSON, nullable=False),
)

# Triggers reject updates and deletions. So that an erasure needs neither, rows name no account:
# `revision` refers to the change that does.
audit = sa.Table(
    "audit",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("dataset", sa.Integer),
    sa.Column("revision", sa.Integer),
    sa.Column("summary", sa.Text, nullable=False),
    *_create_author_columns(),
)
