"""Compute what a refresh does to the side tables of a dataset, before anything is stored."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from wedge_core.data.dataset import Dataset
from wedge_core.data.id_spellings import find_spelling_indices
from wedge_core.data.import_report import ImportReport
from wedge_core.data.loading import DataSource
from wedge_core.data.reconciliation import ConflictPolicy
from wedge_core.data.row_matching import is_in
from wedge_core.data.side_merging import SidePart, join_side_parts, reconcile_side_rows
from wedge_core.data.side_tables.reading import read_side_tables
from wedge_core.data.side_tables.schema import (
    SideTableSchema,
    apply_side_options,
    encode_side_schema,
)
from wedge_core.data.side_tables.table import KEY, SideTable
from wedge_core.data.tables import normalize_name
from wedge_core.errors import WedgeError, format_examples
from wedge_core.formatting import format_count
from wedge_core.store.erasure.side_tables import is_event_id

# Returns a delivered table without its erased ids, and notes on what it dropped.
type TableFilter = Callable[[SideTable], tuple[SideTable, list[str]]]


@dataclass(eq=False)
class SideRefresh:
    """The side tables of a dataset, with the changes of one refresh so far.

    Attributes:
        tables: The tables after the changes, by name.
        parts: The parts to add.
        dropped_names: The tables whose stored parts the new version omits.
        report: The rows of all delivered side tables, with notes on each table.
    """

    tables: dict[str, SideTable]
    parts: list[SidePart] = field(default_factory=list)
    dropped_names: set[str] = field(default_factory=set)
    report: ImportReport = field(default_factory=lambda: ImportReport(0, 0))

    @property
    def has_changes(self) -> bool:
        return bool(self.parts or self.dropped_names)

    def remove_tables(self, names: Collection[str]) -> None:
        names = sorted(set(map(self._get_stored_name, names)))
        if unknown_names := [name for name in names if name not in self.tables]:
            raise WedgeError(
                f"There is no side table {format_examples(unknown_names)} to remove. The dataset "
                f"has {format_examples(self.tables) or 'none'}."
            )
        for name in names:
            self._drop_table(name)
            self._extend_report(0, 0, [f"Side table {name!r} is removed."])

    def update_event_keys(self, dataset: Dataset, changed_ids: Mapping[str, pd.Series]) -> None:
        """Move rows to the new id of their corrected event, unless `dataset` still has the old."""
        for table in list(self.tables.values()):
            column = table.schema.event_column or ""
            if table.schema.describes != "event" or column not in changed_ids:
                continue
            new_ids = changed_ids[column][~changed_ids[column].index.duplicated()]
            self._change_keys(
                table, new_ids[~is_event_id(dataset, column, new_ids.index.to_series())]
            )

    def update_key_spellings(self, dataset: Dataset) -> None:
        """Move unmatched rows to the id of `dataset` that is another spelling of their key."""
        for table in list(self.tables.values()):
            if table.schema.describes == "event":
                continue
            ids = dataset.items if table.schema.describes == "item" else dataset.accounts
            keys = table.rows[KEY][~is_in(table.rows[KEY], ids)].drop_duplicates()
            if len(keys):
                indices = find_spelling_indices(ids, keys, dataset.schema.id_spellings)
                self._change_keys(table, pd.Series(ids[indices[indices >= 0]], keys[indices >= 0]))

    def add_deliveries(
        self,
        deliveries: Sequence[DataSource],
        dataset: Dataset,
        side_schema: Mapping[str, Any],
        filter_table: TableFilter,
        is_replacement: bool,
        on_conflict: ConflictPolicy | None,
    ) -> None:
        """Read the side tables of `deliveries` against the events of `dataset`, and apply them."""
        overrides = {
            self._get_stored_name(name): schema
            for name, schema in apply_side_options({}, side_schema).items()
        }
        unused_names = set(overrides) - set(self.tables)
        for source in deliveries:
            sources = {self._get_stored_name(n): s for n, s in source.side_tables.items()}
            if not sources:
                continue
            unused_names -= set(sources)
            tables, notes = read_side_tables(
                sources,
                dataset.with_side_tables(self.tables.values()),
                {name: overrides[name] for name in overrides if name in sources},
                source.encoding,
            )
            for table in tables:
                if table.name in self.tables and table.name in overrides:
                    table = _apply_overrides(table, overrides[table.name], notes)
                if is_replacement and table.name not in self.dropped_names:
                    self._drop_table(table.name)
                self._add_table(table, filter_table, on_conflict)
            self._extend_report(0, 0, notes)
        if unused_names:
            raise WedgeError(
                f"There are options for the side table {format_examples(sorted(unused_names))}, "
                "but no such table was given (--side-table)."
            )

    def _get_stored_name(self, name: str) -> str:
        """Return the name of the table that `name` means, in any letter case; else `name`."""
        return {normalize_name(n): n for n in self.tables}.get(normalize_name(name), name)

    def _change_keys(self, table: SideTable, new_keys: pd.Series) -> None:
        """Apply `new_keys`, indexed by the old ones."""
        rows = table.rows[is_in(table.rows[KEY], new_keys.index)]
        if len(rows):
            moved = table.with_rows(rows.assign(**{KEY: rows[KEY].map(new_keys)}))
            self._add_parts(moved, table.with_rows(rows))

    def _add_table(
        self, delivery: SideTable, filter_table: TableFilter, on_conflict: ConflictPolicy | None
    ) -> None:
        table, notes = filter_table(delivery)
        stored = self.tables.get(table.name)
        appended, retracted = (
            reconcile_side_rows(stored, table, on_conflict)
            if stored
            else (table, replace(table, rows=table.rows[:0]))
        )
        self._add_parts(appended, retracted)
        counts = {
            "new": len(appended.rows) - len(retracted.rows),
            "updated": len(retracted.rows),
            "already stored": len(table.rows) - len(appended.rows),
        }
        changes = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        total = format_count(len(self.tables[table.name].rows), "row")
        summary = f"Side table {table.name!r} has {total}{changes and f' ({changes})'}."
        self._extend_report(len(delivery.rows), len(appended.rows), [" ".join([summary, *notes])])

    def _extend_report(self, rows_read: int, rows_kept: int, notes: list[str]) -> None:
        report = self.report
        self.report = ImportReport(
            report.rows_read + rows_read, report.rows_kept + rows_kept, report.notes + notes
        )

    def _drop_table(self, name: str) -> None:
        self.tables.pop(name, None)
        self.parts = [part for part in self.parts if part.table.name != name]
        self.dropped_names.add(name)

    def _add_parts(self, appended: SideTable, retracted: SideTable) -> None:
        stored = self.tables.get(appended.name)
        if stored and appended.rows.empty:
            return
        new_parts = [SidePart(appended)]
        if len(retracted.rows):
            new_parts.append(SidePart(retracted, "retract"))
        self.parts += new_parts
        self.tables[appended.name] = join_side_parts(
            [SidePart(stored), *new_parts] if stored else new_parts
        )


def _apply_overrides(table: SideTable, overrides: SideTableSchema, notes: list[str]) -> SideTable:
    """Apply `rows_per_key` to a further file of a stored table, and note the other differences."""
    rows_per_key = overrides.rows_per_key or table.schema.rows_per_key
    schema = replace(
        table.schema, rows_per_key=rows_per_key, sheet=overrides.sheet or table.schema.sheet
    )
    defaults, stored = encode_side_schema(SideTableSchema()), encode_side_schema(schema)
    requested = encode_side_schema(overrides) | {"use": {**schema.use, **overrides.use}}
    if names := [n for n, value in requested.items() if value not in (defaults[n], stored[n])]:
        notes.append(
            f"Side table {table.name!r} is read as at first, so {format_examples(names)} did not "
            "change. To read it differently, remove it and add it again."
        )
    return replace(table, schema=schema)
