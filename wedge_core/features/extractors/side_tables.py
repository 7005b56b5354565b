"""Features from a side table: row counts, numbers, and timing relative to the account's events.

A side table is treated as one more end of the events, so `typed_columns` describes its categories,
dates, links and texts.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from wedge_core.data.dataset import Dataset
from wedge_core.data.side_tables.table import AMOUNT, CURRENCY, TIME, SideTable
from wedge_core.data.time_parsers import SECONDS_PER_DAY
from wedge_core.features.definitions import SIDE_TABLE_PREFIX, FeatureColumns, divide_or_nan
from wedge_core.features.extractors.behavior import EventSide, get_event_sides
from wedge_core.features.extractors.typed_columns import (
    TYPED_COLUMN_TYPES,
    TypedColumn,
    extract_column_features,
)
from wedge_core.features.kernels import summarize_segments
from wedge_core.features.segments import Segments, group_by_owner
from wedge_core.features.transformer import FeatureTransformer

_MAX_CURRENCY_COUNT = 5


@dataclass(frozen=True)
class SideTableLayout:
    """What a block task needs to know about one evidence table, without its rows.

    Attributes:
        side: The terms of the table's features. `other_event` is an event of the account itself.
        currencies: The commonest currencies of `AMOUNT`, if its rows name any.
        window: See `get_novelty_window`.
    """

    side: EventSide
    typed_columns: tuple[TypedColumn, ...]
    number_columns: tuple[str, ...]
    currencies: tuple[str, ...]
    window: float

    @classmethod
    def from_table(cls, dataset: Dataset, table: SideTable) -> Self:
        event_side = get_event_sides(dataset.schema)["source"]
        side = replace(
            event_side,
            end=SIDE_TABLE_PREFIX + table.name,
            events=table.row_noun,
            other_event=f"a {dataset.schema.terminology.event}{event_side.suffix}",
            all_events=event_side.events,
            suffix=f" in its {table.row_noun}",
        )
        typed_columns = tuple(
            TypedColumn(name, table.column_types[name], side.end)
            for name in table.list_columns(*TYPED_COLUMN_TYPES)
        )
        number_columns = table.list_columns("number")
        currencies: list[str] = []
        if AMOUNT in number_columns and (table.rows[CURRENCY] != "").any():
            number_columns.remove(AMOUNT)
            counts = table.rows[CURRENCY].value_counts().sort_index().drop("", errors="ignore")
            currencies = counts.nlargest(_MAX_CURRENCY_COUNT).index.tolist()
        window = get_novelty_window(dataset)
        return cls(side, typed_columns, tuple(number_columns), tuple(currencies), window)


def extract_row_features(
    layout: SideTableLayout, rows: pd.DataFrame, segments: Segments
) -> FeatureColumns:
    """Describe the number, the numeric columns and the times of each owner's `rows`."""
    side = layout.side
    columns = side.create_columns({"event_count": segments.counts})
    for name in layout.number_columns:
        values = summarize_segments(segments.starts, rows[name].to_numpy())
        statistics = {
            "value_mean": values.mean,
            "value_min": values.minimum,
            "value_max": values.maximum,
            "value_sum": np.where(np.isnan(values.mean), np.nan, values.total),
        }
        columns |= side.create_columns(statistics, column=name)
    for currency in layout.currencies:
        amounts = rows[AMOUNT].where(rows[CURRENCY] == currency).to_numpy()
        values = summarize_segments(segments.starts, amounts)
        statistics = {"currency_value_sum": values.total, "currency_value_max": values.maximum}
        columns |= side.create_columns(statistics, column=AMOUNT, currency=currency)
    if TIME in rows:
        times = summarize_segments(segments.starts, rows[TIME].to_numpy())
        intervals = segments.compute_differences(rows[TIME].to_numpy())
        columns |= side.create_columns(
            {
                "time_min": times.minimum,
                "time_max": times.maximum,
                "time_span": times.maximum - times.minimum,
                "interval_min": summarize_segments(segments.starts, intervals).minimum,
            }
        )
    return columns


