"""Find the key of a side table, and what it identifies, from names and cells together."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import reduce
from itertools import permutations

import numpy as np
import pandas as pd

from wedge_core.data.column_names import (
    ACCOUNT_WORDS,
    EVENT_WORDS,
    ITEM_WORDS,
    MERCHANT_WORDS,
    is_event_id,
    split_words,
)
from wedge_core.data.column_schema import format_columns
from wedge_core.data.dataset import Dataset
from wedge_core.data.side_tables.joins import find_events, respell_event_keys
from wedge_core.data.side_tables.questions import create_question
from wedge_core.data.side_tables.schema import SideTableSchema, Subject
from wedge_core.data.side_tables.table import KEY
from wedge_core.data.tables import find_column, normalize_name, require_column, to_text
from wedge_core.errors import WedgeError, format_examples

_SAMPLE_SIZE = 1000
_MAX_COLUMN_COUNT = 100
# The columns whose permutations are tried as an id of several parts.
_MAX_COMPOSITE_COLUMN_COUNT = 12
_MAX_CHOICE_COUNT = 6
_ID_WORDS = {"id", "number", "num", "no", "nr", "key", "ref", "name", "address"}
# `txn_id` refers to the events, whereas `event_id` or `reference` may number the table's own rows.
_TRANSACTION_PREFIXES = tuple(word for word in EVENT_WORDS if word not in ("event", "entry"))
_MIN_LISTING_MATCH_SHARE = 0.9
# A row that names an account and one of its events or items is about the account.
_SUBJECT_ORDER: tuple[Subject, ...] = ("account", "event", "item")


class _Support(IntEnum):
    """Why matching cells are no coincidence; lower is stronger."""

    NAME = 0
    TEXT = 1
    NONE = 2


@dataclass(frozen=True)
class _Reading:
    """One candidate key, measured on a sample of the rows.

    Attributes:
        match_share: The share of its distinct values that are ids of `subject`.
    """

    columns: tuple[str, ...]
    subject: Subject
    event_column: str
    support: _Support
    match_share: float


def infer_key(
    name: str, table: pd.DataFrame, dataset: Dataset, overrides: SideTableSchema
) -> SideTableSchema:
    """Complete `key`, `describes` and `event_column` of `overrides`.

    Raises:
        AmbiguousInputError: Several readings are plausible, or only numbers support the best.
        WedgeError: No column has an id of `dataset`.
    """
    key = overrides.key and resolve_key_columns(table, overrides.key)
    subjects = _list_subjects(dataset, overrides)
    if key and len(subjects) == 1 and overrides.describes:
        return replace(overrides, key=key, describes=subjects[0][0], event_column=subjects[0][1])
    sample = table.iloc[:: 1 + len(table) // _SAMPLE_SIZE]
    readings = [
        reading
        for subject, event_column in subjects
        for reading in _measure_readings(sample, dataset, subject, event_column, key)
    ]
    if not readings:
        raise WedgeError(
            f"No cell of {format_columns(key) if key else 'any column'} is an id in the data, "
            f"where accounts look like {format_examples(dataset.accounts[:3])}. Spell ids alike in "
            "both tables. To match events by their id, give that column of the events the use "
            "'event id' (--use)."
        )
    best, *alternatives = _select_plausible_readings(readings)
    if not alternatives and best.subject == "account":
        alternatives = _list_contradicting_readings(best, readings, sample, dataset)
    is_named = key or _is_bare_id(best, table, dataset)
    if alternatives or (best.support == _Support.NONE and not is_named):
        shown = [best, *alternatives][:_MAX_CHOICE_COUNT]
        raise create_question(
            name,
            table,
            "Which column says what each row is about?",
            {_describe_reading(reading, dataset): _to_options(reading) for reading in shown},
            dict.fromkeys(column for reading in shown for column in reading.columns),
        )
    return replace(
        overrides, key=best.columns, describes=best.subject, event_column=best.event_column
    )


def resolve_key_columns(table: pd.DataFrame, key: tuple[str, ...]) -> tuple[str, ...]:
    """Return the exact names of `key` in `table`, splitting `bank+account`."""
    names = key[0].split("+") if len(key) == 1 and not find_column(table, key[0]) else key
    return tuple(require_column(table, name.strip(), "It") for name in names)


def _is_bare_id(reading: _Reading, table: pd.DataFrame, dataset: Dataset) -> bool:
    """Whether the key is named `id`. One that counts the rows must list most of the accounts."""
    if [normalize_name(column) for column in reading.columns] != ["id"]:
        return False
    numbers = pd.to_numeric(table[reading.columns[0]], errors="coerce")
    if len(numbers) < 2 or not (np.diff(numbers.to_numpy(float, na_value=np.nan)) == 1).all():
        return True
    lists_accounts = reading.subject == "account" and 2 * len(table) >= len(dataset.accounts)
    return lists_accounts and reading.match_share >= _MIN_LISTING_MATCH_SHARE


def _list_contradicting_readings(
    best: _Reading, readings: list[_Reading], sample: pd.DataFrame, dataset: Dataset
) -> list[_Reading]:
    """Return the readings by event id whose events mostly have another account than `best` says.

    The account beside an event id may be its payee, or the analyst who recorded the row.
    """
    contradicting = []
    for reading in readings:
        if reading.subject != "event" or reading.support == _Support.NONE:
            continue
        keys = _join_cells([to_text(sample[column]) for column in reading.columns])
        accounts = _join_cells([to_text(sample[column]) for column in best.columns])
        pairs = pd.DataFrame({KEY: keys, "account": accounts})
        pairs = pairs.merge(find_events(dataset, reading.event_column, pairs[KEY]), on=KEY)
        indices = dataset.find_id_indices(dataset.accounts, pd.Index(pairs["account"]))
        if 2 * (indices != pairs["source"].to_numpy()).sum() > len(pairs):
            contradicting.append(reading)
    return contradicting


def _list_subjects(dataset: Dataset, overrides: SideTableSchema) -> list[tuple[Subject, str]]:
    """Return each subject that `overrides` allows, with its event id column or ""."""
    event_columns = dataset.list_columns(dataset.event_sample, "event id")
    if overrides.event_column:
        column = find_column(dataset.event_sample[event_columns], overrides.event_column)
        if column is None:
            raise WedgeError(
                f"The events have no id column {overrides.event_column!r}. Check its spelling, or "
                "give it the use 'event id' (--use)."
            )
        return [("event", column)]
    subjects: list[tuple[Subject, str]] = [("account", "")]
    subjects += [("event", column) for column in event_columns]
    subjects += [("item", "")] if dataset.bipartite else []
    subjects = [subject for subject in subjects if overrides.describes in (None, subject[0])]
    if not subjects:
        raise WedgeError(
            "It describes events, but they have no column with the use 'event id' (--use)."
            if overrides.describes == "event"
            else f"It describes items, but in {dataset.kind} both ends are accounts."
        )
    return subjects


def _measure_readings(
    sample: pd.DataFrame,
    dataset: Dataset,
    subject: Subject,
    event_column: str,
    key: tuple[str, ...] | None,
) -> list[_Reading]:
    """Return the candidate keys of `sample` that have at least one id of `subject`."""
    id_columns = _get_id_columns(dataset, subject, event_column)
    keys: list[tuple[str, ...]] = (
        [key] if key else [(name,) for name in sample.columns[:_MAX_COLUMN_COUNT]]
    )
    for part_count in set() if key else {len(columns) for columns in id_columns} - {0, 1}:
        keys += permutations(sample.columns[:_MAX_COMPOSITE_COLUMN_COUNT], part_count)
    cells = {name: to_text(sample[name]) for name in {name for names in keys for name in names}}
    values_by_key = {}
    for names in keys:
        values = _join_cells([cells[name] for name in names])
        values_by_key[names] = values[values != ""].drop_duplicates()
    all_values = pd.concat(values_by_key.values(), ignore_index=True)
    if subject == "event":
        all_values = respell_event_keys(dataset, event_column, all_values)
        is_id = all_values.isin(find_events(dataset, event_column, all_values)[KEY]).to_numpy()
    else:
        ids = dataset.items if subject == "item" else dataset.accounts
        is_id = dataset.find_id_indices(ids, pd.Index(all_values)) >= 0
    stops = np.cumsum([len(values) for values in values_by_key.values()])

    readings = []
    for (names, values), matches in zip(
        values_by_key.items(), np.split(is_id, stops[:-1]), strict=True
    ):
        if matches.any():
            is_numeric = values.str.fullmatch(r"[\d.,]+").mean() > 0.5
            support = _Support.NONE if is_numeric else _Support.TEXT
            if _is_named_for(names, subject, id_columns, dataset, is_numeric):
                support = _Support.NAME
            readings.append(_Reading(names, subject, event_column, support, matches.mean()))
    return readings


def _join_cells(parts: list[pd.Series]) -> pd.Series:
    """Join the `parts` of an id as `bank/account`."""
    return reduce(lambda left, right: left + "/" + right, parts)


def _get_id_columns(dataset: Dataset, subject: Subject, event_column: str) -> list[tuple[str, ...]]:
    """Return the columns of the events and the account table that hold ids of `subject`."""
    schema = dataset.schema
    if subject == "event":
        return [(event_column,)]
    if subject == "item":
        return [schema.get_columns("target" if schema.side == "source" else "source")]
    roles = (schema.side,) if schema.bipartite else ("source", "target")
    return [schema.get_columns(role) for role in (*roles, "node_id")]


def _is_named_for(
    names: tuple[str, ...],
    subject: Subject,
    id_columns: list[tuple[str, ...]],
    dataset: Dataset,
    is_numeric: bool,
) -> bool:
    """Whether the last of `names` says `subject`. A numeric `id` may be the table's own."""
    name = normalize_name(names[-1])
    if name == "id":
        return not is_numeric
    if any(columns and name == normalize_name(columns[-1]) for columns in id_columns):
        return True
    if subject == "event":
        return is_event_id(name) and (not is_numeric or name.startswith(_TRANSACTION_PREFIXES))
    is_source = not dataset.bipartite or (subject == "account") == (dataset.schema.side == "source")
    noun = "".join(word for word in split_words(names[-1]) if word not in _ID_WORDS)
    nouns = ACCOUNT_WORDS if is_source else (*ITEM_WORDS, *MERCHANT_WORDS)
    return noun in nouns or noun.removesuffix("id") in nouns


