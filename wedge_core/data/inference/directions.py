"""Find the column that says whether the account of a statement pays or is paid."""

from collections.abc import Sequence

import numpy as np

from wedge_core.data.amount_parsing import get_direction_sign
from wedge_core.data.column_names import EVENT_WORDS, split_words
from wedge_core.data.inference.column_statistics import (
    MAX_LOW_CARDINALITY,
    ColumnStatistics,
    get_evidence,
)
from wedge_core.data.inference.signs import has_marked_amounts, parse_signs
from wedge_core.data.tables import to_text
from wedge_core.errors import AmbiguousInputError, Choice

_DIRECTION_WORDS = {"direction", "dr", "cr", "drcr", "crdr", "dc", "debit", "credit", "dbt", "cdt"}
_DIRECTION_WORDS |= {"sign", "flow"}
# A column that is named by these alone says what kind of entry its row is.
_ENTRY_TYPE_WORDS = {*EVENT_WORDS, "type", "kind", "indicator", "ind", "d", "c", "in", "out"}
# "Debit" and "credit" are also kinds of card.
_INSTRUMENT_WORDS = {"card", "funding", "method", "instrument"}
_MAX_OFFERED_COLUMNS = 3


def infer_direction(
    columns: Sequence[ColumnStatistics],
    amounts: Sequence[ColumnStatistics],
    is_bipartite: bool,
    is_required: bool,
) -> str:
    """Return the name of the column that says debit or credit; "" if there is none.

    Args:
        is_required: Whether money must flow both ways, as in a bank statement. If the amounts do
            not say which, any column with two values is then asked about.

    Raises:
        AmbiguousInputError: If a column may be the direction.
    """
    if amounts and has_marked_amounts(amounts):
        return ""
    amount_signs = parse_signs(amounts[0].column) if amounts else np.zeros(0)
    doubtful = []
    for column in columns:
        if not 0 < column.cardinality <= MAX_LOW_CARDINALITY or column.has_written_dates:
            continue
        signs = {value: get_direction_sign(value) for value in sorted(column.text.unique())}
        all_words = {*column.words, *(word for value in signs for word in split_words(value))}
        if all_words & _INSTRUMENT_WORDS:
            continue
        is_certain = _is_certain_direction(column, signs, is_bipartite)
        if (amount_signs < 0).any():
            # Signs are evidence in themselves, so a column counts only if it explains all of them.
            if is_certain and _explains_signs(column, signs, amount_signs):
                return column.name
        elif is_certain:
            return column.name
        elif _may_be_direction(column, signs, is_required and bool(amounts)):
            doubtful.append((column, signs))
    if doubtful:
        doubtful.sort(key=lambda entry: (not any(entry[1].values()), entry[0].name))
        raise _build_question(doubtful[:_MAX_OFFERED_COLUMNS])
    return ""


def _is_certain_direction(
    column: ColumnStatistics, signs: dict[str, int], is_bipartite: bool
) -> bool:
    """Whether the name and all values say so. `transfer out` does, but `direct debit` does not."""
    are_plain = all(
        sign and (len(split_words(value)) < 2 or split_words(value)[-1] in ("in", "out"))
        for value, sign in signs.items()
    )
    is_named = not _DIRECTION_WORDS.isdisjoint(column.words)
    is_entry_type = {*column.words} <= _ENTRY_TYPE_WORDS and not is_bipartite
    return are_plain and (is_named or is_entry_type)


def _may_be_direction(column: ColumnStatistics, signs: dict[str, int], is_required: bool) -> bool:
    is_binary = len(signs) == 2 and not column.missing_rate and not column.is_unique
    if is_binary and not _DIRECTION_WORDS.isdisjoint(column.words):
        return is_required or "direction" in column.words
    has_both_signs = {1, -1} <= {*signs.values()}
    if is_required:
        return is_binary or (len(signs) > 1 and any(signs.values()))
    return has_both_signs and all(signs.values()) and min(map(len, signs)) > 1


def _explains_signs(
    column: ColumnStatistics, signs: dict[str, int], amount_signs: np.ndarray
) -> bool:
    products = to_text(column.column).map(signs).to_numpy(float) * amount_signs
    return len(np.unique(products[amount_signs != 0])) == 1


def _build_question(doubtful: list[tuple[ColumnStatistics, dict[str, int]]]) -> AmbiguousInputError:
    choices = [
        Choice(
            f"Yes: {column.name} is {' or '.join(values)} when it pays",
            {"direction": column.name, "outgoing": ",".join(values)},
        )
        for column, signs in doubtful
        for values in _list_outgoing_values(signs)
    ]
    return AmbiguousInputError(
        "Does a column say whether the account pays or is paid?",
        [*choices, Choice("No: it pays in every row", {"direction": ""})],
        get_evidence(column for column, _ in doubtful),
    )


def _list_outgoing_values(signs: dict[str, int]) -> list[tuple[str, ...]]:
    """Return the plausible sets of values that mean money out: with or without the unknown ones."""
    if not any(signs.values()):
        return [(value,) for value in signs]
    value_sets = (tuple(v for v in signs if signs[v] >= lowest) for lowest in (0, 1))
    return [values for values in dict.fromkeys(value_sets) if 0 < len(values) < len(signs)]
