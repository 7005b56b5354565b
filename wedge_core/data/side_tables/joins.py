"""Match the keys of a side table to a dataset's accounts, items or events."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from wedge_core.data.dataset import Dataset
from wedge_core.data.id_index import find_indices, to_arrow_strings
from wedge_core.data.side_tables.table import KEY, TIME, SideTable

_matched_rows: WeakKeyDictionary[Dataset, dict[SideTable, pd.DataFrame]] = WeakKeyDictionary()


def match_rows(dataset: Dataset, table: SideTable) -> pd.DataFrame:
    """Return the rows of `table` whose key is in `dataset`, under their index in `table.rows`.

    They have the account's index in `source` or, if `table` describes items, the item's in
    `target`. Evidence about events that has no time of its own gets the event's. An event id that
    several accounts have repeats its rows.
    """
    cache = _matched_rows.setdefault(dataset, {})
    if table not in cache:
        is_event_table = table.schema.describes == "event"
        cache[table] = (_match_events if is_event_table else _match_ids)(dataset, table)
    return cache[table]


def find_rows_of_ids(
    dataset: Dataset, table: SideTable, accounts: Sequence[str], items: Sequence[str] = ()
) -> np.ndarray:
    """Return whether each row is keyed by one of `accounts` or `items`, or by an event of one."""
    keys = table.rows[KEY]
    if table.schema.describes != "event":
        return keys.isin(items if table.schema.describes == "item" else accounts).to_numpy()
    events = find_events(dataset, table.schema.event_column, keys)
    is_account = dataset.accounts.isin(accounts)
    is_target = dataset.items.isin(items) if dataset.bipartite else is_account
    is_selected = is_account[events["source"].to_numpy()] | is_target[events["target"].to_numpy()]
    return keys.isin(events[KEY][is_selected]).to_numpy()


def find_events(dataset: Dataset, id_column: str | None, keys: pd.Series) -> pd.DataFrame:
    """Return `KEY`, `source`, `target` and `time` of the events whose `id_column` is in `keys`."""
    key_set = pc.unique(to_arrow_strings(keys))
    parts = []
    # Per chunk, because the events may be larger than memory.
    for load_chunk in dataset.event_store.list_chunks():
        events = load_chunk()
        ids = events[id_column] if id_column in events else pd.Series("", events.index, "str")
        is_match = pc.is_in(to_arrow_strings(ids), key_set).to_numpy()
        columns = events.reindex(columns=["source", "target", TIME]).assign(**{KEY: ids})
        parts.append(columns[is_match])
    return pd.concat(parts, ignore_index=True)


def respell_event_keys(dataset: Dataset, id_column: str | None, keys: pd.Series) -> pd.Series:
    """Return `keys` with `700` for `700.0`, unless an event's `id_column` is spelled so."""
    is_float = keys.str.fullmatch(r"\d+\.0")
    if not is_float.any() or dataset.schema.id_spellings == "keep":
        return keys
    is_float &= ~keys.isin(find_events(dataset, id_column, keys[is_float])[KEY])
    return keys.mask(is_float, keys.str.removesuffix(".0"))


def is_dated(dataset: Dataset, table: SideTable) -> bool:
    """Whether the rows of `match_rows` have a time, so that a period can select them."""
    has_event_times = table.schema.describes == "event" and "time" in dataset.event_sample
    return TIME in table.rows or (table.is_evidence and has_event_times)


def list_undated(dataset: Dataset) -> list[str]:
    """Return the names of the evidence tables that no period can cut."""
    return [table.name for table in dataset.evidence_tables if not is_dated(dataset, table)]


def _match_ids(dataset: Dataset, table: SideTable) -> pd.DataFrame:
    is_item_table = table.schema.describes == "item"
    indices = find_indices(dataset.items if is_item_table else dataset.accounts, table.rows[KEY])
    rows = table.rows.assign(**{"target" if is_item_table else "source": indices.astype(np.int32)})
    return rows if (indices >= 0).all() else rows[indices >= 0]


def _match_events(dataset: Dataset, table: SideTable) -> pd.DataFrame:
    events = find_events(dataset, table.schema.event_column, table.rows[KEY])
    if not dataset.bipartite:
        events["source"] = events[table.schema.party]
    events = events.sort_values([TIME, "source"]).drop_duplicates([KEY, "source"])
    inherits_time = is_dated(dataset, table) and TIME not in table.rows
    events = events[[KEY, "source", TIME] if inherits_time else [KEY, "source"]]
    pairs = table.rows[[KEY]].assign(row=np.arange(len(table.rows))).merge(events, on=KEY)
    joined_columns = {name: pairs[name].to_numpy() for name in events.columns.drop(KEY)}
    return table.rows.take(pairs["row"].to_numpy()).assign(**joined_columns)
