"""Find the columns with an event's amount and its rating."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
from pandas.api import types

from wedge_core.data.column_names import (
    ACCOUNT_WORDS,
    AMOUNT_WORDS,
    EVENT_WORDS,
    RATING_WORDS,
    is_unnamed,
)
from wedge_core.data.currency_codes import CURRENCY_CODES, find_cell_currencies
from wedge_core.data.inference.candidates import Candidate, choose_columns, have_equal_cells
from wedge_core.data.inference.column_statistics import ColumnStatistics
from wedge_core.data.value_parsers import ParseOptions, parse_numbers

_AMOUNT_SCORES = dict.fromkeys(AMOUNT_WORDS, 1.0) | {
    "gross": 0.85, "value": 0.8, "sum": 0.8, "total": 0.8, "net": 0.65, "price": 0.6,
    "cost": 0.6,
}  # fmt: skip
_MIN_AMOUNT_SCORE = 0.45
_NEUTRAL_WORDS = {*AMOUNT_WORDS, *EVENT_WORDS, "base", "money", "in", "cents", "of"}
# A number with one of these is a part of the amount, or another quantity altogether.
_SECONDARY_WORDS = {
    "fee", "fees", "tax", "vat", "balance", "limit", "insurance", "shipping", "discount", "tip",
    "date", "count", "avg", "average", "mean", "max", "min", "gas", "rate", "id", "lifetime",
}  # fmt: skip
_QUALIFYING_WORDS = {"incl", "inc", "including", "excl", "excluding", "after", "before", "with"}
_OUTFLOW_WORDS = {"debit", "debits", "dr", "withdrawal", "withdrawals", "out", "outflow", "soll"}
_OUTFLOW_WORDS |= {"sent", "spent", "withdrawn", "paid", "outgoing"}
_INFLOW_WORDS = {"credit", "credits", "cr", "deposit", "deposits", "in", "inflow", "haben"}
_INFLOW_WORDS |= {"received", "deposited", "incoming"}
_NUMBER_WITH_UNIT = re.compile(r"(?=.*\d).*[^-+\d.,eE ].*")
_MAX_RATING = 10


def infer_amount(columns: Sequence[ColumnStatistics]) -> tuple[ColumnStatistics, ...]:
    """Return the column with each event's amount, or those with the money out and the money in."""
    candidates = [
        Candidate(score * (1 - 0.5 * column.missing_rate), (column,))
        for column in columns
        if (score := _score_amount(column)) >= _MIN_AMOUNT_SCORE
    ]
    outflows, inflows = (
        [column for column in columns if _is_flow(column, words)]
        for words in (_OUTFLOW_WORDS, _INFLOW_WORDS)
    )
    candidates += [
        Candidate(1.2, (outflow, inflow))
        for outflow in outflows
        for inflow in inflows
        if outflow is not inflow
        and _are_named_alike(outflow, inflow)
        and _are_exclusive(outflow, inflow)
    ]
    # A column that is called just "amount" is the amount even if it is unreadable, and is refused.
    candidates = candidates or [
        Candidate(0, (column,)) for column in columns if column.words in (["amount"], ["amt"])
    ]
    return choose_columns(
        "amount", "Which column is each event's amount?", candidates, have_equal_cells
    )


def infer_rating(
    columns: Sequence[ColumnStatistics], has_amount: bool
) -> tuple[ColumnStatistics, ...]:
    # Beside an amount, a "score" is a risk score rather than a rating.
    scores = dict.fromkeys(RATING_WORDS, 1.0) | ({} if has_amount else {"score": 0.8})
    candidates = []
    for column in columns:
        score = max((scores.get(word, 0) for word in column.words), default=0)
        is_plain_name = {*column.words} <= {*scores, *EVENT_WORDS}
        if score and (column.numbers is not None or column.words == ["rating"]):
            candidates.append(Candidate(score - 0.4 * (not is_plain_name), (column,)))
        elif is_unnamed(column.name) and not has_amount and _has_rating_range(column):
            candidates.append(Candidate(0.5, (column,)))
    candidates = [candidate for candidate in candidates if candidate.score >= 0.5]
    return choose_columns(
        "rating", "Which column is each event's rating?", candidates, have_equal_cells
    )


def _score_amount(column: ColumnStatistics) -> float:
    words = [word for word in column.words if word.upper() not in CURRENCY_CODES]
    # In `amount incl. tax`, the words from "incl" on only qualify the amount.
    words = list(takewhile(lambda word: word not in _QUALIFYING_WORDS, words))
    if not _SECONDARY_WORDS.isdisjoint(words):
        return 0
    if score := max((_AMOUNT_SCORES.get(word, 0) for word in words), default=0):
        score -= 0.15 * (len(column.words) > 1) + 0.25 * (not {*words} <= _NEUTRAL_WORDS)
    elif not _has_money_format(column):
        return 0
    if column.numbers is None or types.is_bool_dtype(column.cells):
        return 0
    return score or 0.5


def _has_money_format(column: ColumnStatistics) -> bool:
    """Whether the cells alone show amounts: by a currency sign or, without a header, by cents."""
    if is_unnamed(column.name):
        return column.has_fractions and not _has_rating_range(column)
    if column.compute_match_rate(_NUMBER_WITH_UNIT) < 0.5 or column.numbers is None:
        return False
    return bool((find_cell_currencies(column.values.head(50)) != "").mean() > 0.5)


def _has_rating_range(column: ColumnStatistics) -> bool:
    numbers = column.finite_numbers
    is_on_scale = (np.abs(numbers) <= _MAX_RATING) & (numbers % 0.5 == 0)
    return bool(len(numbers) and is_on_scale.all() and column.cardinality > 1)


def _is_flow(column: ColumnStatistics, flow_words: set[str]) -> bool:
    words = set(column.words)
    is_named = bool(words & flow_words) and words.isdisjoint(_SECONDARY_WORDS | {*ACCOUNT_WORDS})
    return is_named and column.numbers is not None


def _are_named_alike(outflow: ColumnStatistics, inflow: ColumnStatistics) -> bool:
    differing_words = {*outflow.words} ^ {*inflow.words}
    return (
        differing_words <= _OUTFLOW_WORDS | _INFLOW_WORDS | _NEUTRAL_WORDS
        and not _INFLOW_WORDS.isdisjoint(differing_words & {*inflow.words})
    )


def _are_exclusive(outflow: ColumnStatistics, inflow: ColumnStatistics) -> bool:
    """Whether rows seldom have both, unlike the two sides of an exchange."""
    is_filled = [
        np.nan_to_num(parse_numbers(column.cells.head(1000), ParseOptions("."))) != 0
        for column in (outflow, inflow)
    ]
    return bool((is_filled[0] & is_filled[1]).sum() <= 0.1 * len(is_filled[0]))
