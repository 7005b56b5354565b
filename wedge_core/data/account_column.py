"""Find the column that holds account ids in an account, verdict, group or truth table.

Where ids are numbers, a row number or a case number matches accounts too, so the column's name
and its cells must agree.
"""

import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from wedge_core.data.column_names import (
    ACCOUNT_WORDS,
    RECEIVER_WORDS,
    SENDER_WORDS,
    TIME_WORDS,
    is_identifier,
    is_outcome,
    split_words,
)
from wedge_core.data.id_index import to_arrow_strings
from wedge_core.data.tables import normalize_name, require_column, to_text
from wedge_core.errors import WedgeError, format_examples

_ID_WORDS = {"id", "number", "num", "no", "nr", "key", "ref", "name", "address"}
_GENERIC_NAMES = ("id", "node", "nodeid")
# In a verdict table, these may name the analyst rather than the account.
_PERSON_WORDS = ("reviewer", "user", "author", "rater")
# A name with one of these, such as `flagged_account`, may be the account's or someone else's.
_PARTY_WORDS = {*ACCOUNT_WORDS, *SENDER_WORDS, *RECEIVER_WORDS} - {"target", "source", "from", "to"}
_PARTY_WORDS |= {"suspect", "subject", "holder", "owner", "party", "entity", "merchant", "seller"}
_MEASURE_WORDS = {"rank", "score", "attention", "events", "money", "ring", "amount", "loss", "age"}
_MEASURE_WORDS |= {"balance", "count", "n", "total", "limit", "days", "year", "note", *TIME_WORDS}
_NUMBER = re.compile(r"\d[\d.,]*([eE][-+]?\d+)?")
_SAMPLE_SIZE = 2000
_MAX_OTHER_COLUMNS = 30
# A column that matches this share of another's accounts is as plausible as it.
_TIE_RATIO = 0.9


class _NameRank(IntEnum):
    """How strongly a column's name indicates account ids; lower is stronger."""

    ACCOUNT = 0
    GENERIC = 1
    PARTY = 2
    OTHER = 3


@dataclass(frozen=True)
class _Candidate:
    """One column, measured on a sample of its rows.

    Attributes:
        value_count: Its distinct cells.
        match_count: The distinct accounts among its cells.
        is_numeric: Whether most of its cells are numbers, and so may match by coincidence.
        is_row_number: Whether it counts 1, 2, 3 under a name that does not say "account", and
            lists less than half of the accounts.
    """

    name: str
    name_rank: _NameRank
    value_count: int
    match_count: int
    is_numeric: bool
    is_row_number: bool


def find_account_column(
    table: pd.DataFrame, accounts: pd.Index, table_name: str, hint: str, ranked_column: str = ""
) -> str:
    """Return the column of `table` that names members of `accounts`.

    Args:
        table_name: How an error message refers to `table`.
        hint: The sentence that tells the user how to resolve an ambiguity.
        ranked_column: The name of the event table's account column, if known.

    Raises:
        WedgeError: If several columns are plausible.
    """
    candidates = _measure_columns(table, accounts, ranked_column)
    matching = [candidate for candidate in candidates if candidate.match_count]
    if not matching:
        named = (
            candidate.name for candidate in candidates if candidate.name_rank != _NameRank.OTHER
        )
        return next(named, table.columns[0])
    # A rating or a tier matches a few numeric ids; a column of ids has many values.
    highest_count = max(candidate.match_count for candidate in matching)
    best = min(
        (candidate for candidate in matching if 2 * candidate.value_count >= highest_count),
        key=lambda candidate: (
            candidate.name_rank,
            candidate.is_row_number,
            -candidate.match_count,
            candidate.name != ranked_column,
        ),
    )
    is_complete = _has_account_majority(table[best.name], accounts)
    alternatives = [
        other
        for other in candidates
        if other is not best and _is_alternative(other, best, is_complete, ranked_column)
    ]
    _check_alternatives(table, best, alternatives, table_name, hint)
    return best.name


def require_id_column(table: pd.DataFrame, accounts: pd.Index, table_name: str, hint: str) -> str:
    """Return the column `id`, which the format of `table` prescribes.

    Raises:
        WedgeError: If it is missing, or is a row number beside a column that names accounts.
    """
    name = require_column(table, "id", table_name)
    candidates = _measure_columns(table, accounts, "")
    best = next(candidate for candidate in candidates if candidate.name == name)
    alternatives = [
        other
        for other in candidates
        if best.is_row_number and other.match_count and other.name_rank != _NameRank.OTHER
    ]
    _check_alternatives(table, best, alternatives, table_name, hint)
    return name


