"""Describe what an erasure changes in one dataset, and what it leaves."""

from dataclasses import dataclass

from wedge_core.formatting import format_count
from wedge_core.store.erasure.mentions import IdType


@dataclass(frozen=True)
class ErasureSummary:
    """What an erasure does in one dataset.

    Attributes:
        contains_id: Whether the dataset has the id as an account, an item or the key of a side
            table, or has labels on it.
        was_erased: Whether an earlier erasure removed it from the dataset.
        event_count: Its events in the current version.
        side_row_count: Its rows in the side tables of the current version.
        shared_side_row_count: The rows that stay, because another account has their event id too.
        erased_mentions: Per location, the number of other cells or texts with the id replaced.
        remaining_mentions: Per location, the number that still have a possible mention.
        other_id_type: Set if the dataset keeps an item, or an account, with the same id.
    """

    dataset_id: int
    name: str
    is_selected: bool
    contains_id: bool
    was_erased: bool
    id_type: IdType
    event_count: int
    side_row_count: int
    shared_side_row_count: int
    label_count: int
    erased_mentions: dict[str, int]
    remaining_mentions: dict[str, int]
    other_id_type: IdType | None

    @property
    def has_changes(self) -> bool:
        return self.is_selected and (self.contains_id or bool(self.erased_mentions))

    def describe_changes(self) -> str:
        parts = []
        if self.is_selected and self.contains_id:
            events = format_count(self.event_count, "event")
            if self.side_row_count:
                events += f", {format_count(self.side_row_count, 'side table row')}"
            labels = format_count(self.label_count, "label")
            parts.append(f"the {self.id_type}, with {events} and {labels}")
        if self.erased_mentions:
            parts.append(f"its id in {_format_counts(self.erased_mentions)}")
        return "; ".join(parts)

    def describe_remaining(self) -> str:
        parts = []
        if self.contains_id and not self.is_selected:
            parts.append(
                f"an {self.id_type} with this id and {format_count(self.event_count, 'event')}"
            )
        if self.other_id_type:
            parts.append(f"an {self.other_id_type} with this id")
        if self.shared_side_row_count:
            rows = format_count(self.shared_side_row_count, "side table row")
            parts.append(f"{rows} with an event id that another account has too")
        if self.remaining_mentions:
            parts.append(f"text that may be this id in {_format_counts(self.remaining_mentions)}")
        return "; ".join(parts)


def _format_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{location} ({count:,})" for location, count in sorted(counts.items()))
