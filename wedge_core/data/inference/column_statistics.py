"""What a sample of a column's cells says about it. Each statistic is computed on first use."""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pandas.api import types

from wedge_core.data.amount_parsing import split_direction_marks
from wedge_core.data.column_names import split_words
from wedge_core.data.id_index import to_arrow_strings
from wedge_core.data.tables import to_text
from wedge_core.data.time_parsers import TIME_OF_DAY_PATTERN, parse_times
from wedge_core.data.unparsed_cells import is_mostly_unparsed
from wedge_core.data.value_parsers import NULL_TOKENS, ParseOptions, is_blank, parse_numbers
from wedge_core.errors import WedgeError

SAMPLE_ROWS = 20_000
MAX_LOW_CARDINALITY = 12
# The mean cell length, in characters, above which a column is free text.
FREE_TEXT_LENGTH = 40
# Fewer rows than this say nothing about cardinality or recurrence.
MIN_EVIDENCE_ROWS = 20
# Parsing is slower than counting, and needs fewer rows.
_PARSED_ROWS = 300
_MATCHED_ROWS = 100
# What may be a number: digits between a currency, a sign or a mark. The parser decides.
_NUMBER = re.compile(
    r"([^a-z\d]{0,8}|kr\.? ?)\d[\d\s.,'\u2019eE+-]*(\W*\w{0,4}\W*){1,2}|"
    f"(?i:true|false|yes|no|{'|'.join(map(re.escape, NULL_TOKENS))})"
)
_TIME_OF_DAY = re.compile(TIME_OF_DAY_PATTERN)
_DATE = re.compile(
    r"(?:\w+,? )?\d{1,4}(?:[/.-] ?|年)\d{1,2}(?:[/.-] ?|月)\d{1,4}(?:\D.*)?|\d\d? \d\d?,? \d{4}"
    r"|.*\b[A-Z][A-Za-z]{2,8}\.?,?[ /-](?:\d{1,2}\w*,? (?:[\d:]+ (?:[A-Z]+ )?)?)?\d{4}\b.*"
    r"|\d\d?[ -]?[A-Z][A-Za-z]{2}[ -]?\d\d(?:\d\d)?\b.*|[\d:]+ \d+[/.-]\d+[/.-]\d+"
    r"|\d{8}[T ]\d\d:?\d\d.*"
)


