"""Restrict side tables to a period, and exclude their columns and link values."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from wedge_core.data.side_tables.table import (
    AMOUNT,
    CURRENCY,
    TIME,
    SideTable,
    get_stored_side_name,
)
from wedge_core.data.tables import normalize_name


def list_ignorable_names(table: SideTable) -> list[str]:
    """Return `TABLE`, and `TABLE.COLUMN` for each column of evidence that can be left out."""
    return [table.name, *(f"{table.name}.{column}" for column in get_optional_side_columns(table))]


def get_optional_side_columns(table: SideTable) -> dict[str, str]:
    """Map the input name of each column that gives features to its name in `table.rows`."""
    if not table.is_evidence:
        return {}
    schema = table.schema
    roles: Mapping[str | None, str] = {schema.time: TIME, schema.amount: AMOUNT}
    columns = {column: stored_name for column, stored_name in roles.items() if column}
    columns |= {
        name: get_stored_side_name(name) for name in schema.use if schema.use[name] != "event id"
    }
    return {column: name for column, name in columns.items() if name in table.rows}


def select_side_period(table: SideTable, since: float | None, until: float | None) -> SideTable:
    """Keep the rows of the period, and mask the dates after it. An undated table keeps its rows.

    A table with one row per key describes a state, which still holds if it dates from before
    `since`.
    """
    start = -np.inf if since is None or table.schema.rows_per_key == "one" else since
    end = np.inf if until is None else until
    if TIME in table.rows and (start, end) != (-np.inf, np.inf):
        table = table.select_rows(table.rows[TIME].between(start, end).to_numpy())
    dates = table.rows[table.list_columns("date")]
    return replace(table, rows=table.rows.assign(**dates.where(dates <= end)))


def exclude_side_columns(
    table: SideTable, ignored_names: Collection[str], muted_values: Collection[str]
) -> SideTable:
    """Drop the columns in `ignored_names`, which are normalized, and blank the `muted_values`."""
    rows = table.rows
    schema = table.schema
    for name in table.list_columns("link"):
        rows = rows.assign(**{name: rows[name].mask(rows[name].isin(muted_values), "")})
    for column, stored_name in get_optional_side_columns(table).items():
        names = {column, f"{table.name}.{column}", f"{table.name}.{stored_name}"}
        if any(normalize_name(name) in ignored_names for name in names):
            rows = rows.drop(columns=[AMOUNT, CURRENCY] if stored_name == AMOUNT else stored_name)
            schema = schema.with_column_type(column, "nothing")
    return replace(table, schema=schema).with_rows(rows)
