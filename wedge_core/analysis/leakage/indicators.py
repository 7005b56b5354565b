"""Which accounts satisfy each condition of each column. Computed once per study, without labels."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from wedge_core.analysis.leakage.conditions import Condition, get_empty_mask, list_conditions
from wedge_core.data.array_files import map_array
from wedge_core.data.column_schema import ColumnType
from wedge_core.data.dataset import Dataset
from wedge_core.data.side_tables.joins import match_rows
from wedge_core.data.side_tables.table import AMOUNT, SideTable

# Part of the cache directory's name. Increment it when the indicators change.
VERSION = 2
EVIDENCE_TYPES: tuple[ColumnType, ...] = ("number", "category", "date", "link", "text")
_MIN_ACCOUNT_COUNT = 3
# If more columns are empty for the same accounts, those accounts lack a whole source of data.
_MAX_SHARED_GAP_COUNT = 2


@dataclass(frozen=True)
class Indicator:
    """A property that at most half of a population of accounts has.

    Attributes:
        column: The name under which `DatasetFilter.ignore` removes its source.
        phrase: The property, as text that follows "have".
        population_size: The number of accounts that have a row in the column's table.
        exposure_index: Its row of `ColumnIndicators.exposures`.
        is_coverage: Whether the property is having a row at all. The population is then everyone.
        is_measurement: As in `Condition`.
    """

    column: str
    phrase: str
    account_count: int
    population_size: int
    exposure_index: int
    is_coverage: bool
    is_measurement: bool


@dataclass(frozen=True, eq=False)
class ColumnIndicators:
    """The indicators of a dataset's attributes, optional event columns and side tables.

    Attributes:
        bits: Indicators x accounts, packed by `np.packbits`.
        exposures: Tables x accounts: an account's row count divided by the mean, and at least 1.
            An account with many events has a rare value in one of them more often by chance.
    """

    indicators: list[Indicator]
    bits: np.ndarray
    exposures: np.ndarray

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> Self:
        builder = _IndicatorBuilder(len(dataset.accounts))
        _add_account_columns(builder, dataset)
        _add_event_columns(builder, dataset)
        for table in dataset.side_tables.values():
            if table.is_evidence and table.schema.describes != "item":
                _add_side_table(builder, table, match_rows(dataset, table))
        bits = np.array(builder.bits, np.uint8).reshape(-1, (len(dataset.accounts) + 7) // 8)
        return cls(builder.indicators, bits, np.array(builder.exposures))

    def iterate_masks(self, accounts: np.ndarray) -> Iterator[tuple[Indicator, np.ndarray]]:
        """Yield each indicator, and whether each of `accounts` has it."""
        byte_indices, bit_masks = accounts >> 3, (128 >> (accounts & 7)).astype(np.uint8)
        for indicator, row in zip(self.indicators, self.bits, strict=True):
            yield indicator, (row[byte_indices] & bit_masks) > 0

    def list_accounts(self, indicator: Indicator) -> np.ndarray:
        """Return the sorted accounts that have `indicator`."""
        return np.flatnonzero(np.unpackbits(self.bits[self.indicators.index(indicator)]))

    def save(self, directory: Path) -> None:
        (directory / "indicators.json").write_text(json.dumps(list(map(astuple, self.indicators))))
        np.save(directory / "bits.npy", self.bits)
        np.save(directory / "exposures.npy", self.exposures)

    @classmethod
    def load(cls, directory: Path) -> Self:
        rows = json.loads((directory / "indicators.json").read_text())
        return cls(
            [Indicator(*row) for row in rows],
            map_array(directory / "bits.npy"),
            map_array(directory / "exposures.npy"),
        )


@dataclass(frozen=True, eq=False)
class _RowOwners:
    """The account of each row of a table. `row_noun` completes "one of their"."""

    accounts: np.ndarray
    row_counts: np.ndarray
    row_noun: str
    population_size: int
    exposure_index: int


class _IndicatorBuilder:
    def __init__(self, account_count: int) -> None:
        self.indicators: list[Indicator] = []
        self.bits: list[np.ndarray] = []
        self.exposures = [np.ones(account_count, np.float32)]
        self.account_count = account_count
        self._seen: set[tuple[str, bytes]] = set()

    def add_owners(self, accounts: np.ndarray, row_noun: str) -> _RowOwners:
        row_counts = np.bincount(accounts, minlength=self.account_count)
        population_size = int(np.count_nonzero(row_counts))
        exposures = np.maximum(row_counts * (population_size / max(len(accounts), 1)), 1)
        self.exposures.append(exposures.astype(np.float32))
        return _RowOwners(accounts, row_counts, row_noun, population_size, len(self.exposures) - 1)

    def add_row_conditions(
        self, column: str, conditions: Iterable[Condition], all_owners: list[_RowOwners]
    ) -> None:
        """Add two indicators per condition and owner: on any of an account's rows, and on most."""
        for phrase, mask, is_measurement in conditions:
            for owners in all_owners:
                counts = np.bincount(owners.accounts[mask], minlength=self.account_count)
                for quantifier, has_property in (
                    ("one or more", counts > 0),
                    ("most", 2 * counts > owners.row_counts),
                ):
                    text = f"{phrase} in {quantifier} of their {owners.row_noun}"
                    self.add_indicator(
                        column,
                        Condition(text, has_property, is_measurement),
                        owners.population_size,
                        owners.exposure_index,
                    )

    def add_coverage(self, column: str, phrase: str, mask: np.ndarray) -> None:
        self.add_indicator(column, Condition(phrase, mask), self.account_count, is_coverage=True)

    def add_indicator(
        self,
        column: str,
        condition: Condition,
        population_size: int,
        exposure_index: int = 0,
        is_coverage: bool = False,
    ) -> None:
        """Add a condition on the accounts, unless too few or too many meet it, or it is a copy."""
        phrase, mask, is_measurement = condition
        count = int(np.count_nonzero(mask))
        if _MIN_ACCOUNT_COUNT <= count <= population_size / 2:
            bits = np.packbits(mask)
            if (key := (column, bits.tobytes())) not in self._seen:
                self._seen.add(key)
                self.bits.append(bits)
                self.indicators.append(
                    Indicator(
                        column,
                        phrase,
                        count,
                        population_size,
                        exposure_index,
                        is_coverage,
                        is_measurement,
                    )
                )