def _check_alternatives(
    table: pd.DataFrame,
    best: _Candidate,
    alternatives: list[_Candidate],
    table_name: str,
    hint: str,
) -> None:
    """Raise `WedgeError` if any of `alternatives` has other cells than `best`."""
    names = [
        candidate.name
        for candidate in alternatives
        if not to_text(table[candidate.name]).equals(to_text(table[best.name]))
    ]
    if names:
        columns = format_examples([name for name in table if name in (best.name, *names)])
        raise WedgeError(f"{table_name} could have its account ids in any of {columns}. {hint}")


def _is_alternative(
    other: _Candidate, best: _Candidate, is_complete: bool, ranked_column: str
) -> bool:
    """Whether `other` is plausible enough to make the choice of `best` ambiguous.

    Args:
        is_complete: Whether `best` lists at least half of the accounts.
    """
    if other.name_rank < best.name_rank:
        # It matches little or nothing, but its accounts may not be in the data yet.
        could_hold_ids = other.is_numeric if best.is_numeric else best.name_rank == _NameRank.OTHER
        return not is_complete and (could_hold_ids or best.is_row_number)
    match_ratio = other.match_count / best.match_count
    if other.is_row_number or match_ratio < (_TIE_RATIO if is_complete else 0.5):
        return False
    if other.name_rank == best.name_rank:
        return best.name != ranked_column
    if other.name_rank == _NameRank.OTHER:
        return best.is_row_number and match_ratio >= _TIE_RATIO
    if match_ratio * _TIE_RATIO > 1:
        return True
    if best.name_rank == _NameRank.ACCOUNT:
        # Beside `account_id`, a bare `id` is the table's own key. Beside `card`, it may not be.
        is_coincidence_possible = other.name_rank == _NameRank.GENERIC and best.is_numeric
        return is_coincidence_possible and not is_identifier(best.name)
    return best.is_numeric


def _measure_columns(
    table: pd.DataFrame, accounts: pd.Index, ranked_column: str
) -> list[_Candidate]:
    """Return the columns that could hold ids, sorted by `_NameRank`."""
    name_ranks = {name: _rank_name(name, ranked_column) for name in table}
    names = sorted(
        (name for name in table if name_ranks[name] != _NameRank.OTHER), key=name_ranks.__getitem__
    )
    names += [
        name
        for name in table.columns.drop(names)[:_MAX_OTHER_COLUMNS]
        if not (is_outcome(name) or _has_fractions(table[name]))
        and _MEASURE_WORDS.isdisjoint(split_words(name))
    ]
    sample = table[names].iloc[:: 1 + len(table) // _SAMPLE_SIZE]
    values = {name: set(to_text(cells)) - {""} for name, cells in sample.items()}
    value_set = to_arrow_strings(
        pd.Index(list(set().union(*values.values())), dtype="str")
    ).combine_chunks()
    known_ids = to_arrow_strings(accounts)
    matches = set(known_ids.filter(pc.is_in(known_ids, value_set)).to_pylist())
    return [
        _Candidate(
            name,
            name_ranks[name],
            len(cells),
            len(cells & matches),
            2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells),
            name_ranks[name] != _NameRank.ACCOUNT
            and _is_counter(table[name])
            and not _has_account_majority(table[name], accounts),
        )
        for name, cells in values.items()
    ]


def _rank_name(name: str, ranked_column: str) -> _NameRank:
    """`account`, `customerId` and `card_number` name an account; `account_age` does not."""
    if normalize_name(name) in _GENERIC_NAMES:
        return _NameRank.GENERIC
    if normalize_name(name) in _PERSON_WORDS:
        return _NameRank.PARTY
    words = split_words(name)
    noun = "".join(word for word in words if word not in _ID_WORDS)
    stems = {noun, normalize_name(name), normalize_name(name).removesuffix("id")} - {""}
    is_account = stems & {*ACCOUNT_WORDS, normalize_name(ranked_column)}
    if is_account:
        return _NameRank.ACCOUNT
    is_party = not _PARTY_WORDS.isdisjoint(words) and _MEASURE_WORDS.isdisjoint(words)
    return _NameRank.PARTY if is_party else _NameRank.OTHER


def _has_fractions(cells: pd.Series) -> bool:
    return cells.dtype in (float, np.float32) and bool((cells.to_numpy()[:100] % 1 > 0).any())


def _is_counter(cells: pd.Series) -> bool:
    first_cells = to_text(cells.head(100)).tolist()
    return any(
        first_cells == list(map(str, range(start, start + len(first_cells)))) for start in (0, 1)
    )


def _has_account_majority(cells: pd.Series, accounts: pd.Index) -> bool:
    """Whether `cells` list at least half of `accounts`."""
    if 2 * len(cells) < len(accounts):
        return False
    is_listed = pc.is_in(
        to_arrow_strings(accounts), to_arrow_strings(to_text(cells)).combine_chunks()
    )
    return bool(is_listed.to_numpy().mean() >= 0.5)
