"""Restrict a dataset to a period, and exclude columns, accounts, items and link values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from wedge_core.data.account_index import remap_endpoints, remap_rows
from wedge_core.data.column_schema import OPTIONAL_ROLES
from wedge_core.data.dataset import Dataset, InMemoryEventStore
from wedge_core.data.periods import parse_period
from wedge_core.data.side_tables.filtering import (
    exclude_side_columns,
    get_optional_side_columns,
    list_ignorable_names,
    select_side_period,
)
from wedge_core.data.tables import normalize_name
from wedge_core.data.time_parsers import MIN_EPOCH_SECONDS
from wedge_core.errors import WedgeError, format_examples
from wedge_core.formatting import format_event_time, format_list


@dataclass(frozen=True)
class DatasetFilter:
    """The part of a dataset that is analyzed. The default filter keeps everything and is falsy.

    Attributes:
        ignore: The columns to exclude. A side table's is `COLUMN` or `TABLE.COLUMN`, and `TABLE`
            is all of it.
        mute: The accounts, items and link values to exclude. The prefix `account:` or `item:`
            selects one type of id.
        since: The first included time, in epoch seconds or steps.
        until: The last included time.
    """

    ignore: Sequence[str] = ()
    mute: Sequence[str] = ()
    since: float | None = None
    until: float | None = None

    def __post_init__(self) -> None:
        for field_name in ("ignore", "mute"):
            value = getattr(self, field_name)
            names = [value] if isinstance(value, str) else map(str, value)
            object.__setattr__(self, field_name, tuple(sorted(set(names))))

    @classmethod
    def from_text(
        cls,
        has_dates: bool,
        ignore: Sequence[str] = (),
        mute: Sequence[str] = (),
        since: object = None,
        until: object = None,
    ) -> Self:
        """Parse `since` and `until` with `parse_period`, so that each period is fully included."""
        start, _ = parse_period(since, has_dates)
        _, end = parse_period(until, has_dates)
        return cls(ignore, mute, start, end)

    def contains_times(self, times: pd.Series) -> np.ndarray:
        """Return, per time, whether the period keeps its event."""
        if self.since is None and self.until is None:
            return np.ones(len(times), bool)
        start = -np.inf if self.since is None else self.since
        return times.between(start, np.inf if self.until is None else self.until).to_numpy()

    def __bool__(self) -> bool:
        return self != DatasetFilter()

    def __str__(self) -> str:
        bounds = [
            f"{preposition} {format_event_time(time, time > MIN_EPOCH_SECONDS)}"
            for preposition, time in (("from", self.since), ("until", self.until))
            if time is not None
        ]
        sentences = []
        if bounds:
            sentences.append(f"Only events {' '.join(bounds)}.")
        if self.ignore:
            sentences.append(f"Left out: {format_list(self.ignore)}.")
        if self.mute:
            sentences.append(f"Muted: {format_list(self.mute)}.")
        return " ".join(sentences)


def get_optional_columns(dataset: Dataset) -> dict[str, str]:
    """Map the input name of each column that can be ignored to its name in `dataset`."""
    schema = dataset.schema
    columns = {
        name: role
        for role in OPTIONAL_ROLES
        if role in dataset.event_sample
        for name in schema.get_columns(role)[:1]
    }
    for name in (*dataset.event_sample, *dataset.profiles):
        if name in schema.use and schema.use[name] != "event id":
            columns[name] = name
    for table in dataset.side_tables.values():
        columns |= {name: name for name in list_ignorable_names(table) if name not in columns}
    return columns


def check_filter(
    dataset: Dataset, dataset_filter: DatasetFilter, previous_filter: DatasetFilter | None = None
) -> None:
    """Raise `WedgeError` if `dataset_filter` names a column or an id that `dataset` lacks.

    Names in `previous_filter` are not checked again, because later data may lack a muted id.
    """
    previous_filter = previous_filter or DatasetFilter()
    columns = get_optional_columns(dataset)
    side_columns = [
        name for table in dataset.evidence_tables for name in get_optional_side_columns(table)
    ]
    known_names = set(map(normalize_name, [*columns, *side_columns, *previous_filter.ignore]))
    unknown_columns = [
        name for name in dataset_filter.ignore if normalize_name(name) not in known_names
    ]
    if unknown_columns:
        raise WedgeError(
            f"The dataset uses no column {format_examples(unknown_columns)}. It uses "
            f"{format_examples(columns, 12)}."
        )
    muted = pd.Index(
        [name for name in dataset_filter.mute if name not in previous_filter.mute], dtype="str"
    )
    is_account = _find_muted_indices(dataset, muted, "account") >= 0
    is_item = _find_muted_indices(dataset, muted, "item") >= 0
    if len(ambiguous := muted[is_account & is_item]):
        raise WedgeError(
            f"{ambiguous[0]!r} is both an account and an item. Write account:{ambiguous[0]} or "
            f"item:{ambiguous[0]}."
        )
    is_known = is_account | is_item
    if is_known.all():
        return
    link_values = muted.str.lower()
    link_columns = [
        table[name]
        for table in (dataset.events, dataset.profiles)
        for name in dataset.list_columns(table, "link")
    ]
    for side_table in dataset.side_tables.values():
        link_columns += [side_table.rows[name] for name in side_table.list_columns("link")]
    for cells in link_columns:
        is_known |= link_values.isin(cells[cells.isin(link_values)])
    if not is_known.all():
        raise WedgeError(
            f"There is no account, item or link value {format_examples(muted[~is_known])} to mute. "
            "Check its spelling."
        )


def apply_filter(dataset: Dataset, dataset_filter: DatasetFilter) -> Dataset:
    """Return the part of `dataset` that `dataset_filter` keeps, which must have an event."""
    if not dataset_filter:
        return dataset
    account_indices = _find_muted_indices(dataset, dataset_filter.mute, "account")
    item_indices = _find_muted_indices(dataset, dataset_filter.mute, "item")
    dataset = drop_ids(
        _select_period(dataset, dataset_filter),
        dataset.accounts[account_indices[account_indices >= 0]].tolist(),
        dataset.items[item_indices[item_indices >= 0]].tolist(),
    )
    if not len(dataset.events):
        raise WedgeError("No event is left in that period once the muted are gone. Widen it.")
    ignored_names = set(map(normalize_name, dataset_filter.ignore))
    dropped_columns = {
        input_name: stored_name
        for input_name, stored_name in get_optional_columns(dataset).items()
        if normalize_name(input_name) in ignored_names
    }
    muted_values = [name.lower() for name in dataset_filter.mute]

    def filter_columns(table: pd.DataFrame) -> pd.DataFrame:
        links = {
            name: table[name].mask(table[name].isin(muted_values), "")
            for name in dataset.list_columns(table, "link")
        }
        return table.assign(**links).drop(columns=list(dropped_columns.values()), errors="ignore")

    schema = replace(
        dataset.schema,
        ignore=(*dataset.schema.ignore, *dropped_columns),
        use={
            name: "nothing" if name in dropped_columns else column_type
            for name, column_type in dataset.schema.use.items()
        },
    ).with_role_columns({role: "" for role in OPTIONAL_ROLES if role in dropped_columns.values()})
    return replace(
        dataset,
        schema=schema,
        event_store=InMemoryEventStore.from_unsorted(filter_columns(dataset.events)),
        profiles=filter_columns(dataset.profiles),
    ).with_side_tables(
        exclude_side_columns(table, ignored_names, muted_values)
        for table in dataset.side_tables.values()
        if normalize_name(table.name) not in ignored_names
    )


def drop_ids(dataset: Dataset, accounts: Sequence[str], items: Sequence[str] = ()) -> Dataset:
    """Remove `accounts` and `items` with their events. All other accounts are kept."""
    account_mask = ~dataset.accounts.isin(accounts)
    target_mask = ~dataset.items.isin(items) if dataset.bipartite else account_mask
    events = dataset.events
    event_mask = account_mask[events["source"].to_numpy()]
    event_mask &= target_mask[events["target"].to_numpy()]
    return select_events(dataset, event_mask, account_mask)


def select_events(
    dataset: Dataset, event_mask: np.ndarray, account_mask: np.ndarray | None = None
) -> Dataset:
    """Keep the events in `event_mask` and their items, and reindex.

    Args:
        account_mask: The accounts to keep; by default, those of the kept events.
    """
    events = dataset.events[event_mask]
    is_source = np.bincount(events["source"], minlength=len(dataset.accounts)) > 0
    is_target = np.bincount(events["target"], minlength=len(dataset.targets)) > 0
    if account_mask is None:
        account_mask = is_source if dataset.bipartite else is_source | is_target
    account_indices = (account_mask.cumsum() - 1).astype(np.int32)
    target_indices = account_indices
    if dataset.bipartite:
        target_indices = (is_target.cumsum() - 1).astype(np.int32)
    events = remap_endpoints(events, account_indices, target_indices).reset_index(drop=True)
    vectors = dataset.vectors
    if vectors is not None:
        new_rows = np.where(account_mask, account_indices, -1)
        vectors = remap_rows(vectors, new_rows, int(account_mask.sum()))
    return replace(
        dataset,
        accounts=dataset.accounts[account_mask],
        items=dataset.items[is_target] if dataset.bipartite else dataset.items,
        event_store=InMemoryEventStore(events),
        profiles=dataset.profiles[account_mask].reset_index(drop=True),
        vectors=vectors,
    )


def _find_muted_indices(dataset: Dataset, muted: Sequence[str], id_type: str) -> np.ndarray:
    """Return the index of each of `muted` among the ids of `id_type`, or -1."""
    names = pd.Index([name.removeprefix(f"{id_type}:") for name in muted], dtype="str")
    return dataset.find_id_indices(dataset.items if id_type == "item" else dataset.accounts, names)


def _select_period(dataset: Dataset, dataset_filter: DatasetFilter) -> Dataset:
    if dataset_filter.since is None and dataset_filter.until is None:
        return dataset
    if "time" not in dataset.events:
        raise WedgeError("A period needs a time column, and this dataset has none.")
    times = dataset.events["time"]
    event_mask = dataset_filter.contains_times(times)
    if not event_mask.any():
        start = format_event_time(times.min(), dataset.has_dates)
        end = format_event_time(times.max(), dataset.has_dates)
        raise WedgeError(f"No event is in that period. They run from {start} to {end}.")
    dataset = select_events(dataset, event_mask)
    until = np.inf if dataset_filter.until is None else dataset_filter.until

    def mask_future_dates(table: pd.DataFrame) -> pd.DataFrame:
        """A date after `until`, such as that of a refund, was not known during the period."""
        dates = table[dataset.list_columns(table, "date")]
        return table.assign(**dates.where(dates <= until))

    return replace(
        dataset,
        event_store=InMemoryEventStore(mask_future_dates(dataset.events)),
        profiles=mask_future_dates(dataset.profiles),
    ).with_side_tables(
        select_side_period(table, dataset_filter.since, dataset_filter.until)
        for table in dataset.side_tables.values()
    )