def _add_account_columns(builder: _IndicatorBuilder, dataset: Dataset) -> None:
    """An account whose cells are all empty is taken to have no row, if there are several cells."""
    profiles = dataset.profiles
    names = dataset.list_columns(profiles, *EVIDENCE_TYPES)
    has_row = np.full(len(profiles), len(names) == 1)
    gaps = {}
    for name in names:
        is_empty = get_empty_mask(profiles[name])
        has_row |= ~is_empty
        gaps[name] = np.packbits(is_empty).tobytes()
    gap_counts = Counter(gaps.values())
    population_size = int(np.count_nonzero(has_row))
    for name in names:
        builder.add_coverage(name, "a row in the account table", has_row)
        builder.add_coverage(name, "no row in the account table", ~has_row)
        has_shared_gap = gap_counts[gaps[name]] > _MAX_SHARED_GAP_COUNT
        for phrase, mask, is_measurement in list_conditions(
            name, profiles[name], dataset.schema.use[name]
        ):
            if not (has_shared_gap and np.packbits(mask).tobytes() == gaps[name]):
                condition = Condition(phrase, mask & has_row, is_measurement)
                builder.add_indicator(name, condition, population_size)


def _add_event_columns(builder: _IndicatorBuilder, dataset: Dataset) -> None:
    """The time, amount, rating and words of a review are the event itself, and are not added."""
    column_types = dataset.schema.use
    names = [name for name in dataset.event_sample if column_types.get(name) in EVIDENCE_TYPES]
    if not names:
        return

    def read_column(name: str) -> pd.Series:
        chunks = [load_chunk()[name] for load_chunk in dataset.event_store.list_chunks()]
        return pd.concat(chunks, ignore_index=True)

    row_nouns = {"source": f"{dataset.schema.terminology.event}s"}
    if dataset.kind == "transactions":
        row_nouns = {"source": "transfers sent", "target": "transfers received"}
    elif dataset.kind == "graph":
        row_nouns = {"source": "links from them", "target": "links to them"}
    owners = [
        builder.add_owners(read_column(end).to_numpy(), noun) for end, noun in row_nouns.items()
    ]
    use_words = dataset.kind != "reviews"
    for name in names:
        conditions = list_conditions(name, read_column(name), column_types[name], use_words)
        builder.add_row_conditions(name, conditions, owners)


def _add_side_table(builder: _IndicatorBuilder, table: SideTable, rows: pd.DataFrame) -> None:
    owners = builder.add_owners(rows["source"].to_numpy(), table.row_noun)
    has_rows = owners.row_counts > 0
    builder.add_coverage(table.name, f"a row in {table.name}", has_rows)
    builder.add_coverage(table.name, f"no row in {table.name}", ~has_rows)
    for name in table.list_columns(*EVIDENCE_TYPES):
        # The amount is part of the row, and can only be left out with the table.
        column = table.name if name == AMOUNT else f"{table.name}.{name}"
        conditions = list_conditions(name, rows[name], table.column_types[name])
        builder.add_row_conditions(column, conditions, [owners])