def extract_timing_features(
    layout: SideTableLayout,
    rows: pd.DataFrame,
    segments: Segments,
    events: pd.DataFrame,
    event_segments: Segments,
) -> FeatureColumns:
    """Describe how soon the accounts' `events` follow their dates, `rows` and new values."""
    if "time" not in events:
        return {}
    side = layout.side
    event_times = events["time"].to_numpy()
    first_event_times = summarize_segments(event_segments.starts, event_times).minimum
    columns: FeatureColumns = {}
    for name in (column.name for column in layout.typed_columns if column.column_type == "date"):
        dates = summarize_segments(segments.starts, rows[name].to_numpy()).minimum
        columns |= side.create_columns(
            {"first_event_offset": first_event_times - dates}, column=name
        )
    if TIME not in rows:
        return columns
    row_times = rows[TIME].to_numpy()

    def compute_delays(mask: np.ndarray) -> np.ndarray:
        owners = segments.owners[mask]
        return _compute_delays(owners, row_times[mask], event_segments.owners, event_times)

    delays = summarize_segments(event_segments.starts, compute_delays(~np.isnan(row_times)))
    columns |= side.create_columns({"row_delay_min": delays.minimum, "row_delay_mean": delays.mean})
    for column in layout.typed_columns:
        if column.column_type not in ("link", "category"):
            continue
        is_new = find_new_values(segments.owners, row_times, rows[column.name])
        new_delays = compute_delays(is_new)
        statistics = {
            "new_value_share": summarize_segments(segments.starts, is_new).mean,
            "new_value_delay_min": summarize_segments(event_segments.starts, new_delays).minimum,
        }
        if "amount" in events:
            amounts = np.where(new_delays <= layout.window, events["amount"].abs(), 0)
            statistics["new_value_amount_max"] = summarize_segments(
                event_segments.starts, amounts
            ).maximum
        columns |= side.create_columns(statistics, column=column.name)
    return columns


def extract_item_features(
    layout: SideTableLayout,
    rows: pd.DataFrame,
    adjacency: sp.csr_array,
    item_noun: str,
    transformer: FeatureTransformer,
) -> FeatureColumns:
    """Describe each item by its `rows`, and average that over the items of each account.

    Args:
        rows: In time order within each item, whose index is in `target`.
        adjacency: Accounts x items.
    """
    order, segments = group_by_owner(rows["target"].to_numpy(), adjacency.shape[1])
    rows = rows.take(order).reset_index(drop=True)
    columns = extract_row_features(layout, rows, segments)
    for column in layout.typed_columns:
        features, item_values = extract_column_features(
            column, rows, segments, layout.side, transformer
        )
        columns |= features
        if item_values is not None and column.column_type == "link":
            counts = item_values.groupby("value")["account"].transform("size") - 1
            other_counts = np.bincount(item_values["account"], counts, len(segments.counts))
            columns |= layout.side.create_columns(
                {"item_shared_value_count": other_counts}, column=column.name
            )
    means = {}
    for feature, values in columns.items():
        is_present = ~np.isnan(values)
        mean_feature = replace(
            feature, name=f"{feature.name.replace('its ', '')}, averaged over its {item_noun}s"
        )
        means[mean_feature] = divide_or_nan(
            adjacency @ np.where(is_present, values, 0.0), adjacency @ is_present.astype(float)
        )
    return means


def get_novelty_window(dataset: Dataset) -> float:
    """Return how long after a new value an event counts as following it: a day, or a step."""
    return SECONDS_PER_DAY if dataset.has_dates else 1


def find_new_values(owners: np.ndarray, times: np.ndarray, cells: pd.Series) -> np.ndarray:
    """Mark each row that first shows a value of its owner, later than the owner's first value.

    The rows must be sorted by owner and then by time.
    """
    codes, _ = cells.factorize()
    pairs = pd.Series(owners.astype(np.int64) << 32 | codes)
    first_rows = np.flatnonzero(~pairs.duplicated().to_numpy() & (cells != "").to_numpy())
    first_owners = owners[first_rows]
    earliest_rows = first_rows[np.searchsorted(first_owners, first_owners)]
    is_new = np.zeros(len(owners), bool)
    is_new[first_rows] = times[first_rows] > times[earliest_rows]
    return is_new


def _compute_delays(
    row_owners: np.ndarray, row_times: np.ndarray, event_owners: np.ndarray, event_times: np.ndarray
) -> np.ndarray:
    """For each event, return the time since its owner's latest row at or before it, or NaN."""
    # Complex numbers sort by real and then by imaginary part. A sentinel precedes all rows.
    rows = np.r_[-1, row_owners + 1j * row_times]
    latest_rows = rows[np.searchsorted(rows, event_owners + 1j * event_times, "right") - 1]
    return np.where(latest_rows.real == event_owners, event_times - latest_rows.imag, np.nan)
