"""The audit trail. A row is written in the same transaction as the change that it records."""

import time
from typing import Literal, get_args

import pandas as pd
import sqlalchemy as sa

from wedge_core.store.database import Database
from wedge_core.store.schema import audit, changes

AuditAction = Literal[
    "import", "scope", "dataset", "group", "verdict", "settlement", "note", "case", "suggestion",
    "claim", "session", "column", "undo", "run", "truth", "export", "role", "backup", "erasure",
]  # fmt: skip
AUDIT_ACTIONS: tuple[AuditAction, ...] = get_args(AuditAction)


def record_action(
    connection: sa.Connection,
    author: str,
    action: AuditAction,
    summary: str,
    dataset_id: int | None = None,
    revision: int | None = None,
) -> None:
    """Append a row to the trail.

    Args:
        summary: Must name no account, because an erasure cannot change the row.
        revision: The event log change that the row refers to.
    """
    row = {
        "action": action,
        "summary": replace_nul_characters(summary),
        "dataset": dataset_id,
        "revision": revision,
    }
    next_id = sa.select(sa.func.coalesce(sa.func.max(audit.c.id), 0) + 1).scalar_subquery()
    connection.execute(audit.insert().values(id=next_id), row | get_author_columns(author))


def record_export(
    database: Database, author: str, description: str, dataset_id: int | None = None
) -> None:
    """Record an export in a transaction of its own. `description` must name no account."""
    with database.write_transaction() as connection:
        record_action(connection, author, "export", f"Exported {description}", dataset_id)


def get_author_columns(author: str) -> dict[str, object]:
    return {"author": author, "time": time.time()}


def replace_nul_characters(text: str) -> str:
    """Return `text` without NUL, which a PostgreSQL text column cannot store."""
    return text.replace("\0", "\ufffd")


def query_trail(
    database: Database,
    dataset_id: int | None = None,
    author: str | None = None,
    action: str | None = None,
    summary_substring: str = "",
    since: float | None = None,
    until: float | None = None,
    max_rows: int | None = None,
) -> pd.DataFrame:
    """Return the matching rows, newest first.

    The column `what` is the summary of the event log change that a row refers to, or else the
    row's own.

    Args:
        summary_substring: A substring of `what`, in any letter case.
        since: The earliest time, in Unix seconds.
        until: The latest time, in Unix seconds.
    """
    is_same_change = (audit.c.dataset == changes.c.dataset) & (
        audit.c.revision == changes.c.revision
    )
    summary = sa.func.coalesce(changes.c.summary, audit.c.summary)
    query = sa.select(
        audit.c.id,
        audit.c.time,
        audit.c.author,
        audit.c.action,
        audit.c.dataset,
        summary.label("what"),
    ).select_from(audit.outerjoin(changes, is_same_change))
    if dataset_id:
        query = query.where(audit.c.dataset == dataset_id)
    if author:
        query = query.where(audit.c.author == author)
    if action:
        query = query.where(audit.c.action == action)
    if summary_substring:
        query = query.where(
            summary.icontains(replace_nul_characters(summary_substring), autoescape=True)
        )
    if since:
        query = query.where(audit.c.time >= since)
    if until:
        query = query.where(audit.c.time <= until)
    with database.read_transaction() as connection:
        result = connection.execute(query.order_by(audit.c.id.desc()).limit(max_rows))
        table = pd.DataFrame(result.all(), columns=list(result.keys()))
    return table.astype({"time": float, "dataset": "Int64"})
