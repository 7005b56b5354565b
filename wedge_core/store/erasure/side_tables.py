"""Erase an id from the rows of side tables."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from wedge_core.data.column_schema import IdSpellings
from wedge_core.data.dataset import Dataset
from wedge_core.data.event_ids import list_id_columns
from wedge_core.data.id_spellings import find_spelling_indices
from wedge_core.data.row_matching import is_in
from wedge_core.data.side_tables.joins import find_events
from wedge_core.data.side_tables.table import KEY, SideTable
from wedge_core.store.erasure.mentions import IdType, MentionScrubber, is_globally_unique
from wedge_core.store.erasure.tables import scrub_columns

# Distinct event ids, by the name of their column.
type EventIds = Mapping[str, pd.Series]


def collect_event_ids(datasets: Sequence[Dataset], account: str, id_type: IdType) -> EventIds:
    """Return the ids of the events that the account or item has in any of `datasets`."""
    ids_by_column: dict[str, list[pd.Series]] = {}
    for dataset in datasets:
        ids = dataset.accounts if id_type == "account" else dataset.items
        endpoints = ["source"] if id_type == "account" else []
        endpoints += ["target"] if id_type == "item" or not dataset.bipartite else []
        for index in np.flatnonzero(ids == account):
            events = dataset.events[(dataset.events[endpoints] == index).any(axis="columns")]
            for name in list_id_columns(dataset.schema, events):
                ids_by_column.setdefault(name, []).append(events[name][events[name] != ""])
    return {name: pd.concat(ids).drop_duplicates() for name, ids in ids_by_column.items()}


def is_event_id(dataset: Dataset, column: str | None, ids: pd.Series) -> np.ndarray:
    """Return, for each of `ids`, whether an event of `dataset` has it in `column`."""
    return is_in(ids, find_events(dataset, column, ids)[KEY])


def find_id_rows(
    table: SideTable,
    account: str,
    known_ids: Sequence[pd.Index],
    id_spellings: IdSpellings | None,
) -> np.ndarray:
    """Mark the rows whose key is `account`, or a spelling of it that is none of `known_ids`."""
    keys = table.rows[KEY].drop_duplicates()
    is_spelling = find_spelling_indices(pd.Index([account]), keys, id_spellings) == 0
    if is_globally_unique(account):
        is_spelling |= (keys.str.lower() == account.lower()).to_numpy()
    spellings = [
        key
        for key in keys[is_spelling]
        if key == account or not any((ids == key).any() for ids in known_ids)
    ]
    return table.rows[KEY].isin(spellings).to_numpy()


def find_event_rows(table: SideTable, event_ids: EventIds) -> np.ndarray:
    """Mark the rows that are keyed by one of `event_ids`."""
    ids = event_ids.get(table.schema.event_column or "")
    if table.schema.describes != "event" or ids is None:
        return np.zeros(len(table.rows), bool)
    return is_in(table.rows[KEY], ids)


def scrub_side_table(table: SideTable, scrubber: MentionScrubber) -> SideTable:
    """Return `table` with the mentions in its cells replaced; the same object if it has none.

    Its locations are named `TABLE.COLUMN`.
    """
    changes = scrub_columns(table.rows, table.column_types, scrubber, f"{table.name}.")
    if table.schema.describes == "event":
        # The location is the events' column, so that the keys change exactly as the ids do.
        keys = scrubber.scrub_cells(table.rows[KEY], table.schema.event_column or KEY, False)
        if not keys.equals(table.rows[KEY]):
            changes[KEY] = keys
    return table.with_rows(table.rows.assign(**changes)) if changes else table
