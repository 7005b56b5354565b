"""Join the stored parts of a dataset into one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import scipy.sparse as sp

from wedge_core.data.account_index import fill_missing_text, remap_endpoints, remap_rows
from wedge_core.data.column_schema import CORE_COLUMNS, ColumnSchema
from wedge_core.data.dataset import Dataset, InMemoryEventStore
from wedge_core.data.event_ids import list_id_columns
from wedge_core.data.filters import select_events
from wedge_core.data.id_index import factorize_sorted, find_indices
from wedge_core.data.import_report import ImportReport
from wedge_core.data.row_matching import find_retracted_rows
from wedge_core.data.tables import normalize_name
from wedge_core.errors import WedgeError
from wedge_core.formatting import format_count

Operation = Literal["upsert", "append", "retract"]


@dataclass(frozen=True, eq=False)
class Part:
    """Events without side tables, and the operation that applies them to the preceding parts.

    "append" adds the events, and "retract" removes one equal event for each. "upsert" adds them and
    removes those of earlier upserts that have the same event id. A version's first part is an
    upsert, as is every part that was stored under schema revision `first`.
    """

    dataset: Dataset
    operation: Operation = "upsert"


def join_parts(parts: Sequence[Part]) -> Dataset:
    """Apply `parts` in order. A later part's profile cells overwrite an earlier one's."""
    if len(parts) == 1:
        return parts[0].dataset
    datasets = [part.dataset for part in parts]
    schema = next(part.dataset.schema for part in reversed(parts) if part.operation != "retract")
    accounts, sources = factorize_sorted(*(dataset.accounts for dataset in datasets))
    items, item_indices = factorize_sorted(*(dataset.items for dataset in datasets))
    targets = item_indices if schema.bipartite else sources
    tables = map(remap_endpoints, (dataset.events for dataset in datasets), sources, targets)
    events = fill_missing_text(pd.concat(tables, ignore_index=True))
    part_indices = np.repeat(
        np.arange(len(parts)), [len(dataset.event_store) for dataset in datasets]
    )
    is_upsert, is_retraction = (
        np.array([part.operation == operation for part in parts])[part_indices]
        for operation in ("upsert", "retract")
    )
    is_removed = np.zeros(len(events), bool)
    if part_indices[is_upsert].any():
        is_removed[is_upsert] = _find_superseded(events[is_upsert], part_indices[is_upsert], schema)
    if is_retraction.any():
        has_retraction = events["source"].isin(events["source"][is_retraction]).to_numpy()
        is_removed |= find_retracted_rows(events, is_retraction, has_retraction & ~is_removed)
    events = events[~is_removed]

    profiles, vectors = _join_profiles(datasets, sources, len(accounts))
    result = Dataset(
        schema,
        accounts,
        items,
        InMemoryEventStore.from_unsorted(sort_event_columns(events)),
        profiles,
        ImportReport(len(events), len(events)),
        vectors,
    )
    return _drop_orphaned_accounts(result, parts, sources) if is_retraction.any() else result


def sort_event_columns(events: pd.DataFrame) -> pd.DataFrame:
    """Return `events` in the stored column order: `CORE_COLUMNS`, and then the rest by name."""
    core_columns = [name for name in CORE_COLUMNS if name in events]
    return events[[*core_columns, *events.columns.difference(core_columns)]]


def inherit_profiles(dataset: Dataset, earlier_datasets: Sequence[Dataset]) -> Dataset:
    """Fill the blank attributes of `dataset`'s accounts from `earlier_datasets`, oldest first."""
    datasets = [*earlier_datasets, dataset]
    indices = [find_indices(dataset.accounts, other.accounts) for other in datasets]
    profiles, vectors = _join_profiles(datasets, indices, len(dataset.accounts))
    return replace(dataset, profiles=profiles, vectors=vectors)


def _find_superseded(
    events: pd.DataFrame, part_indices: np.ndarray, schema: ColumnSchema
) -> np.ndarray:
    """Mark the upserted events whose key a later part repeats. Stored runs depend on this rule."""
    id_columns = list_id_columns(schema, events)
    if not id_columns:
        return np.zeros(len(events), bool)
    key_columns = [id_columns[0], "source", "target"]
    if normalize_name(id_columns[0]) == "id":
        key_columns += ["time"] if "time" in events else list(events)[2:]
    keys = [events[name].to_numpy() for name in key_columns]
    last_part = pd.Series(part_indices).groupby(keys, dropna=False).transform("max").to_numpy()
    return (part_indices != last_part) & (events[id_columns[0]] != "").to_numpy()


def _drop_orphaned_accounts(
    result: Dataset, parts: Sequence[Part], account_indices: list[np.ndarray]
) -> Dataset:
    """Drop the accounts that a retraction left without events or attributes."""
    is_kept = np.ones(len(result.accounts), bool)
    for part, indices in zip(parts, account_indices, strict=True):
        is_kept[indices] = part.operation != "retract"
    for endpoint in ["source"] if result.bipartite else ["source", "target"]:
        is_kept[result.events[endpoint].to_numpy()] = True
    is_kept |= result.profiles.replace("", np.nan).notna().any(axis="columns").to_numpy()
    if result.vectors is not None:
        is_kept |= np.diff(result.vectors.indptr) > 0
    return select_events(result, np.ones(len(result.event_store), bool), is_kept)


def _join_profiles(
    datasets: Sequence[Dataset], account_indices: list[np.ndarray], account_count: int
) -> tuple[pd.DataFrame, sp.csr_array | None]:
    """`account_indices` maps each dataset's accounts to rows of the result; -1 drops one."""
    profiles = pd.DataFrame(index=range(account_count))
    vectors = None
    for dataset, indices in zip(datasets, account_indices, strict=True):
        if dataset.profiles.shape[1]:
            rows = dataset.profiles.set_axis(indices)[indices >= 0]
            profiles = rows.replace("", np.nan).combine_first(profiles)
        if dataset.vectors is not None:
            vectors = _overlay_vectors(vectors, remap_rows(dataset.vectors, indices, account_count))
    return fill_missing_text(profiles.sort_index().sort_index(axis="columns")), vectors


def _overlay_vectors(older: sp.csr_array | None, newer: sp.csr_array) -> sp.csr_array:
    """Return `older` with each row replaced that is non-empty in `newer`."""
    if older is None:
        return newer
    if older.shape != newer.shape:
        raise WedgeError(
            f"The new attributes have {format_count(newer.shape[1], 'column')}, but the dataset's "
            f"have {older.shape[1]:,}. Export the same ones."
        )
    kept_rows = np.where(np.diff(newer.indptr), -1, np.arange(newer.shape[0]))
    return sp.csr_array(remap_rows(older, kept_rows, len(kept_rows)) + newer)
