"""Turn a delivery into the events to append to a dataset and the stored events to retract."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from wedge_core.data.account_index import fill_missing_text
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.dataset import Dataset, InMemoryEventStore
from wedge_core.data.event_comparison import EventComparison, list_amount_columns
from wedge_core.data.event_matching import EventMatcher
from wedge_core.data.filters import select_events
from wedge_core.data.import_report import ImportReport
from wedge_core.data.merging import sort_event_columns
from wedge_core.data.summary import describe_event, get_event_table
from wedge_core.errors import WedgeError, validate_choices
from wedge_core.formatting import format_count

ConflictPolicy = Literal["replace", "append"]


class EventConflictError(WedgeError):
    """Delivered events may be either stored events again or different events.

    Attributes:
        stored_events: The stored event of each conflict, from `get_event_table`.
        new_events: The delivered event of each conflict, in the same order.
        table_name: The side table whose rows these are; None for events.
    """

    def __init__(
        self, stored_events: pd.DataFrame, new_events: pd.DataFrame, table_name: str | None = None
    ) -> None:
        self.table_name = table_name
        self.stored_events = stored_events
        self.new_events = new_events
        stored_example = describe_event(stored_events.iloc[0])
        new_example = describe_event(new_events.iloc[0])
        new_rows = format_count(len(new_events), "new row")
        if table_name:
            new_rows += f" of side table {table_name!r}"
        super().__init__(
            f"Nothing was added: {new_rows} may or may not be "
            f"an event that is already stored. For example, the dataset has ({stored_example}) and "
            f"the file has ({new_example}). If such a pair is one event, use --on-conflict replace "
            "to keep the new row. If it is two, use --on-conflict append."
        )


@dataclass(frozen=True, eq=False)
class Reconciliation:
    """The effect of one delivery.

    Attributes:
        appended: The new events and the corrected form of each replaced event, with the
            delivery's accounts and profiles.
        retracted: The stored form of each replaced event.
        changed_ids: Per event id column, the new ids of the replaced events, indexed by the old.
    """

    appended: Dataset
    retracted: Dataset
    changed_ids: dict[str, pd.Series]


def reconcile_events(
    stored: Dataset, delivery: Dataset, on_conflict: ConflictPolicy | None = None
) -> Reconciliation:
    """Match `delivery` against `stored`, by the rules in docs/data.md.

    Raises:
        EventConflictError: If a match is ambiguous and `on_conflict` is None.
    """
    validate_choices("on_conflict", {on_conflict} - {None}, get_args(ConflictPolicy))
    comparison = EventComparison.from_datasets(stored, delivery)
    matcher = EventMatcher(comparison)
    offset = len(comparison.stored_indices)
    conflict_rows = np.flatnonzero(matcher.is_conflict)
    if len(conflict_rows) and on_conflict is None:
        raise EventConflictError(
            get_event_table(stored, comparison.stored_indices[matcher.partners[conflict_rows]]),
            get_event_table(delivery, conflict_rows - offset),
        )
    if on_conflict == "append":
        matcher.remove_pairs(conflict_rows)

    paired_rows = np.flatnonzero(matcher.is_new & matcher.is_paired)
    is_changed = matcher.find_changed_cells(paired_rows)
    is_corrected = is_changed.any(axis="columns").to_numpy()
    corrected_rows = paired_rows[is_corrected]
    replaced_indices = comparison.stored_indices[matcher.partners[corrected_rows]]
    events = delivery.events[~matcher.is_paired[offset:]]
    changed_ids = {}
    if len(corrected_rows):
        replaced_events = stored.events.iloc[replaced_indices]
        new_events = delivery.events.iloc[corrected_rows - offset]
        corrections = _overlay_cells(
            replaced_events, new_events, is_changed[is_corrected], delivery.schema
        )
        for column in comparison.id_columns:
            new_ids = corrections[column.name].set_axis(replaced_events[column.name])
            changed_ids[column.name] = new_ids[new_ids != new_ids.index]
        events = sort_event_columns(fill_missing_text(pd.concat([events, corrections])))

    duplicate_count = len(paired_rows) - len(corrected_rows)
    report = _extend_report(delivery.report, duplicate_count, len(corrected_rows))
    appended = replace(
        delivery, event_store=InMemoryEventStore.from_unsorted(events), report=report
    )
    appended = select_events(
        appended, np.ones(len(events), bool), np.ones(len(delivery.accounts), bool)
    )
    return Reconciliation(appended, _select_events(stored, replaced_indices), changed_ids)


def _overlay_cells(
    stored_events: pd.DataFrame,
    new_events: pd.DataFrame,
    is_changed: pd.DataFrame,
    schema: ColumnSchema,
) -> pd.DataFrame:
    """`new_events`, keeping the stored cell wherever the new one is missing or no different."""
    corrections = new_events.reset_index(drop=True)
    for name, cells in stored_events.drop(columns=["source", "target"]).items():
        merged_cells = cells.reset_index(drop=True)
        if name in is_changed:
            merged_cells = merged_cells.mask(is_changed[name].to_numpy(), corrections[name])
        corrections[name] = merged_cells
    # An event has one amount, so a corrected one may move to the column of another currency.
    for name in list_amount_columns(corrections, schema):
        new_cells, stored_cells = (
            events.reindex(columns=[name])[name].to_numpy()
            for events in (new_events, stored_events)
        )
        corrections[name] = np.where(is_changed["amount"], new_cells, stored_cells)
    return corrections


def _select_events(dataset: Dataset, indices: np.ndarray) -> Dataset:
    """Only these events and their accounts, without attributes."""
    is_selected = np.zeros(len(dataset.event_store), bool)
    is_selected[indices] = True
    report = ImportReport(len(indices), len(indices))
    without_attributes = replace(
        dataset, profiles=dataset.profiles[[]], vectors=None, report=report
    )
    return select_events(without_attributes, is_selected)


def _extend_report(report: ImportReport, duplicate_count: int, replaced_count: int) -> ImportReport:
    notes = []
    if duplicate_count:
        count = format_count(duplicate_count, "event")
        notes.append(f"Dropped, because the dataset already has them: {count}.")
    if replaced_count:
        notes.append(
            f"Replaced by their corrected rows: {format_count(replaced_count, 'stored event')}."
        )
    return ImportReport(report.rows_read, report.rows_kept - duplicate_count, notes + report.notes)
