"""Erase an id from the events and attributes of one stored part or import."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from wedge_core.data.column_schema import CORE_COLUMNS, ColumnType
from wedge_core.data.dataset import Dataset, InMemoryEventStore
from wedge_core.data.event_matching import ERASURE_PLACEHOLDER
from wedge_core.data.filters import drop_ids
from wedge_core.data.import_report import ImportReport
from wedge_core.data.side_tables.table import SideTable
from wedge_core.store.erasure.mentions import IdType, MentionScrubber

# A shorter id would match ages, fees and counts by coincidence.
_MIN_NUMERIC_ID_DIGITS = 6
# The cells that a note quotes. Its other numbers are counts and row numbers.
_QUOTED_CELLS = re.compile(r"""(?<= \(it holds ).*|(?<!\w)'[^']*'|"[^"]*\"""", re.DOTALL)
_CELL_EXAMPLES = re.compile(r" \(it holds .*\)", re.DOTALL)
TEXT_TYPES: tuple[ColumnType, ...] = ("link", "category", "text", "name", "event id")

# A table, and the types of its columns that have no role.
type TypedTable = tuple[pd.DataFrame, Mapping[str, ColumnType]]


def remove_id(dataset: Dataset, account: str, id_type: IdType) -> Dataset:
    """Return `dataset` without the account or item and its events; the same object if absent."""
    ids = dataset.accounts if id_type == "account" else dataset.items
    if not (ids == account).any():
        return dataset
    if id_type == "account":
        return drop_ids(dataset, [account])
    return drop_ids(dataset, [], [account])


def scrub_dataset(dataset: Dataset, scrubber: MentionScrubber) -> Dataset:
    """Return `dataset` with the mentions in its cells replaced; the same object if it has none."""
    event_changes = scrub_columns(dataset.events, dataset.schema.use, scrubber)
    profile_changes = scrub_columns(dataset.profiles, dataset.schema.use, scrubber)
    report = scrub_report(dataset.report, scrubber)
    if not event_changes and not profile_changes and report == dataset.report:
        return dataset
    return replace(
        dataset,
        event_store=InMemoryEventStore.from_unsorted(dataset.events.assign(**event_changes)),
        profiles=dataset.profiles.assign(**profile_changes),
        report=report,
    )


def scrub_report(report: ImportReport, scrubber: MentionScrubber) -> ImportReport:
    """Scrub the cells that `report` quotes."""
    notes = [
        _QUOTED_CELLS.sub(lambda match: scrubber.scrub_text(match[0], "import reports"), note)
        for note in report.notes
    ]
    return replace(report, notes=notes)


def remove_cell_examples(report: ImportReport) -> ImportReport:
    """Remove the unparsable cells that `report` quotes, because their account is not recorded."""
    return replace(report, notes=[_CELL_EXAMPLES.sub("", note) for note in report.notes])


def list_typed_tables(
    datasets: Iterable[Dataset] = (), side_tables: Iterable[SideTable] = ()
) -> list[TypedTable]:
    """Return the events and profiles of `datasets`, and the rows of `side_tables`."""
    return [
        *((table, d.schema.use) for d in datasets for table in (d.events, d.profiles)),
        *((table.rows, table.column_types) for table in side_tables),
    ]


def collect_values(tables: Iterable[TypedTable], column_type: ColumnType) -> dict[str, set[str]]:
    """Return the distinct cells of each column of `column_type`, over all `tables`."""
    values: dict[str, set[str]] = {}
    for table, column_types in tables:
        for name in table:
            if column_types.get(name) == column_type:
                values.setdefault(name, set()).update(table[name].unique().tolist())
    return values


def scrub_columns(
    table: pd.DataFrame,
    column_types: Mapping[str, ColumnType],
    scrubber: MentionScrubber,
    location_prefix: str = "",
) -> dict[str, pd.Series]:
    """Return the columns of `table` that change."""
    account = scrubber.account
    is_numeric_id = account.isdecimal() and len(account) >= _MIN_NUMERIC_ID_DIGITS
    changes = {}
    for name in table.columns.difference(CORE_COLUMNS):
        column_type = column_types.get(name)
        location = location_prefix + name
        if column_type in TEXT_TYPES:
            cells = scrubber.scrub_cells(table[name], location, column_type in ("link", "category"))
            if not cells.equals(table[name]):
                # A placeholder in a link column would connect all rows that have it.
                changes[name] = (
                    cells.mask(cells == ERASURE_PLACEHOLDER, "") if column_type == "link" else cells
                )
        elif column_type == "number" and is_numeric_id:
            is_mention = table[name] == float(account)
            if is_mention.any() and location in scrubber.forced_locations:
                scrubber.erased_counts[location] += int(is_mention.sum())
                changes[name] = table[name].mask(is_mention, np.nan)
            elif is_mention.any():
                scrubber.remaining_counts[location] += int(is_mention.sum())
    return changes
