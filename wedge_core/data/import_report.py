"""Report the rows and columns that an import dropped, ignored or could not parse."""

from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from wedge_core.data.tables import MAX_LISTED_ROWS, format_rows
from wedge_core.formatting import format_count


@dataclass(frozen=True)
class ImportReport:
    rows_read: int
    rows_kept: int
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_reports(cls, reports: list[Self]) -> Self:
        """Sum `reports`. If there are several, prefix each note with its delivery's number."""
        notes = [
            f"Delivery {number}: {note}" if len(reports) > 1 else note
            for number, report in enumerate(reports, 1)
            for note in report.notes
        ]
        rows_read = sum(report.rows_read for report in reports)
        rows_kept = sum(report.rows_kept for report in reports)
        return cls(rows_read, rows_kept, notes)

    def __str__(self) -> str:
        dropped_count = self.rows_read - self.rows_kept
        return (
            f"{format_count(self.rows_read, 'row')} read, {self.rows_kept:,} kept, "
            f"{dropped_count:,} dropped."
        )


@dataclass
class _Note:
    first_row_labels: list[object] = field(default_factory=list)
    row_count: int = 0
    suffix: str = ""


class NoteCollector:
    """Collects import notes. Notes with the same prefix, from any chunk of a table, are merged."""

    def __init__(self) -> None:
        self._notes: dict[str, _Note] = {}

    def add(self, text: str) -> None:
        self._notes[text] = _Note()

    def add_rows(self, prefix: str, row_labels: pd.Index, suffix: str = "") -> None:
        """Add the note `{prefix} rows 3, 9{suffix}.`, unless `row_labels` is empty."""
        if len(row_labels):
            self._merge_note(
                prefix, _Note(list(row_labels[:MAX_LISTED_ROWS]), len(row_labels), suffix)
            )

    def extend(self, other: Self, file_name: str | None = None) -> None:
        """Merge the notes of `other`, qualifying their row numbers with `file_name` if given."""
        for prefix, note in other._notes.items():
            labels = [(file_name, row) if file_name else row for row in note.first_row_labels]
            self._merge_note(prefix, _Note(labels, note.row_count, note.suffix))

    def format_notes(self) -> list[str]:
        return [
            f"{prefix} {format_rows(note.first_row_labels, note.row_count)}{note.suffix}."
            if note.row_count
            else prefix
            for prefix, note in self._notes.items()
        ]

    def _merge_note(self, prefix: str, note: _Note) -> None:
        merged = self._notes.setdefault(prefix, _Note(suffix=note.suffix))
        merged.first_row_labels += note.first_row_labels
        merged.row_count += note.row_count
