"""Find the column that names the currency of an amount."""

from collections.abc import Sequence

from pandas.api import types

from wedge_core.data.column_names import AMOUNT_WORDS, EVENT_WORDS, is_money
from wedge_core.data.currency_codes import CURRENCY_CODES
from wedge_core.data.inference.candidates import Candidate, choose_columns, have_equal_cells
from wedge_core.data.inference.column_statistics import ColumnStatistics

_CURRENCY_WORDS = {"currency", "ccy", "curr", "cur", "wahrung", "waehrung", "devise", "moneda"}
_CURRENCY_WORDS |= {"valuta", "moeda", "币种"}
_NEUTRAL_WORDS = {*EVENT_WORDS, "code", "cd", "id", "iso", "num", "name"}
_ASSET_NAMES = ({"asset"}, {"coin"}, {"symbol"}, {"token", "symbol"}, {"token", "address"})


def list_currency_columns(columns: Sequence[ColumnStatistics]) -> list[ColumnStatistics]:
    return [column for column in columns if _is_currency(column)]


def infer_currency(amount: ColumnStatistics, columns: Sequence[ColumnStatistics]) -> str:
    """Return the name of the column, among all `columns`, with the currency of `amount`; or "".

    With several amounts in a table, a currency belongs to the one that it is named like or follows.
    """
    if any(word.upper() in CURRENCY_CODES for word in amount.words):
        return ""
    qualifiers = _get_qualifiers(amount)
    other_qualifiers = {
        q for c in columns if is_money(c.name) for q in _get_qualifiers(c)
    } - qualifiers
    candidates = []
    for column in list_currency_columns(columns):
        own_qualifiers = _get_qualifiers(column)
        if own_qualifiers & qualifiers or not own_qualifiers & other_qualifiers:
            is_alike = own_qualifiers == qualifiers or bool(own_qualifiers & qualifiers)
            is_next = columns.index(column) == columns.index(amount) + 1
            candidates.append(Candidate(is_alike + 0.5 * is_next, (column,)))
    question = f"Which column is the currency of {amount.name!r}?"
    chosen = choose_columns("currency", question, candidates, have_equal_cells)
    return chosen[0].name if chosen else ""


def _get_qualifiers(column: ColumnStatistics) -> set[str]:
    """Return the stems that tell one amount from another, as in `received` and `receiving`."""
    plain_words = {*AMOUNT_WORDS, *_CURRENCY_WORDS, *_NEUTRAL_WORDS}
    return {word[:5] for word in column.words if word not in plain_words}


def _is_currency(column: ColumnStatistics) -> bool:
    words = set(column.words) - _NEUTRAL_WORDS
    if types.is_datetime64_any_dtype(column.cells):
        return False
    if words & _CURRENCY_WORDS:
        # A plain name suffices, even above numeric codes or cells that only later rows fill.
        return words <= _CURRENCY_WORDS or column.numbers is None
    if column.values.empty or types.is_numeric_dtype(column.cells):
        return False
    is_code = [text.upper() in CURRENCY_CODES for text in column.text.head(200).tolist()]
    return all(is_code) or words in _ASSET_NAMES or (words == {"token"} and any(is_code))
