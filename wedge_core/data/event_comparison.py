"""Put delivered events and the stored events that they may repeat into one comparable table."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from wedge_core.data.column_schema import CORE_COLUMNS, ColumnSchema
from wedge_core.data.currencies import is_currency_column
from wedge_core.data.dataset import Dataset
from wedge_core.data.event_ids import IdColumn, classify_id_column, list_id_columns
from wedge_core.data.id_index import find_indices
from wedge_core.data.row_matching import BLANK, encode_cells, is_in
from wedge_core.data.time_parsers import SECONDS_PER_DAY

# In seconds, coarsest first. A spreadsheet drops the seconds, or the whole time of day.
TIME_UNITS = (SECONDS_PER_DAY, 60, 1)


@dataclass(frozen=True, eq=False)
class EventComparison:
    """The stored candidates followed by the delivered events, in the columns that both have.

    Attributes:
        rows: The cells. Dates are truncated to the precision of the coarser side, and row
            number columns are omitted. `amount` includes the currencies that are kept apart.
        codes: `rows` as by `encode_cells`. A placeholder id is `BLANK`, and equal amounts in
            different currencies differ.
        stored_indices: For each stored candidate, its index in the stored events.
        is_new: Per row, whether it is delivered.
        id_columns: The event id columns of `rows`.
        key_columns: The link and event id columns, whose different values distinguish events.
        has_dates: Whether `rows` has times, and they are epoch seconds.
        time_unit: The precision of the times, one of `TIME_UNITS`; 0 if they are not truncated.
        times: Per row, its time; 0 if `rows` has no time column.
        stored_range: The first and last time of all stored events.
        new_range: The first and last time of the delivered events.
    """

    rows: pd.DataFrame
    codes: pd.DataFrame
    stored_indices: np.ndarray
    is_new: np.ndarray
    id_columns: list[IdColumn]
    key_columns: list[str]
    has_dates: bool
    time_unit: int
    times: np.ndarray
    stored_range: tuple[float, float]
    new_range: tuple[float, float]

    @classmethod
    def from_datasets(cls, stored: Dataset, delivery: Dataset) -> Self:
        new_events = _reindex_endpoints(delivery, stored)
        columns = [name for name in new_events if name in stored.events]
        id_names = list_id_columns(delivery.schema, new_events[columns])
        stored_indices = _select_candidates(stored.events, new_events, id_names)
        rows = pd.concat([stored.events.iloc[stored_indices], new_events], ignore_index=True)
        is_new = np.arange(len(rows)) >= len(stored_indices)
        amounts = rows[list_amount_columns(rows, delivery.schema)]
        rows = rows[[name for name in columns if name not in amounts or name == "amount"]]
        known_codes = {}
        if amounts.shape[1] > 1:
            rows["amount"], known_codes["amount"] = _combine_currencies(amounts)

        has_dates = "time" in rows and stored.has_dates
        units = {
            name: _find_common_unit(stored.events[name], new_events[name])
            for name in (["time"] if has_dates else []) + delivery.list_columns(rows, "date")
        }
        rows = rows.assign(**{name: truncate_times(rows[name], units[name]) for name in units})
        time_unit = units.get("time", 0)
        times, stored_bounds = np.zeros(len(rows)), np.zeros(1)
        if "time" in rows:
            times = rows["time"].to_numpy()
            stored_bounds = truncate_times(stored.events["time"].agg(["min", "max"]), time_unit)

        id_columns = [classify_id_column(rows, is_new, name, delivery.schema) for name in id_names]
        rows = rows.drop(columns=[c.name for c in id_columns if c.id_type == "row number"])
        id_columns = [column for column in id_columns if column.name in rows]
        known_codes |= {column.name: column.codes for column in id_columns}
        codes = {
            name: known_codes[name] if name in known_codes else encode_cells(rows[name])
            for name in rows
        }
        return cls(
            rows=rows,
            codes=pd.DataFrame(codes),
            stored_indices=stored_indices,
            is_new=is_new,
            id_columns=id_columns,
            key_columns=delivery.list_columns(rows, "link", "event id"),
            has_dates=has_dates,
            time_unit=time_unit,
            times=times,
            stored_range=_get_time_range(stored_bounds),
            new_range=_get_time_range(times[is_new]),
        )

    @property
    def has_time(self) -> bool:
        return "time" in self.rows

    @property
    def time_columns(self) -> list[str]:
        return ["time"] if self.has_time else []

    @property
    def core_columns(self) -> list[str]:
        return [name for name in CORE_COLUMNS if name in self.rows]

    @property
    def has_id(self) -> np.ndarray:
        """Per row, whether it has an id that identifies its event."""
        has_id = np.zeros(len(self.rows), bool)
        for column in self.id_columns:
            has_id |= column.is_key & (self.has_time or column.is_named_as_key)
        return has_id

    @property
    def is_in_delivered_period(self) -> np.ndarray:
        """Per row, whether a full export of the delivered period would have to contain it."""
        first_time, last_time = self.new_range
        return (self.times > first_time) & (self.times <= last_time)

    @property
    def is_in_common_period(self) -> np.ndarray:
        """Per row, whether its time is within both `stored_range` and `new_range`."""
        first_times, last_times = zip(self.stored_range, self.new_range, strict=True)
        return (self.times >= max(first_times)) & (self.times <= min(last_times))


def list_amount_columns(events: pd.DataFrame, schema: ColumnSchema) -> list[str]:
    """Return `amount` and the columns of the currencies kept apart; none if `schema` keeps none."""
    if "amount" not in events or not schema.main_currency:
        return []
    return ["amount", *filter(is_currency_column, events.select_dtypes(float))]


def truncate_times(times: pd.Series | np.ndarray, unit: int) -> np.ndarray:
    """Round `times` down to a multiple of `unit` seconds; 0 leaves them unchanged."""
    return np.asarray(times // unit * unit if unit else times)


def _combine_currencies(amounts: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's first filled amount, and a code for that value in that column."""
    column_indices = amounts.notna().to_numpy().argmax(axis=1)
    values = amounts.to_numpy()[np.arange(len(amounts)), column_indices]
    codes = encode_cells(pd.Series(values))
    return values, np.where(codes == BLANK, BLANK, codes * amounts.shape[1] + column_indices)


