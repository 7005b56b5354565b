"""Match delivered events to stored events, and flag the matches that are ambiguous.

Each pass pairs only rows that earlier passes left unpaired, so the strongest evidence comes first:

1. Equal rows.
2. Rows with the same event id.
3. Rows with equal core columns, also if the stored times are truncated.
4. Equal rows become conflicts where they may be true repeats.
5. Rows that are only similar are paired as conflicts, where they may be corrections.
"""

import numpy as np
import pandas as pd

from wedge_core.data.event_comparison import TIME_UNITS, EventComparison, truncate_times
from wedge_core.data.event_ids import IdColumn
from wedge_core.data.row_matching import BLANK, RowMatcher, encode_cells
from wedge_core.data.time_parsers import SECONDS_PER_DAY

ERASURE_PLACEHOLDER = "[erased]"
_MIN_EVIDENCE_ROWS = 10
_ENDPOINTS = ["source", "target"]


class EventMatcher(RowMatcher):
    """Pairs the rows of `comparison` on construction.

    Attributes:
        is_conflict: Per row, whether it is delivered and its pair may be two different events.
    """

    def __init__(self, comparison: EventComparison) -> None:
        super().__init__(comparison.codes.copy(), comparison.is_new)
        self.comparison = comparison
        self.is_conflict = np.zeros(len(comparison.rows), bool)

        equal_rows = self.match_equal(list(comparison.rows))
        has_equal_rows = len(equal_rows) > 0
        for column in comparison.id_columns:
            if column.id_type == "primary key":
                self._match_by_primary_key(column)
            else:
                self._match_by_reference(column, has_equal_rows)
        self._match_by_core_columns(has_equal_rows)
        for unit in reversed(TIME_UNITS):
            if comparison.has_dates and unit > comparison.time_unit:
                self._match_truncated_times(unit)
        may_be_repeat = self._find_split_timestamps() | self._may_be_late_postings(equal_rows)
        self.is_conflict[equal_rows] = (may_be_repeat & ~comparison.has_id)[equal_rows]
        self._match_by_endpoints_and_time()
        if comparison.has_time:
            self._match_similar_rows()

    def find_changed_cells(self, new_rows: np.ndarray) -> pd.DataFrame:
        """For these paired rows, whether each new cell is filled and unlike the stored one."""
        rows = self.comparison.rows
        stored_rows = self.partners[new_rows]
        new_codes = self.codes[list(rows)].iloc[new_rows].reset_index(drop=True)
        stored_codes = self.codes[list(rows)].iloc[stored_rows].reset_index(drop=True)
        is_changed = (new_codes != stored_codes) & (new_codes != BLANK)
        for name in rows.select_dtypes("str"):
            cells = rows[name].iloc[stored_rows]
            is_changed[name] &= ~cells.str.contains(ERASURE_PLACEHOLDER, regex=False).to_numpy()
        return is_changed

    # Passes

    def _match_by_primary_key(self, column: IdColumn) -> None:
        key_columns = [column.name, *_ENDPOINTS]
        new_rows = self.match_equal([*key_columns, *self.comparison.time_columns], column.is_key)
        redated_rows = self.match_equal(key_columns, column.is_key)
        self.is_conflict[redated_rows] = column.is_reused
        if "amount" in self.comparison.rows:  # a refund may carry the id of its sale
            new_rows = np.r_[new_rows, redated_rows]
            amounts = self.comparison.rows["amount"].to_numpy()
            self.is_conflict[new_rows] |= amounts[new_rows] * amounts[self.partners[new_rows]] < 0
        # With other endpoints, it is either a corrected party or another leg of one transaction.
        self.is_conflict[self.match_equal([column.name], column.is_key)] = True

    def _match_by_reference(self, column: IdColumn, has_equal_rows: bool) -> None:
        """Installments may share a reference, so a correction needs evidence of an overlap."""
        key_columns = [column.name, *self.comparison.time_columns]
        new_rows = self.match_equal([*key_columns, *_ENDPOINTS], column.is_key)
        if not (self.comparison.has_time and (has_equal_rows or column.is_named_as_key)):
            self._flag_overwriting_rows(new_rows)
        for endpoint in _ENDPOINTS:
            self.is_conflict[self.match_equal([*key_columns, endpoint], column.is_key)] = True

    def _match_by_core_columns(self, has_equal_rows: bool) -> None:
        """A change to another cell is a conflict, unless the delivery re-exports stored rows."""
        comparison = self.comparison
        new_rows = self.match_compatible(comparison.core_columns, comparison.key_columns)
        has_overlap = has_equal_rows or len(set(comparison.times[new_rows])) > 1
        if not (has_overlap and self._is_reexport()):
            self._flag_overwriting_rows(new_rows)

    def _match_truncated_times(self, unit: int) -> None:
        """Pair rows that an earlier delivery stored with their times cut to `unit` seconds."""
        comparison = self.comparison
        buckets = encode_cells(pd.Series(truncate_times(comparison.times, unit)))
        self.codes["truncated time"] = buckets
        # A round time is genuine if the delivery has it too, or other stored rows of that minute
        # or day are more precise.
        is_round = comparison.times % unit == 0
        is_precise = np.isin(buckets, buckets[self.is_new == is_round])
        has_match = self.is_paired.any()
        columns = [name for name in comparison.core_columns if name != "time"]
        new_rows = self.match_equal(
            [*columns, *comparison.key_columns, "truncated time"], self.is_new | ~is_precise
        )
        stored_rows = self.partners[new_rows]
        self.codes.loc[new_rows, "time"] = self.codes["time"].to_numpy()[stored_rows]
        self.is_conflict[new_rows] = not (
            has_match or comparison.is_in_delivered_period[stored_rows].any()
        )

    def _match_by_endpoints_and_time(self) -> None:
        comparison = self.comparison
        if comparison.has_time or self.is_paired.any():
            columns = [*_ENDPOINTS, *comparison.time_columns]
            new_rows = self.match_compatible(columns, comparison.key_columns)
            self._flag_or_unpair(new_rows, is_conflict=not self._is_incremental())

    def _match_similar_rows(self) -> None:
        """Pair stored rows that the delivery lacks with new ones that differ in one field.

        Such rows are also alike by chance, as recurring payments are, so this needs a re-export.
        """
        comparison = self.comparison
        core_columns = comparison.core_columns
        fields = ["time", *_ENDPOINTS] if len(core_columns) > len(_ENDPOINTS) + 1 else []
        columns_by_field = {"keys": core_columns} | {
            field: [name for name in core_columns if name != field] for field in fields
        }
        in_period = self.is_new | comparison.is_in_delivered_period
        pairs = [self.match_equal(columns, in_period) for columns in columns_by_field.values()]

        # The delivery may start within its first timestamp, so rows there need more evidence.
        is_at_start = comparison.times == comparison.new_range[0]
        has_changed_keys = len(pairs[0]) > 0
        at_start = self.is_new | (is_at_start & (~comparison.has_id | has_changed_keys))
        has_match = (self.is_new & self.is_paired & ~self.is_conflict).any()
        if has_match:
            pairs += [self.match_equal(columns, at_start) for columns in columns_by_field.values()]
        elif fields:  # only a different target may then be a correction
            columns = [*columns_by_field["target"], *comparison.key_columns]
            pairs.append(self.match_equal(columns, at_start))
        is_reexport = self._is_reexport(extra_mask=is_at_start & (not has_match))
        self._flag_or_unpair(np.concatenate(pairs), is_conflict=is_reexport)

    def _flag_overwriting_rows(self, new_rows: np.ndarray) -> None:
        """Flag those of these paired rows that change a cell that the stored row fills."""
        is_changed = self.find_changed_cells(new_rows)
        was_filled = self.codes[list(is_changed)].iloc[self.partners[new_rows]] != BLANK
        self.is_conflict[new_rows] = (is_changed.to_numpy() & was_filled.to_numpy()).any(axis=1)

    def _flag_or_unpair(self, new_rows: np.ndarray, is_conflict: bool) -> None:
        if is_conflict:
            self.is_conflict[new_rows] = True
        else:
            self.remove_pairs(new_rows)

    # What the pairs so far show about the delivery

    def _find_split_timestamps(self) -> np.ndarray:
        """Mark the rows at a time where one side ends and the other starts, if both have
        unpaired rows there. The two exports then split the rows of that time between them.
        """
        comparison = self.comparison
        is_split = np.zeros(len(self.is_new), bool)
        for time, boundary in zip(comparison.new_range, comparison.stored_range[::-1], strict=True):
            is_at_time = comparison.times == time
            if time == boundary and len(set(self.is_new[is_at_time & ~self.is_paired])) == 2:
                is_split |= is_at_time
        return is_split

    def _may_be_late_postings(self, equal_rows: np.ndarray) -> bool:
        """Whether `equal_rows` are few, lack a time of day, and most rows of their days are not
        delivered again. They may then be true repeats that were posted late.
        """
        return bool(
            self.comparison.time_unit == SECONDS_PER_DAY
            and (self.is_new & ~self.is_paired).any()
            and (len(equal_rows) < _MIN_EVIDENCE_ROWS or self._is_incremental())
            and not self._is_reexport()
        )

    def _is_incremental(self) -> bool:
        """Whether both sides have many rows in their common period, and most are unpaired.

        The delivery then holds late postings, rather than an overlap or corrections.
        """
        in_both = self.comparison.is_in_common_period
        sides = [self.is_paired[in_both & side] for side in (self.is_new, ~self.is_new)]
        return self.comparison.has_time and all(
            len(is_paired) >= _MIN_EVIDENCE_ROWS and is_paired.mean() < 0.5 for is_paired in sides
        )

    def _is_reexport(self, extra_mask: np.ndarray | bool = False) -> bool:
        """Whether at least half of the stored rows of the delivered period are paired.

        A delivery of only new events, some of them posted late, pairs far fewer. `extra_mask`
        marks further rows to count as part of the period.
        """
        in_period = self.comparison.is_in_delivered_period | self.is_paired | extra_mask
        is_paired = self.is_paired[in_period & ~self.is_new]
        return bool(2 * is_paired.sum() >= len(is_paired))
