"""Profile a dataset: its period, totals, activity over time, busiest ids, gaps and empty cells."""

import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from wedge_core.data.currencies import is_currency_column
from wedge_core.data.dataset import Dataset
from wedge_core.data.side_tables.summary import summarize_side_tables
from wedge_core.data.summary import format_times
from wedge_core.data.time_parsers import SECONDS_PER_DAY

_MAX_LISTED_COUNT = 10
_MAX_BIN_COUNT = 200
# The pandas period frequency and the approximate length in seconds of each timeline unit.
_TIMELINE_UNITS = {
    "minute": ("min", 60),
    "hour": ("h", 3600),
    "day": ("D", SECONDS_PER_DAY),
    "week": ("W", 7 * SECONDS_PER_DAY),
    "month": ("M", 30 * SECONDS_PER_DAY),
    "year": ("Y", math.inf),
}
# The probability that events at a steady random rate show any gap.
_FALSE_GAP_PROBABILITY = 0.01
_MIN_GAP_RATIO = 1.5
_RATE_WINDOW_SIZE = 21


def compute_profile(dataset: Dataset) -> dict[str, Any]:
    """Return a JSON-serializable profile of `dataset`, reading each chunk of events once.

    Times are ISO 8601 text in UTC, or numbers if the dataset has time steps.

    Returns:
        period: `start` and `end`; None without times.
        totals: The `amount` and `event_count` of each `currency`, which is None if unknown.
        timeline: `event_counts` in the bins that begin at `starts` and last one `unit`.
        busiest_accounts: The `id`, `event_count` and `share` of all events of the ranked accounts
            (the senders, unless the dataset is bipartite or undirected) with most events.
        busiest_counterparties: The same for the other endpoint; empty in a graph.
        gaps: The `start`, `end` (inclusive) and `length`, in days or steps, of the longest
            periods without events. `gap_count` counts all of them.
        missing_cells: The `table`, `column`, `count` and `share` of empty or unreadable cells.
        side_tables: `summarize_side_tables`, with the `match_rate` of each table's rows.
    """
    source_counts = np.zeros(len(dataset.accounts), np.int64)
    target_counts = np.zeros(len(dataset.targets), np.int64)
    missing_counts: Counter[str] = Counter()
    currencies = _get_amount_currencies(dataset)
    amount_sums = pd.Series(0.0, list(currencies))
    time_counts, time_bounds = [], []
    time_resolution = 60 if dataset.has_dates else 1
    for load_chunk in dataset.event_store.list_chunks():
        events = load_chunk()
        source_counts += np.bincount(events["source"], minlength=len(source_counts))
        target_counts += np.bincount(events["target"], minlength=len(target_counts))
        missing_counts.update(_count_missing_cells(events))
        amount_sums += events[list(currencies)].sum()
        if "time" in events and len(times := events["time"].dropna()):
            time_bounds += [times.min(), times.max()]
            bins = np.floor(times / time_resolution).astype(np.int64) * time_resolution
            time_counts.append(bins.value_counts(sort=False))

    event_count = len(dataset.event_store)
    if dataset.kind == "graph":
        source_counts, target_counts = source_counts + target_counts, target_counts[:0]
    totals: list[dict[str, Any]] = [
        {
            "currency": currency,
            "amount": round(float(amount_sums[column]), 8),
            "event_count": event_count - missing_counts[column],
        }
        for column, currency in currencies.items()
    ]
    if len(totals) > 1:
        # An event has its amount in one of these columns, and is empty in the others.
        for column in currencies:
            del missing_counts[column]
        missing_counts["amount"] = event_count - sum(total["event_count"] for total in totals)
    return {
        "event_count": event_count,
        "account_count": len(dataset.accounts),
        "item_count": len(dataset.items),
        "totals": totals,
        **_profile_times(time_counts, time_bounds, dataset.has_dates),
        "busiest_accounts": _list_busiest_ids(dataset.accounts, source_counts, event_count),
        "busiest_counterparties": _list_busiest_ids(dataset.targets, target_counts, event_count),
        "missing_cells": [
            *_list_missing_cells("events", missing_counts, event_count),
            *_list_missing_cells(
                "accounts", _count_missing_cells(dataset.profiles), len(dataset.accounts)
            ),
        ],
        "side_tables": {
            name: summary
            | {"match_rate": summary["matched_row_count"] / max(summary["row_count"], 1)}
            for name, summary in summarize_side_tables(dataset).items()
        },
    }


