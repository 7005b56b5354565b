"""Describe a parsed dataset: its events with ids and dates, and summary statistics."""

from typing import Any

import numpy as np
import pandas as pd

from wedge_core.data.column_schema import get_input_name
from wedge_core.data.dataset import Dataset
from wedge_core.data.side_tables.summary import summarize_side_tables
from wedge_core.data.tables import to_text

_LEADING_COLUMNS = ("source", "target", "amount", "time", "rating")


def get_event_table(dataset: Dataset, indices: np.ndarray | slice = slice(None)) -> pd.DataFrame:
    """Return the events at `indices`, with ids for their endpoints and ISO 8601 text for dates."""
    events = dataset.events.iloc[indices].reset_index(drop=True)
    endpoints = [dataset.accounts[events["source"]], dataset.targets[events["target"]]]
    # The stored source is always the ranked endpoint.
    source_ids, target_ids = endpoints if dataset.schema.side == "source" else endpoints[::-1]
    date_columns = dataset.list_columns(events, "date") + (["time"] if dataset.has_dates else [])
    dates = {name: format_times(events[name]) for name in date_columns}
    events = events.assign(source=source_ids, target=target_ids, **dates)
    leading_columns = [name for name in _LEADING_COLUMNS if name in events]
    return events[[*leading_columns, *events.columns.drop(leading_columns)]]


def format_times(seconds: pd.Series) -> pd.Series:
    """Format epoch seconds as ISO 8601 in UTC, with a fraction only where there is one."""
    times = (seconds * 1e6).round().to_numpy().astype("datetime64[us]")
    text = pd.Series(np.datetime_as_string(times), seconds.index, dtype="str")
    return (text.str.replace(r"\.?0*$", "", n=1, regex=True) + "Z").where(seconds.notna(), "")


def describe_event(event: pd.Series) -> str:
    """Format one row of `get_event_table` for a message."""
    cells = {name: to_text(pd.Series([cell]))[0][:60] for name, cell in event.items()}
    return ", ".join(f"{name} {cell}" for name, cell in cells.items() if cell)


def summarize_dataset(dataset: Dataset) -> dict[str, Any]:
    """Return the JSON-serializable summary that `wedge inspect` prints."""
    schema = dataset.schema
    role_columns = {role: list(schema.get_columns(role)) for role in _LEADING_COLUMNS}
    uses = {get_input_name(name): use for name, use in schema.use.items()}
    unused_columns = [name for name, use in uses.items() if use in ("nothing", "event id", "name")]

    # Per chunk, because the events may be larger than memory.
    totals = pd.DataFrame(
        (events["amount"].sum(min_count=1), events["time"].min(), events["time"].max())
        for load_chunk in dataset.event_store.list_chunks()
        for events in [load_chunk().reindex(columns=["amount", "time"])]
    )
    amount_sum = totals[0].sum(min_count=1)
    start_time, end_time = format_times(pd.Series([totals[1].min(), totals[2].max()]))
    side_tables = {"side_tables": summarize_side_tables(dataset)} if dataset.side_tables else {}
    return {
        "kind": dataset.kind,
        **role_columns,
        "account_id": list(schema.get_columns("node_id")),
        "account_count": len(dataset.accounts),
        "event_count": len(dataset.event_store),
        "amount_sum": None if np.isnan(amount_sum) else round(float(amount_sum), 8),
        "currency": schema.amount_currency,
        "start_time": start_time if dataset.has_dates else None,
        "end_time": end_time if dataset.has_dates else None,
        "column_uses": uses,
        "unused_columns": list(
            dict.fromkeys([*unused_columns, *(name for name in schema.ignore if name not in uses)])
        ),
        **side_tables,
    }
