"""Add version actions, erased ids and idempotency keys, and store the map's configuration."""

import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "second"
down_revision = "first"

# The display names that revision `first` wrote to the audit trail.
_ENCODERS = {"Fast": "fast", "GraphSAGE": "sage", "GCN": "gcn", "GAT": "gat"}
_DETECTORS = {
    "All detectors": "all",
    "Fraudar": "fraudar",
    "LockInfer": "lockinfer",
    "Feature outliers": "outliers",
    "CatchSync": "catchsync",
    "Bursts": "bursts",
    "Fan-in": "fan-in",
    "Fan-out": "fan-out",
    "Pass-through": "pass-through",
    "Cycles": "cycles",
    "Shared links": "shared",
    "Copied text": "copied",
    "Your groups": "groups",
}
_SUMMARY_PREFIX = "Chose the map "


def upgrade() -> None:
    op.add_column("versions", sa.Column("action", sa.Text, nullable=False, server_default=""))
    op.create_table(
        "secrets",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.create_table(
        "erased_ids",
        sa.Column("dataset", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("id_type", sa.Text, primary_key=True),
        sa.Column("lowercase_digest", sa.Text, nullable=False),
        sa.Column("length", sa.Integer, nullable=False),
        sa.Column("locations", sa.JSON, nullable=False),
        sa.Column("spelling_digest", sa.Text, nullable=False),
        sa.Column("event_digests", sa.JSON, nullable=False),
    )
    op.create_table(
        "idempotency_keys",
        sa.Column("dataset", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("revision", sa.Integer),
        sa.Column("time", sa.Double, nullable=False),
        sa.Index("idempotency_keys_by_time", "time"),
    )
    _convert_map_preferences(op.get_bind())


def _convert_map_preferences(connection: sa.Connection) -> None:
    """Replace the preference `map`, a hash, with the configuration that the audit trail names."""
    datasets = sa.table("datasets", sa.column("id"), sa.column("preferences", sa.JSON))
    for dataset_id, preferences in connection.execute(datasets.select()).all():
        if preferences.pop("map", None) is None:
            continue
        if embedding := _read_chosen_embedding(connection, dataset_id):
            preferences["embedding"] = embedding
        statement = datasets.update().where(datasets.c.id == dataset_id)
        connection.execute(statement.values(preferences=preferences))


def _read_chosen_embedding(connection: sa.Connection, dataset_id: int) -> dict[str, Any] | None:
    choice = connection.execute(
        sa.text(
            "select id, summary from audit where dataset = :dataset and action = 'dataset' "
            "and summary like :pattern order by id desc limit 1"
        ),
        {"dataset": dataset_id, "pattern": f"{_SUMMARY_PREFIX}%"},
    ).first()
    if choice is None:
        return None
    config = {"loss": "gal", "encoder": "fast", "detector": "all", "seed": 0}
    embedding: dict[str, Any] = {"config": config, "revision": 0, "run": None}
    match choice.summary.removeprefix(_SUMMARY_PREFIX).split(" · "):
        case ["GAL", encoder, detector] if encoder in _ENCODERS and detector in _DETECTORS:
            config.update(encoder=_ENCODERS[encoder], detector=_DETECTORS[detector])
        case ["Random walk", encoder] if encoder in _ENCODERS:
            config.update(loss="walk", encoder=_ENCODERS[encoder])
        case ["Wedge's own embedding", run] if re.fullmatch(r"run \d+", run):
            config.update(loss="wedge")
            embedding["run"] = int(run.removeprefix("run "))
        case _:
            return None
    if config["detector"] == "groups":
        embedding["revision"] = connection.scalar(
            sa.text(
                "select coalesce(max(revision), 0) from audit where dataset = :dataset and id < :id"
            ),
            {"dataset": dataset_id, "id": choice.id},
        )
    return embedding
