"""Compute what adding or replacing data would do to a dataset, before anything is stored."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from wedge_core.data.dataset import Dataset
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.import_report import ImportReport
from wedge_core.data.loading import DataSource
from wedge_core.data.merging import Part, inherit_profiles, join_parts
from wedge_core.data.reconciliation import ConflictPolicy, reconcile_events
from wedge_core.data.side_merging import SidePart
from wedge_core.errors import WedgeError
from wedge_core.formatting import format_count
from wedge_core.store.erasure.blocklist import Blocklist, redact_report
from wedge_core.store.file_store import DatasetFileStore
from wedge_core.store.part_names import get_part_directory, group_side_parts, list_event_parts
from wedge_core.store.records import Version, VersionAction
from wedge_core.workspace.side_refresh import SideRefresh

_HIDDEN_NOTE = (
    "Stored but hidden, and so not ranked, because they are outside the dataset's period:"
)


@dataclass(frozen=True)
class RefreshOptions:
    """See `VersionService.plan_refresh`."""

    is_replacement: bool
    on_conflict: ConflictPolicy | None
    removed_side_tables: Collection[str]
    side_schema: Mapping[str, Any]
    reading_options: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class RefreshPlan:
    """The effect of adding or replacing events and side tables.

    Attributes:
        base: The version that the plan was computed against.
        action: "add" or "replace" if the events change, and otherwise "side tables".
        parts: The event parts to add to those of `base`, or to replace them.
        side_parts: The parts to add to the side tables.
        dropped_side_tables: The side tables of `base` that are removed or replaced.
        previous: The data of `base`, before its filter is applied.
        result: The same after the refresh.
        hidden_times: The times of the new events that the period of `base` hides.
    """

    dataset_id: int
    base: Version
    action: VersionAction
    parts: list[Part]
    side_parts: list[SidePart]
    dropped_side_tables: list[str]
    previous: Dataset
    result: Dataset
    report: ImportReport
    hidden_times: pd.Series

    @property
    def has_changes(self) -> bool:
        return self.result.fingerprint != self.previous.fingerprint

    @property
    def is_replacement(self) -> bool:
        """Whether the events or a side table are replaced, or a side table is removed."""
        return self.action == "replace" or bool(self.dropped_side_tables)

    @property
    def is_large_loss(self) -> bool:
        """Whether a replacement has under half of the events, or of a side table's rows."""
        counts = [(len(self.previous.event_store), len(self.result.event_store))]
        counts += [
            (len(self.previous.side_tables[name].rows), len(table.rows))
            for name in self.dropped_side_tables
            if (table := self.result.side_tables.get(name))
        ]
        return any(2 * new_count < old_count for old_count, new_count in counts)

    def describe_replacement(self) -> str:
        questions = []
        if self.action == "replace":
            questions.append(
                f"Replace {_describe_size(self.previous)} with {_describe_size(self.result)}?"
            )
        for name in self.dropped_side_tables:
            rows = format_count(len(self.previous.side_tables[name].rows), "row")
            if table := self.result.side_tables.get(name):
                questions.append(f"Replace {rows} of {name} with {len(table.rows):,}?")
            else:
                questions.append(f"Remove {name}, with {rows}?")
        return " ".join(questions)

    def write_parts(self, file_store: DatasetFileStore) -> list[str]:
        """Store the new parts, and return the names of all parts of the resulting version."""
        names = [] if self.action == "replace" else list_event_parts(self.base.parts)
        names += map(file_store.write_part, self.parts)
        for table_name, side_names in group_side_parts(self.base.parts).items():
            if table_name not in self.dropped_side_tables:
                names += side_names
        return [*names, *map(file_store.write_side_part, self.side_parts)]

    def get_widened_filter(self) -> DatasetFilter:
        """Return the filter of `base`, without the bounds that hide new events."""
        dataset_filter = self.base.dataset_filter
        has_undated_events = self.hidden_times.isna().any()
        if dataset_filter.since is not None and (
            has_undated_events or self.hidden_times.min() < dataset_filter.since
        ):
            dataset_filter = replace(dataset_filter, since=None)
        if dataset_filter.until is not None and (
            has_undated_events or self.hidden_times.max() > dataset_filter.until
        ):
            dataset_filter = replace(dataset_filter, until=None)
        return dataset_filter


