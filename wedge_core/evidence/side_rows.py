"""An account's rows in the side tables: the entries of its card, and its merged timeline."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from wedge_core.data.column_schema import ColumnType
from wedge_core.data.side_tables.joins import match_rows
from wedge_core.data.side_tables.summary import sum_amounts
from wedge_core.data.side_tables.table import AMOUNT, CURRENCY, IS_FRAUD, KEY, TIME, SideTable
from wedge_core.data.time_parsers import MIN_EPOCH_SECONDS
from wedge_core.evidence.events import EventIndex
from wedge_core.features.extractors.side_tables import find_new_values, get_novelty_window
from wedge_core.formatting import (
    capitalize_first,
    format_count,
    format_duration,
    format_event_time,
    format_list,
    format_number,
)

_MAX_ENTRY_COUNT = 3
_MAX_DETAIL_COUNT = 8
_MAX_CELL_LENGTH = 80
_DISPLAYED_TYPES: tuple[ColumnType, ...] = ("name", "link", "category", "number", "date", "text")


@dataclass(frozen=True)
class SideEntry:
    """One row on a card.

    Attributes:
        time: NaN if the row is undated.
        time_text: `time` for display, or "".
        details: The row's cells, such as `new device dev-7, country es`.
        next_event: The account's event that soon followed a row with a new value, or "".
    """

    time: float
    time_text: str
    details: str
    next_event: str


@dataclass(frozen=True, eq=False)
class AccountSideRows:
    """The `rows` of `table` that belong to the account `account`, in time order."""

    event_index: EventIndex
    account: int
    table: SideTable
    rows: pd.DataFrame

    @cached_property
    def times(self) -> np.ndarray:
        return self.rows[TIME].to_numpy() if TIME in self.rows else np.full(len(self.rows), np.nan)

    @cached_property
    def is_new(self) -> pd.DataFrame:
        """For each link and category of evidence, whether a row has a value for the first time."""
        owners = np.zeros(len(self.rows), int)
        names = self.table.list_columns("link", "category") if self.table.is_evidence else []
        columns = {name: find_new_values(owners, self.times, self.rows[name]) for name in names}
        return pd.DataFrame(columns, range(len(self.rows)))

    def compute_positions(self, times: np.ndarray | float) -> np.ndarray:
        """Return the distinct percentages of the events' period at which `times` lie, clipped."""
        if self.event_index.period is None:
            return np.zeros(0)
        start, end = self.event_index.period
        percentages = 100 * (np.atleast_1d(times) - start) / max(end - start, 1)
        return np.unique(percentages[~np.isnan(percentages)].clip(0, 99.5).round(1))

    def summarize_rows(self) -> str:
        """Return the row count, with the total in each currency and the number of link values."""
        text = format_count(len(self.rows), "row")
        if totals := sum_amounts(self.rows):
            amounts = [format_amount(total, currency) for currency, total in totals.items()]
            text += f", totalling {format_list(amounts)}"
        value_counts = [
            f"{format_count(count, 'value')} of {name}"
            for name in self.table.list_columns("link")
            if (count := self.rows[name][self.rows[name] != ""].nunique())
        ]
        return f"{text}, with {format_list(value_counts)}" if value_counts else text

    def list_entries(self) -> list[SideEntry]:
        """Return the rows most worth reading, in time order.

        Those are the ones with the most new values, then the ones that an event followed soonest;
        without any new value, the latest.
        """
        delays, next_events = self._find_next_events()
        new_counts = self.is_new.sum(axis="columns").to_numpy()
        positions = np.arange(len(self.rows))[::-1]
        if new_counts.any():
            positions = np.lexsort([delays, -new_counts])[: np.count_nonzero(new_counts)]
        positions = np.sort(positions[:_MAX_ENTRY_COUNT])
        window = get_novelty_window(self.event_index.dataset)
        # Of several rows before one event, the last mentions it.
        last_positions = {
            next_events[position]: position
            for position in positions
            if new_counts[position] and 0 < delays[position] <= window
        }
        sentences = {
            position: self._describe_next_event(event, delays[position])
            for event, position in last_positions.items()
        }
        return [
            SideEntry(
                self.times[position],
                _format_time(self.times[position]),
                details,
                sentences.get(position, ""),
            )
            for position, details in zip(positions, self.describe_rows(positions), strict=True)
        ]

    def describe_rows(self, positions: np.ndarray, with_amounts: bool = True) -> list[str]:
        """Format the cells of the rows at `positions`."""
        rows = self.rows.iloc[positions]
        columns: list[list[str]] = []
        if IS_FRAUD in rows:
            columns.append(
                rows[IS_FRAUD].map({1: "fraud", 0: "not fraud"}).fillna("undecided").tolist()
            )
        if AMOUNT in rows and with_amounts:
            columns.append(list(map(format_amount, rows[AMOUNT], rows[CURRENCY])))
        if self.table.schema.describes == "event":
            columns.append(self._describe_own_events(rows[KEY]))
        columns += _format_side_columns(self.table, rows, self.is_new.iloc[positions])
        return _join_cells(columns, len(rows))

    def _describe_own_events(self, keys: pd.Series) -> list[str]:
        """Name the account's event that each of `keys` identifies."""
        index = self.event_index
        events = index.get_incident_events(np.array([self.account]))
        ids = index.dataset.events[self.table.schema.event_column].iloc[events]
        events_by_id = dict(zip(ids.tolist(), events.tolist(), strict=True))
        descriptions = []
        for key in keys.tolist():
            event = events_by_id[key]
            time = np.nan if index.time is None else index.time[event]
            date = (
                "" if np.isnan(time) else f" on {format_event_time(time, index.dataset.has_dates)}"
            )
            descriptions.append(f"for {self._describe_event(event)}{date}")
        return descriptions

    def _find_next_events(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the time from each row to the account's next own event, or inf; and that event."""
        index = self.event_index
        if index.time is None:
            return np.full(len(self.rows), np.inf), np.zeros(len(self.rows), int)
        events = index.get_sent_events(np.array([self.account]))
        events = events[~np.isnan(index.time[events])]
        positions = np.searchsorted(index.time[events], self.times).clip(max=len(events))
        delays = np.r_[index.time[events], np.inf][positions] - self.times
        return np.where(np.isnan(delays), np.inf, delays), np.r_[events, 0][positions]

    def _describe_next_event(self, event: int, delay: float) -> str:
        duration = format_duration(delay, self.event_index.dataset.has_dates)
        return f"{duration} later, {self._describe_event(event)}."

    def _describe_event(self, event: int) -> str:
        """Return text such as `a transfer of 500 to cy`."""
        index = self.event_index
        is_sent = index.source[event] == self.account
        partner = index.node_ids[(index.target if is_sent else index.source)[event]]
        text = f"a {index.dataset.schema.terminology.event}"
        if index.amount is not None and not np.isnan(index.amount[event]):
            text += f" of {format_number(index.amount[event])}"
        if index.dataset.kind != "transactions":
            return f"{text} ({partner})"
        return f"{text} {'to' if is_sent else 'from'} {partner}"


def list_side_rows(event_index: EventIndex, account: int) -> list[AccountSideRows]:
    """Return the account's rows in each side table that has any: outcomes first, undated last."""
    dataset = event_index.dataset
    sections = []
    for table in dataset.side_tables.values():
        if table.schema.describes == "item":
            continue
        rows = match_rows(dataset, table)
        rows = rows.iloc[np.flatnonzero(rows["source"].to_numpy() == account)]
        if TIME in rows:
            rows = rows.sort_values(TIME, kind="stable")
        if len(rows):
            sections.append(AccountSideRows(event_index, account, table, rows))
    return sorted(
        sections, key=lambda section: (section.table.is_evidence, TIME not in section.rows)
    )


def build_timeline_table(event_index: EventIndex, account: int, max_count: int) -> pd.DataFrame:
    """Return the account's latest `max_count` events and side rows together, the newest first.

    Returns:
        The columns `time`, `entry` (the direction or the side table), `amount`, `currency` and
        `details`; but none that is entirely empty.
    """
    parts = [_tabulate_events(event_index, account, max_count)]
    for section in list_side_rows(event_index, account):
        positions = np.arange(len(section.rows))[-max_count:]
        rows = section.rows.iloc[positions].reset_index(drop=True)
        columns = {
            "time": section.times[positions],
            "entry": section.table.name,
            "amount": rows.get(AMOUNT, np.nan),
            "currency": rows.get(CURRENCY, ""),
            "details": section.describe_rows(positions, with_amounts=False),
        }
        parts.append(pd.DataFrame(columns))
    table = pd.concat(parts, ignore_index=True)
    table = table.sort_values("time", ascending=False, kind="stable").head(max_count)
    if table["time"].median() > MIN_EPOCH_SECONDS:
        table["time"] = pd.to_datetime(table["time"], unit="s")
    return table.loc[:, (table.notna() & (table != "")).any()].reset_index(drop=True)


def format_amount(amount: float, currency: str) -> str:
    """Return text such as `1,250 EUR`, or "" for NaN."""
    return "" if np.isnan(amount) else f"{format_number(amount)} {currency}".rstrip()


def _tabulate_events(event_index: EventIndex, account: int, max_count: int) -> pd.DataFrame:
    dataset = event_index.dataset
    indices = event_index.get_incident_events(np.array([account]))[-max_count:]
    events = dataset.events.iloc[indices].reset_index(drop=True)
    is_sent = event_index.source[indices] == account
    partners = np.where(is_sent, event_index.target[indices], event_index.source[indices])
    entries = np.full(len(events), dataset.schema.terminology.event)
    prepositions = np.full(len(events), dataset.schema.terminology.item)
    if dataset.kind == "transactions":
        entries = np.where(is_sent, "sent", "received")
        prepositions = np.where(is_sent, "to", "from")
    columns = [list(map("{} {}".format, prepositions, event_index.node_ids[partners]))]
    for column_type in _DISPLAYED_TYPES:
        names = dataset.list_columns(events, column_type)
        columns += [_format_cells(events[name], column_type) for name in names if name != "amount"]
    columns = columns[:_MAX_DETAIL_COUNT]
    for table in dataset.evidence_tables:
        if table.schema.describes == "item":
            rows = match_rows(dataset, table)
            rows = rows[rows["target"].isin(events["target"])]
            latest_rows = rows.drop_duplicates("target", keep="last").set_index("target")
            columns += _format_side_columns(table, latest_rows.reindex(events["target"]))
    return pd.DataFrame(
        {
            "time": events.get("time", np.nan),
            "entry": entries,
            "amount": events.get("amount", np.nan),
            "currency": dataset.schema.amount_currency or "",
            "details": _join_cells(columns, len(events)),
        }
    )


def _format_side_columns(
    table: SideTable, rows: pd.DataFrame, is_new: pd.DataFrame | None = None
) -> list[list[str]]:
    """Apply `_format_cells` to the first columns of `rows` that have no role."""
    flags = {} if is_new is None else {name: cells.to_numpy() for name, cells in is_new.items()}
    names = [name for use in _DISPLAYED_TYPES for name in table.list_columns(use) if name != AMOUNT]
    return [
        _format_cells(rows[name], table.column_types[name], flags.get(name))
        for name in names[:_MAX_DETAIL_COUNT]
    ]


def _format_cells(
    cells: pd.Series, column_type: ColumnType, is_new: np.ndarray | None = None
) -> list[str]:
    """Return `NAME VALUE` for each cell, with `new` in front where `is_new`; "" if it is empty."""
    texts = cells.tolist()
    if column_type == "number":
        texts = [format_amount(value, "") for value in texts]
    elif column_type == "date":
        texts = ["" if np.isnan(time) else format_event_time(time, True) for time in texts]
    else:
        texts = cells.fillna("").tolist()
    prefixes = [""] * len(cells) if is_new is None else np.where(is_new, "new ", "").tolist()
    return [
        text and f"{prefix}{cells.name} {text[:_MAX_CELL_LENGTH]}"
        for prefix, text in zip(prefixes, texts, strict=True)
    ]


def _join_cells(columns: list[list[str]], row_count: int) -> list[str]:
    if not columns:
        return [""] * row_count
    return [", ".join(filter(None, cells)) for cells in zip(*columns, strict=True)]


def _format_time(time: float) -> str:
    """Return the date with any time of day, or the step; "" for NaN."""
    if np.isnan(time):
        return ""
    if time <= MIN_EPOCH_SECONDS:
        return capitalize_first(format_event_time(time, has_dates=False))
    clock = f"{pd.Timestamp(time, unit='s'):, %H:%M}".removesuffix(", 00:00")
    return format_event_time(time, has_dates=True) + clock