class ColumnStatistics:
    """Statistics of one column, on rows that are the same for all columns of its table."""

    def __init__(self, column: pd.Series) -> None:
        self.name = str(column.name)
        self.column = column
        self.words = split_words(self.name)

    @cached_property
    def cells(self) -> pd.Series:
        step = 1 + len(self.column) // SAMPLE_ROWS
        return self.column.iloc[::step] if step > 1 else self.column

    @cached_property
    def values(self) -> pd.Series:
        """The non-blank `cells`."""
        is_missing = is_blank(self.cells)
        return self.cells[~is_missing] if is_missing.any() else self.cells

    @cached_property
    def text(self) -> pd.Series:
        """The non-blank `cells`, as text."""
        return to_text(self.values)

    @property
    def missing_rate(self) -> float:
        return 1 - len(self.values) / len(self.cells) if len(self.cells) else 0

    @cached_property
    def cardinality(self) -> int:
        return int(self.values.nunique())

    @property
    def is_low_cardinality(self) -> bool:
        return self.cardinality <= MAX_LOW_CARDINALITY and len(self.values) > 20 * self.cardinality

    @property
    def is_unique(self) -> bool:
        return self.cardinality == len(self.values)

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """The first values as numbers, or None if they are not with either decimal mark."""
        if types.is_datetime64_any_dtype(self.cells):
            return None
        head = self.values.head(_PARSED_ROWS)
        if not (types.is_numeric_dtype(head) or head.empty):
            if self.compute_match_rate(_NUMBER) < 0.3:
                return None
            head, _ = split_direction_marks(head, ParseOptions())
        readings = (parse_numbers(head, ParseOptions(mark)) for mark in (".", ","))
        return next((values for values in readings if not is_mostly_unparsed(head, values)), None)

    @property
    def finite_numbers(self) -> np.ndarray:
        return np.zeros(0) if self.numbers is None else self.numbers[np.isfinite(self.numbers)]

    @property
    def has_fractions(self) -> bool:
        return bool(len(self.finite_numbers) and (self.finite_numbers % 1 != 0).mean() > 0.5)

    @cached_property
    def times(self) -> pd.Series:
        """The first values as by `parse_times`, under any reading of an ambiguous format."""
        head = self.values.head(_PARSED_ROWS)
        try:
            seconds = parse_times(head)
        except WedgeError:
            seconds = parse_times(head, ParseOptions(".", "day-first", timezone="UTC"))
        return pd.Series(seconds, head.index)

    @cached_property
    def has_written_dates(self) -> bool:
        """Whether the cells are dates by their type or spelling, rather than plain numbers."""
        if types.is_datetime64_any_dtype(self.cells):
            return True
        if types.is_numeric_dtype(self.cells) or self.values.empty:
            return False
        is_date_like = self.compute_match_rate(_DATE) > 0.6
        return bool(is_date_like and self.times.notna().mean() > 0.6)

    @cached_property
    def is_time_of_day(self) -> bool:
        is_typed = self.column.dtype.kind in "iufbM"
        return not is_typed and self.compute_match_rate(_TIME_OF_DAY) > 0.5

    @property
    def is_free_text(self) -> bool:
        text = " ".join(self._first_texts)
        return len(text) > (FREE_TEXT_LENGTH + 1) * len(self._first_texts) and text.count(
            " "
        ) >= 2 * len(self._first_texts)

    @cached_property
    def codes(self) -> np.ndarray:
        """For each of `cells`, the index of its distinct value; -1 if it is blank."""
        return np.where(is_blank(self.cells), -1, pd.factorize(self.cells)[0])

    def is_determined_by(self, key: "ColumnStatistics") -> bool:
        """Whether enough rows repeat a value of `key`, and nearly all of those repeat this one."""
        is_filled = (key.codes >= 0) & (self.codes >= 0)
        repeat_count = is_filled.sum() - len(pd.unique(key.codes[is_filled]))
        agreeing_count = is_filled.sum() - len(pd.unique(self._combine_codes(key)[is_filled]))
        return bool(repeat_count >= MIN_EVIDENCE_ROWS / 2 and agreeing_count >= 0.95 * repeat_count)

    def is_relabeling_of(self, other: "ColumnStatistics") -> bool:
        """Whether the values of the two columns correspond one to one, as an id and a name do."""
        pair_count = len(pd.unique(self._combine_codes(other)))
        return pair_count <= 1.02 * min(self.cardinality, other.cardinality)

    def compute_overlap(self, other: "ColumnStatistics") -> float:
        """Return the lower of each column's share of rows with a value that the other has too."""
        if self.text.empty or other.text.empty:
            return 0
        first, second = to_arrow_strings(self.text), to_arrow_strings(other.text)
        shares = [
            pc.is_in(values, others.combine_chunks()).to_numpy().mean()
            for values, others in ((first, second), (second, first))
        ]
        return float(min(shares))

    def _combine_codes(self, other: "ColumnStatistics") -> np.ndarray:
        return self.codes * (len(other.codes) + 1) + other.codes

    def compute_match_rate(self, pattern: re.Pattern[str]) -> float:
        """Return the share of the first values that match `pattern` whole."""
        matches = [bool(pattern.fullmatch(text[:100])) for text in self._first_texts]
        return sum(matches) / len(matches) if matches else 0

    @cached_property
    def _first_texts(self) -> list[str]:
        if types.is_numeric_dtype(self.cells) or types.is_datetime64_any_dtype(self.cells):
            return [str(value) for value in self.values.head(1)]
        return [str(value).strip() for value in self.values.head(_MATCHED_ROWS).tolist()]


def measure_columns(table: pd.DataFrame) -> dict[str, ColumnStatistics]:
    return {name: ColumnStatistics(cells) for name, cells in table.items()}


def get_evidence(columns: Iterable[ColumnStatistics], row_count: int = 6) -> dict[str, list[str]]:
    """Return the first cells of `columns`, for a question."""
    return {
        column.name: to_text(column.column.head(row_count)).str[:80].tolist() for column in columns
    }