def _select_plausible_readings(readings: list[_Reading]) -> list[_Reading]:
    """Return the best reading, followed by those that it does not clearly beat."""
    supported = [reading for reading in readings if reading.support != _Support.NONE]
    readings = supported or readings
    highest_share = max(reading.match_share for reading in readings)

    def get_ranks(reading: _Reading) -> tuple[int, int]:
        return reading.support, _SUBJECT_ORDER.index(reading.subject)

    def is_beaten(reading: _Reading, other: _Reading) -> bool:
        """Equal cells under an equally apt name do not say which subject is meant."""
        if reading.columns == other.columns or other.support == _Support.NONE:
            return other.support < reading.support
        ranks, other_ranks = get_ranks(reading), get_ranks(other)
        return ranks != other_ranks and all(map(int.__le__, other_ranks, ranks))

    best, *others = sorted(
        (reading for reading in readings if 2 * reading.match_share >= highest_share),
        key=lambda reading: (*get_ranks(reading), -reading.match_share),
    )
    return [best, *(reading for reading in others if not is_beaten(reading, best))]


def _describe_reading(reading: _Reading, dataset: Dataset) -> str:
    terms = dataset.schema.terminology
    subject = {
        "account": terms.account,
        "item": terms.item,
        "event": f"{terms.event}'s {reading.event_column!r}",
    }[reading.subject]
    return f"{format_columns(reading.columns)} is the {subject} ({reading.match_share:.0%} match)"


def _to_options(reading: _Reading) -> dict[str, str]:
    options = {"key": "+".join(reading.columns), "describes": reading.subject}
    return options | ({"event_column": reading.event_column} if reading.event_column else {})
