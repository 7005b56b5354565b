"""Describe a dataset's side tables: how each was read, and how much of it matches."""

from typing import Any

import pandas as pd

from wedge_core.data.column_schema import COLUMN_TYPES, format_columns
from wedge_core.data.dataset import Dataset
from wedge_core.data.side_tables.joins import match_rows
from wedge_core.data.side_tables.table import AMOUNT, CURRENCY, TIME, SideTable
from wedge_core.data.time_parsers import MIN_EPOCH_SECONDS
from wedge_core.errors import format_examples
from wedge_core.formatting import format_count


def summarize_side_tables(dataset: Dataset) -> dict[str, dict[str, Any]]:
    """Return the JSON-serializable summary of each side table, which `wedge inspect` prints."""
    return {name: _summarize_table(dataset, table) for name, table in dataset.side_tables.items()}


def describe_side_table(dataset: Dataset, table: SideTable) -> str:
    """Return one sentence with the purpose, the size and the columns of `table`."""
    schema = table.schema
    subject = schema.get_subject_noun(dataset.schema.terminology)
    parts = [f"{subject} {format_columns(schema.key or ())}"]
    parts += [f"{role} {column!r}" for role, column in schema.role_columns.items()]
    for column_type in COLUMN_TYPES if table.is_evidence else ():
        columns = [column for column, use in schema.use.items() if use == column_type]
        if columns and column_type not in ("nothing", "time of day"):
            parts.append(f"{column_type} {format_examples(columns)}")
    return (
        f"Side table {table.name!r}, {format_count(len(table.rows), 'row')}, read as "
        f"{schema.purpose}: {'; '.join(parts)}."
    )


def sum_amounts(rows: pd.DataFrame) -> dict[str, float]:
    """Return the total amount of `rows` in each currency; that of an unnamed one is under ""."""
    if AMOUNT not in rows:
        return {}
    totals = rows[AMOUNT].groupby(rows[CURRENCY]).sum(min_count=1).dropna()
    return {currency: round(float(total), 8) for currency, total in totals.items()}


def _summarize_table(dataset: Dataset, table: SideTable) -> dict[str, Any]:
    schema = table.schema
    matched_rows = match_rows(dataset, table)
    times = table.rows.get(TIME, pd.Series(dtype=float))
    start_time, end_time = (
        pd.Timestamp(time, unit="s").strftime("%Y-%m-%dT%H:%M:%SZ")
        if times.median() > MIN_EPOCH_SECONDS
        else None
        for time in (times.min(), times.max())
    )
    return {
        "purpose": schema.purpose,
        "describes": schema.describes,
        "key": list(schema.key or ()),
        "event_column": schema.event_column or None,
        **{role: getattr(schema, role) or None for role in ("time", "amount", "verdict")},
        "row_count": len(table.rows),
        "matched_row_count": matched_rows.index.nunique(),
        "account_count": matched_rows["source"].nunique() if "source" in matched_rows else 0,
        "start_time": start_time,
        "end_time": end_time,
        "amount_sums": sum_amounts(table.rows),
        "column_uses": dict(schema.use),
    }
