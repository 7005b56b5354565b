"""Describe the versions of a dataset's data, for choosing one to restore."""

from itertools import pairwise

import pandas as pd

from wedge_core.data.frames import map_table
from wedge_core.data.summary import get_event_table
from wedge_core.errors import WedgeError
from wedge_core.formatting import format_local_time
from wedge_core.store.file_store import DatasetFileStore
from wedge_core.store.part_names import (
    get_operation,
    get_part_directory,
    group_side_parts,
    list_event_parts,
)
from wedge_core.store.records import Version

_ACTION_LABELS = {
    "load": "loaded",
    "add": "events added",
    "replace": "events replaced",
    "scope": "narrowed or widened",
    "revert": "earlier version restored",
    "erasure": "erasure",
}


def get_version(versions: list[Version], number: int) -> Version:
    if not 1 <= number <= len(versions):
        raise WedgeError(f"There is no version {number}. They run from 1 to {len(versions)}.")
    return versions[number - 1]


def tabulate_versions(file_store: DatasetFileStore, versions: list[Version]) -> pd.DataFrame:
    """`events` and `side tables` count a version's rows before its filter; see `_count_events`."""
    names = {name for version in versions for name in version.parts}
    row_counts = pd.Series({name: _count_rows(file_store, name) for name in names}, dtype="Int64")
    rows = [
        {
            "version": version.number,
            "time": format_local_time(version.time),
            "by": version.author,
            "change": _describe_change(previous, version),
            "events": _count_events(file_store, list_event_parts(version.parts), row_counts),
            "side tables": _describe_side_tables(version, row_counts),
            "scope": str(version.dataset_filter),
        }
        for previous, version in pairwise([versions[0], *versions])
    ]
    table = pd.DataFrame(rows[::-1]).astype({"events": "Int64"})
    return table if (table["side tables"] != "").any() else table.drop(columns="side tables")


def tabulate_replaced_events(
    file_store: DatasetFileStore, versions: list[Version], number: int
) -> pd.DataFrame:
    """Return the events that the parts which are new in version `number` retract."""
    version = get_version(versions, number)
    names = list_event_parts(version.parts)
    new_names = {
        "add": names[len(list_event_parts(versions[number - 2].parts)) :],
        "replace": names,
    }.get(version.action, [])
    parts = map(file_store.open_part, new_names)
    tables = [get_event_table(part.dataset) for part in parts if part.operation == "retract"]
    return pd.concat(tables or [pd.DataFrame(columns=["source", "target"])], ignore_index=True)


def describe_side_changes(old_parts: list[str], new_parts: list[str]) -> list[str]:
    """Return a phrase for each side table that differs between two lists of part names."""
    old_groups, new_groups = group_side_parts(old_parts), group_side_parts(new_parts)
    phrases = []
    for table_name in sorted({*old_groups, *new_groups}):
        old_names, new_names = old_groups.get(table_name), new_groups.get(table_name)
        if not old_names or not new_names:
            phrases.append(f"{table_name} {'added' if new_names else 'removed'}")
        elif new_names != old_names:
            is_extended = new_names[: len(old_names)] == old_names
            phrases.append(f"{table_name} {'extended' if is_extended else 'replaced'}")
    return phrases


def _describe_change(previous: Version, version: Version) -> str:
    phrases = [_ACTION_LABELS[version.action]] if version.action in _ACTION_LABELS else []
    if version.action in ("add", "replace", "side tables"):
        phrases += describe_side_changes(previous.parts, version.parts)
    return "; ".join(phrases)


def _describe_side_tables(version: Version, row_counts: pd.Series) -> str:
    return "; ".join(
        f"{table_name} (damaged)"
        if row_counts[names].isna().any()
        else f"{table_name} {row_counts[names].sum():,}"
        for table_name, names in sorted(group_side_parts(version.parts).items())
    )


def _count_events(
    file_store: DatasetFileStore, names: list[str], row_counts: pd.Series
) -> int | None:
    """Return None if a part is damaged, or is an upsert by event id, which may remove events."""
    if row_counts[names].isna().any():
        return None
    if len(names) > 1:
        second_part = file_store.open_part(names[1])
        if (
            second_part.operation == "upsert"
            and "event id" in second_part.dataset.schema.use.values()
        ):
            return None
    return int(row_counts[names].sum())


def _count_rows(file_store: DatasetFileStore, name: str) -> int | None:
    """Return the rows of a part, as a negative number if it retracts them; None if damaged."""
    directory = get_part_directory(name)
    if file_store.find_damaged_file(directory):
        return None
    file_name = "events.arrow" if list_event_parts([name]) else "side.arrow"
    count = map_table(file_store.directory / directory / file_name).num_rows
    return -count if get_operation(name) == "retract" else count