def _reindex_endpoints(delivery: Dataset, stored: Dataset) -> pd.DataFrame:
    """The delivered events with `stored`'s account indices; unknown ids get negative ones."""
    endpoints = {}
    for endpoint, known_ids, ids in (
        ("source", stored.accounts, delivery.accounts),
        ("target", stored.targets, delivery.targets),
    ):
        indices = find_indices(known_ids, ids)
        indices = np.where(indices >= 0, indices, -1 - np.arange(len(ids)))
        endpoints[endpoint] = indices[delivery.events[endpoint].to_numpy()]
    return delivery.events.assign(**endpoints)


def _select_candidates(stored: pd.DataFrame, new: pd.DataFrame, id_names: list[str]) -> np.ndarray:
    """Indices of the stored events that are near the delivered period or share an id with it."""
    if "time" not in stored or "time" not in new:
        return np.arange(len(stored))
    margin = SECONDS_PER_DAY
    times = stored["time"]
    is_candidate = times.between(new["time"].min() - margin, new["time"].max() + margin)
    is_candidate |= times.isna()
    for name in id_names:
        is_candidate |= is_in(stored[name], new[name][new[name] != ""])
    return np.flatnonzero(is_candidate)


def _find_common_unit(stored_times: pd.Series, new_times: pd.Series) -> int:
    """The coarsest of `TIME_UNITS` that divides all times of either side, or 0 if none does."""
    sides = [times.dropna().to_numpy() for times in (stored_times, new_times)]
    # A single round time is no evidence of truncation if the other side has it too.
    sides = [
        side
        for side, other in zip(sides, sides[::-1], strict=True)
        if len(side)
        and (np.ptp(side) or side[0] not in other or not (other % SECONDS_PER_DAY).any())
    ]
    return next((unit for unit in TIME_UNITS for side in sides if not (side % unit).any()), 0)


def _get_time_range(times: np.ndarray) -> tuple[float, float]:
    series = pd.Series(times)
    return series.min(), series.max()
