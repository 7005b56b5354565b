"""Reconcile delivered rows with a stored side table, and join the stored parts of one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from wedge_core.data.column_schema import ColumnSchema, ColumnType
from wedge_core.data.dataset import Dataset, InMemoryEventStore
from wedge_core.data.id_index import factorize_sorted
from wedge_core.data.import_report import ImportReport
from wedge_core.data.reconciliation import ConflictPolicy, EventConflictError, reconcile_events
from wedge_core.data.row_matching import find_repeated_rows, find_retracted_rows, is_in
from wedge_core.data.side_tables.table import CURRENCY, IS_FRAUD, KEY, TIME, SideTable
from wedge_core.errors import AmbiguousInputError, Choice

SideOperation = Literal["append", "retract"]
# Stands for an undecided outcome during reconciliation, where NaN would keep the stored value.
_UNDECIDED = 0.5


@dataclass(frozen=True, eq=False)
class SidePart:
    """Rows to append to a side table, or to retract from it: each removes one equal row."""

    table: SideTable
    operation: SideOperation = "append"


def join_side_parts(parts: Sequence[SidePart]) -> SideTable:
    """Apply the `parts` of one table. The result has the schema of the last appended part."""
    if len(parts) == 1:
        return parts[0].table
    rows = pd.concat([part.table.rows for part in parts], ignore_index=True)
    is_retraction = np.repeat(
        [part.operation == "retract" for part in parts], [len(part.table.rows) for part in parts]
    )
    if is_retraction.any():
        is_candidate = is_in(rows[KEY], rows[KEY][is_retraction])
        rows = rows[~find_retracted_rows(rows, is_retraction, is_candidate)]
    last_table = next(part.table for part in reversed(parts) if part.operation == "append")
    return last_table.with_rows(rows)


def reconcile_side_rows(
    stored: SideTable, delivery: SideTable, on_conflict: ConflictPolicy | None = None
) -> tuple[SideTable, SideTable]:
    """Return the rows to append to `stored`, and those to retract because they are corrected.

    A table with one row per key is updated like the account table. Other rows are matched by the
    rules for events, except that rows with neither a time nor an id match only if they are equal.

    Raises:
        EventConflictError: If a match is ambiguous and `on_conflict` is None.
        AmbiguousInputError: If a table with one row per key has several undated rows for one.
    """
    if delivery.schema.rows_per_key == "one":
        appended, retracted = _update_rows_by_key(stored.rows, _merge_rows_of_each_key(delivery))
    elif TIME in stored.rows or stored.list_columns("event id"):
        appended, retracted = _reconcile_as_events(stored, delivery, on_conflict)
    else:
        appended = delivery.rows[~find_repeated_rows(stored.rows, delivery.rows)]
        retracted = stored.rows[:0]
    return delivery.with_rows(appended), stored.with_rows(retracted)


def _merge_rows_of_each_key(delivery: SideTable) -> pd.DataFrame:
    """Return one row per key, with the latest filled cell of each column."""
    rows = delivery.rows
    if not rows[KEY].duplicated().any():
        return rows
    rows = rows.drop_duplicates()
    repeated_keys = rows[KEY][rows[KEY].duplicated()]
    if len(repeated_keys) and TIME not in rows:
        subject = delivery.schema.describes
        options = {"side_schema": {f"{delivery.name}.rows_per_key": "many"}}
        raise AmbiguousInputError(
            f"Side table {delivery.name!r} has had one row for each {subject}, but the new file "
            f"has different rows for {repeated_keys.iloc[0]!r}. Correct it, or keep them all.",
            [Choice(f"Each {subject} may have several rows", options)],
        )
    return rows.replace("", np.nan).groupby(KEY, as_index=False).last()


def _update_rows_by_key(
    stored_rows: pd.DataFrame, new_rows: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Overlay the filled cells of `new_rows`; return the changed rows after and before that."""
    old_rows = stored_rows[is_in(stored_rows[KEY], new_rows[KEY])]
    both = pd.concat([old_rows, new_rows], ignore_index=True).replace("", np.nan)
    updated_rows = both.groupby(KEY, as_index=False, sort=False).last()
    return (
        updated_rows[~find_repeated_rows(old_rows, updated_rows)],
        old_rows[~find_repeated_rows(updated_rows, old_rows)],
    )


def _reconcile_as_events(
    stored: SideTable, delivery: SideTable, on_conflict: ConflictPolicy | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if stored.schema.bad_value and IS_FRAUD in stored.rows:
        decided_keys = stored.rows[KEY][stored.rows[IS_FRAUD].notna()]
        outcomes = delivery.rows[IS_FRAUD]
        is_withdrawn = outcomes.isna() & is_in(delivery.rows[KEY], decided_keys)
        outcomes = outcomes.mask(
            is_withdrawn & ~find_repeated_rows(stored.rows, delivery.rows), _UNDECIDED
        )
        delivery = replace(delivery, rows=delivery.rows.assign(**{IS_FRAUD: outcomes}))
    try:
        result = reconcile_events(_to_dataset(stored), _to_dataset(delivery), on_conflict)
    except EventConflictError as error:
        key_name = " + ".join(stored.schema.key or [KEY])
        stored_rows, new_rows = (
            events.drop(columns="target")
            .replace({IS_FRAUD: _UNDECIDED}, np.nan)
            .rename(columns={"source": key_name})
            for events in (error.stored_events, error.new_events)
        )
        raise EventConflictError(stored_rows, new_rows, stored.name) from None
    appended = _to_rows(result.appended).replace({IS_FRAUD: _UNDECIDED}, np.nan)
    return appended, _to_rows(result.retracted)


def _to_dataset(table: SideTable) -> Dataset:
    """Return each row as an event from its key to a single item.

    Without a counterparty, a key and a time say less than an event's core columns do. So a
    category counts as a link, whose different values distinguish two rows.
    """
    column_types: dict[str, ColumnType] = {CURRENCY: "link", IS_FRAUD: "number"}
    for name, column_type in table.column_types.items():
        column_types[name] = "link" if column_type == "category" else column_type
    keys, (key_indices,) = factorize_sorted(table.rows[KEY])
    events = table.rows.drop(columns=KEY).assign(source=key_indices, target=np.int32(0))
    return Dataset(
        ColumnSchema(kind="cards", use=column_types, parse_hints=table.schema.parse_hints),
        keys,
        pd.Index([""]),
        InMemoryEventStore(events),
        pd.DataFrame(index=range(len(keys))),
        ImportReport(len(events), len(events)),
    )


def _to_rows(dataset: Dataset) -> pd.DataFrame:
    keys = dataset.accounts[dataset.events["source"]]
    return dataset.events.drop(columns=["source", "target"]).assign(**{KEY: keys})
