"""Drop the rows that appear again in another of the files that are loaded as one table."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.event_ids import IdColumn, classify_id_column, list_id_columns
from wedge_core.data.import_report import NoteCollector
from wedge_core.data.row_matching import compute_occurrence_keys, encode_cells

# The flags of a row: it is like one of an earlier file and is kept, or it is a duplicate.
REPEATED = 1
DROPPED = 2

_DUPLICATE_NOTE = "Dropped, because another file has the same event:"


def drop_duplicate_files(table: pd.DataFrame, notes: NoteCollector) -> pd.DataFrame:
    """Drop each file of the unparsed `table` that has the same rows as an earlier file."""
    if not isinstance(table.index, pd.MultiIndex):
        return table
    file_indices = table.index.codes[0]
    row_hashes = pd.util.hash_pandas_object(table.astype("str"), index=False)
    file_hashes = row_hashes.groupby(file_indices).sum()
    is_duplicate = np.isin(file_indices, file_hashes.index[file_hashes.duplicated()])
    notes.add_rows(_DUPLICATE_NOTE, table.index[is_duplicate])
    return table[~is_duplicate]


def drop_overlapping_events(
    events: pd.DataFrame, row_labels: pd.Index, schema: ColumnSchema, notes: NoteCollector
) -> pd.DataFrame:
    """Drop the parsed `events` that another file repeats; `row_labels` names their files.

    The files may be partitions of one export, with true repeats among them. So equal rows are one
    event only if they have an id, or lie in a period that two files both export.
    """
    if not isinstance(row_labels, pd.MultiIndex):
        return events
    file_indices = np.asarray(row_labels.codes[0], int)
    id_columns = [
        classify_id_column(events, file_indices, name, schema)
        for name in list_id_columns(schema, events)
    ]
    flags = flag_repeated_rows(events, file_indices, id_columns)
    for file_index in np.unique(file_indices[flags == REPEATED]) if "time" in events else ():
        rows = np.flatnonzero(file_indices == file_index)
        part = events["time"].to_numpy()[rows], flags[rows]
        flag_reexported_rows([part].__iter__)
        flags[rows] = part[1]
    report_flags(flags, row_labels, notes)
    return events[flags < DROPPED]


def report_flags(flags: np.ndarray, row_labels: pd.Index, notes: NoteCollector) -> None:
    notes.add_rows(_DUPLICATE_NOTE, row_labels[flags >= DROPPED])
    notes.add_rows(
        "Kept, although an earlier file has a row just like it:", row_labels[flags == REPEATED]
    )


def flag_repeated_rows(
    events: pd.DataFrame, file_indices: np.ndarray, id_columns: list[IdColumn]
) -> np.ndarray:
    """Return flags: `REPEATED` if an earlier file has the row, `DROPPED` if an id proves it."""
    codes = pd.DataFrame({name: encode_cells(cells) for name, cells in events.items()})
    is_superseded = np.zeros(len(events), bool)
    has_id = np.zeros(len(events), bool)
    for column in id_columns:
        if column.id_type == "row number":
            del codes[column.name]
            continue
        has_id |= column.is_id & ("time" in codes or column.is_named_as_key)
        if column.id_type == "primary key" or (column.is_named_as_key and "time" in codes):
            key_columns = [column.name, "source", "target"]
            if "time" in codes and (column.is_reused or column.id_type != "primary key"):
                key_columns.append("time")
            keys = codes[key_columns].assign(is_refund=events.get("amount", 0) < 0)
            is_superseded[column.is_key] |= keys[column.is_key].duplicated(keep="last").to_numpy()

    rows = np.flatnonzero(~is_superseded)
    is_repeat = np.zeros(len(events), bool)
    occurrence_keys = compute_occurrence_keys(codes.iloc[rows], file_indices[rows])
    is_repeat[rows] = pd.Index(occurrence_keys).duplicated()
    is_dropped = is_superseded | (is_repeat & has_id)
    return (REPEATED * is_repeat | DROPPED * is_dropped).astype(np.uint8)


def flag_reexported_rows(load_parts: Callable[[], Iterable[tuple[np.ndarray, np.ndarray]]]) -> None:
    """Add `DROPPED` to a file's repeats if they are most of its rows in the period that they span.

    A period of one time counts only where the file starts or ends, as with a shared boundary day.

    Args:
        load_parts: Returns the times and the flags of each part of the file. Flags change in place.
    """
    start = first_repeat = np.inf
    end = last_repeat = -np.inf
    for times, flags in load_parts():
        start, end = np.fmin.reduce(times, initial=start), np.fmax.reduce(times, initial=end)
        repeat_times = times[flags & REPEATED > 0]
        first_repeat = np.fmin.reduce(repeat_times, initial=first_repeat)
        last_repeat = np.fmax.reduce(repeat_times, initial=last_repeat)
    is_boundary = (first_repeat == start) != (first_repeat == end)
    if first_repeat > last_repeat or (first_repeat == last_repeat and not is_boundary):
        return
    repeat_count = row_count = 0
    for times, flags in load_parts():
        period_flags = flags[(first_repeat <= times) & (times <= last_repeat)]
        repeat_count += int(np.count_nonzero(period_flags & REPEATED))
        row_count += len(period_flags)
    if 2 * repeat_count > row_count:
        for _, flags in load_parts():
            flags[flags == REPEATED] |= DROPPED