def find_gaps(event_counts: pd.Series, cycle_length: int = 1) -> list[tuple[int, int]]:
    """Return the first and last bin of each unusually long run of empty bins, longest first.

    A run is a gap if it is longer than the data's regular pauses, and if the event rate around it
    makes it improbable.

    Args:
        event_counts: The event count of each non-empty bin, by ascending bin number.
        cycle_length: The number of bins after which activity repeats. A phase of the cycle that is
            usually empty, such as Sunday in 7 days, adds nothing to the length of a run.
    """
    bins = event_counts.index.to_numpy()
    if len(bins) < 3:
        return []
    cycles, phases = np.divmod(bins, cycle_length)
    phase_counts = np.bincount(phases, minlength=cycle_length)
    is_active_phase = 2 * phase_counts >= phase_counts.max()
    # The number of bins of an active phase before each non-empty bin.
    clock = cycles * is_active_phase.sum() + (is_active_phase.cumsum() - is_active_phase)[phases]
    empty_counts = np.diff(clock) - is_active_phase[phases[:-1]]
    intervals = pd.Series(empty_counts + 1)

    def sum_window(values: pd.Series) -> pd.Series:
        return values.rolling(_RATE_WINDOW_SIZE, min_periods=1, center=True).sum()

    local_rates = sum_window(pd.Series(event_counts.to_numpy()[1:])) / (
        sum_window(intervals) - empty_counts
    )
    is_improbable = local_rates * empty_counts > math.log(len(bins) / _FALSE_GAP_PROBABILITY)
    is_irregular = intervals > _MIN_GAP_RATIO * intervals.quantile(0.9, interpolation="lower")
    gaps = [
        (int(bins[index]) + 1, int(bins[index + 1]) - 1)
        for index in np.flatnonzero(is_improbable & is_irregular)
    ]
    return sorted(gaps, key=lambda gap: gap[0] - gap[1])


def _get_amount_currencies(dataset: Dataset) -> dict[str, str | None]:
    """Map `amount`, and each column with the amounts of a currency kept apart, to its currency."""
    events = dataset.event_sample
    currencies = {"amount": dataset.schema.amount_currency} if "amount" in events else {}
    # A column of the input can have such a name too.
    if dataset.schema.main_currency:
        for column in filter(is_currency_column, dataset.list_columns(events, "number")):
            currencies[column] = column.removeprefix("amount (").removesuffix(")")
    return currencies


def _profile_times(
    chunk_counts: list[pd.Series], time_bounds: list[float], has_dates: bool
) -> dict[str, Any]:
    """`chunk_counts` has each chunk's event counts by the start of a minute or of a step."""
    if not chunk_counts:
        return {"period": None, "timeline": None, "gaps": [], "gap_count": 0}

    def encode_times(times: Any) -> list[Any]:
        return (
            format_times(pd.Series(times, dtype=float)) if has_dates else pd.Series(times)
        ).tolist()

    counts = pd.concat(chunk_counts)
    start, end = min(time_bounds), max(time_bounds)
    bin_size = SECONDS_PER_DAY if has_dates else 1 + int(end - start) // _MAX_BIN_COUNT
    bin_counts = counts.groupby(counts.index // bin_size).sum()
    gaps = find_gaps(bin_counts, 7 if has_dates else 1)
    if has_dates:
        unit, timeline = _build_calendar_timeline(counts, end - start)
    else:
        unit = "step" if bin_size == 1 else f"{bin_size:,} steps"
        bins = range(bin_counts.index[0], bin_counts.index[-1] + 1)
        timeline = bin_counts.reindex(bins, fill_value=0).rename(lambda number: number * bin_size)
    gap_records = []
    for first_bin, last_bin in gaps[:_MAX_LISTED_COUNT]:
        first, last = encode_times([first_bin * bin_size, (last_bin + 1) * bin_size - 1])
        length = (last_bin - first_bin + 1) * (1 if has_dates else bin_size)
        gap_records.append({"start": first, "end": last, "length": length})
    return {
        "period": dict(zip(("start", "end"), encode_times([start, end]), strict=True)),
        "timeline": {
            "unit": unit,
            "starts": encode_times(timeline.index),
            "event_counts": timeline.tolist(),
        },
        "gaps": gap_records,
        "gap_count": len(gaps),
    }


def _build_calendar_timeline(counts: pd.Series, duration: float) -> tuple[str, pd.Series]:
    """Return the finest unit that fits `duration`, and `counts` by each bin's epoch seconds."""
    min_seconds = 0 if (counts.index.to_numpy() % SECONDS_PER_DAY).any() else SECONDS_PER_DAY
    unit, frequency = next(
        (unit, frequency)
        for unit, (frequency, seconds) in _TIMELINE_UNITS.items()
        if seconds >= min_seconds and duration / seconds < _MAX_BIN_COUNT
    )
    periods = pd.DatetimeIndex(counts.index.to_numpy().astype("datetime64[s]")).to_period(frequency)
    all_periods = pd.period_range(periods.min(), periods.max())
    timeline = counts.groupby(periods).sum().reindex(all_periods, fill_value=0)
    return unit, timeline.set_axis(all_periods.to_timestamp().as_unit("s").astype(np.int64))


def _list_busiest_ids(ids: pd.Index, counts: np.ndarray, event_count: int) -> list[dict[str, Any]]:
    largest_counts = pd.Series(counts).nlargest(_MAX_LISTED_COUNT)
    # An edge from a node to itself counts at both ends, so a share is capped.
    return [
        {"id": ids[index], "event_count": count, "share": min(1.0, count / event_count)}
        for index, count in largest_counts.items()
        if count
    ]


def _count_missing_cells(table: pd.DataFrame) -> dict[str, int]:
    return {
        name: int((cells.isna() if cells.dtype.kind in "iuf" else cells == "").sum())
        for name, cells in table.items()
    }


def _list_missing_cells(
    table_name: str, counts: dict[str, int], row_count: int
) -> list[dict[str, Any]]:
    return [
        {"table": table_name, "column": name, "count": count, "share": count / row_count}
        for name, count in Counter(counts).most_common()
        if count
    ]