def plan_refresh(
    dataset_id: int,
    file_store: DatasetFileStore,
    versions: list[Version],
    blocklist: Blocklist,
    deliveries: Sequence[DataSource],
    options: RefreshOptions,
) -> RefreshPlan:
    """Reconcile `deliveries`, in order, with the latest of `versions`.

    All events come first, so that a new side table's key is inferred against them too.
    """
    base = versions[-1]
    previous = file_store.open_merged_dataset(base.parts)
    side_refresh = SideRefresh(dict(previous.side_tables))
    side_refresh.remove_tables(options.removed_side_tables)
    result = previous_events = previous.with_side_tables([])
    parts: list[Part] = []
    unfiltered_deliveries = []
    event_sources = [source for source in deliveries if source.events is not None]
    replaced_data = _open_replaced_data(file_store, versions) if event_sources else []
    for source in event_sources:
        delivery = source.load_increment(result, **options.reading_options)
        new_data = blocklist.filter_dataset(delivery, result)
        if len(new_data.event_store) < len(delivery.event_store):
            unfiltered_deliveries.append(delivery)
        if options.is_replacement and not parts:
            result = inherit_profiles(new_data, [*replaced_data, previous_events])
            parts.append(Part(result))
            continue
        if replaced_data or options.is_replacement:
            new_data = inherit_profiles(new_data, [*replaced_data, previous_events, result])
        reconciliation = reconcile_events(result, new_data, options.on_conflict)
        new_parts = [Part(reconciliation.appended, "append")]
        if len(reconciliation.retracted.event_store):
            new_parts.append(Part(reconciliation.retracted, "retract"))
        result = join_parts([Part(result), *new_parts])
        parts += new_parts
        side_refresh.update_event_keys(result, reconciliation.changed_ids)
    if not len(result.event_store):
        raise WedgeError("Nothing was replaced: every event in the deliveries has an erased id.")

    if event_sources:
        side_refresh.update_key_spellings(result)
    side_refresh.add_deliveries(
        deliveries,
        replace(result, schema=result.schema.with_options(**options.reading_options)),
        options.side_schema,
        partial(blocklist.filter_side_table, dataset=result, deliveries=unfiltered_deliveries),
        options.is_replacement,
        options.on_conflict,
    )
    added_data = [part.dataset for part in parts if part.operation != "retract"]
    report = side_refresh.report
    if added_data:
        event_report = ImportReport.from_reports([data.report for data in added_data])
        report = replace(event_report, notes=event_report.notes + report.notes)
    hidden_times = _report_hidden_times(added_data, base, options.is_replacement, report)
    action: VersionAction = "replace" if options.is_replacement else "add"
    if side_refresh.has_changes and result.fingerprint == previous_events.fingerprint:
        action, parts = "side tables", []
    return RefreshPlan(
        dataset_id=dataset_id,
        base=base,
        action=action if event_sources else "side tables",
        parts=parts,
        side_parts=side_refresh.parts,
        dropped_side_tables=sorted(side_refresh.dropped_names & set(previous.side_tables)),
        previous=previous,
        result=result.with_side_tables(side_refresh.tables.values()),
        report=redact_report(report),
        hidden_times=hidden_times,
    )


def remove_hidden_note(report: ImportReport) -> ImportReport:
    """Return `report` without its count of hidden events, which a new filter outdates."""
    notes = [note for note in report.notes if not note.startswith(_HIDDEN_NOTE)]
    return replace(report, notes=notes)


def _open_replaced_data(file_store: DatasetFileStore, versions: list[Version]) -> list[Dataset]:
    """Return the parts that replacements dropped. A returning account regains its attributes."""
    return [
        file_store.open_part(name).dataset
        for version, successor in pairwise(versions)
        if version.parts[0] != successor.parts[0] and successor.action != "revert"
        for name in list_event_parts(version.parts)
        if not file_store.find_damaged_file(get_part_directory(name))
    ]


def _report_hidden_times(
    added_data: list[Dataset], base: Version, is_replacement: bool, report: ImportReport
) -> pd.Series:
    """Return the times of the added events that the period of `base` hides, and note them."""
    if not added_data:
        return pd.Series(dtype=float)
    times = pd.concat(data.events.reindex(columns=["time"])["time"] for data in added_data)
    hidden_times = times[np.logical_not(base.dataset_filter.contains_times(times))]
    period = replace(base.dataset_filter, ignore=(), mute=())
    if is_replacement and len(hidden_times) == len(times):
        raise WedgeError(
            f"Nothing was replaced: the dataset's period would hide every new event. {period} "
            "Widen it first, under Narrow or with `wedge scope`."
        )
    if len(hidden_times):
        count = format_count(len(hidden_times), "event")
        report.notes.insert(0, f"{_HIDDEN_NOTE} {count}. {period}")
    return hidden_times


def _describe_size(dataset: Dataset) -> str:
    events = format_count(len(dataset.event_store), "event")
    return f"{events} of {format_count(len(dataset.accounts), 'account')}"
