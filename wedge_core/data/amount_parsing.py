"""Parse the amounts of a table, and find the rows in which the money flows to the source."""

import numpy as np
import pandas as pd

from wedge_core.data.column_names import split_words
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.import_report import NoteCollector
from wedge_core.data.parse_hints import UNMARKED_AMOUNT_SUFFIX
from wedge_core.data.tables import format_rows, normalize_name, to_text
from wedge_core.data.unparsed_cells import check_parsed_values
from wedge_core.data.value_parsers import ParseOptions, parse_numbers
from wedge_core.errors import WedgeError

# 1 if the source pays, -1 if it is paid.
_DIRECTION_SIGNS = dict.fromkeys(
    ["d", "dr", "db", "debit", "dbit", "out", "outgoing", "outbound", "outflow", "sent",
     "withdrawal", "-", "soll", "af", "paid", "spent"], 1,
) | dict.fromkeys(
    ["c", "cr", "credit", "crdt", "in", "incoming", "inbound", "inflow", "received", "deposit",
     "+", "haben", "bij"], -1,
)  # fmt: skip
# A mark stands before or after the number. German statements write S and H.
_DEBIT_MARK_PATTERN = r"(?i)^(?:dr?|db)\.?[ \d]|[ \d(](?:dr?|db|s)\.?\)?$"
_CREDIT_MARK_PATTERN = r"(?i)^cr?\.?[ \d]|[ \d(](?:cr?|h)\.?\)?$"
_MARK_PATTERN = r"(?i)^(?:db|[cd]r?)\.? *| *(?:\([cd][rb]?\)|(?:db|[cd]r?|[sh])\.?)$"


def parse_amounts(
    table: pd.DataFrame, schema: ColumnSchema, options: ParseOptions, notes: NoteCollector
) -> tuple[np.ndarray | None, np.ndarray]:
    """Return the amounts, if `schema` has any, and per row whether the target pays the source.

    In bipartite data no row is reversed: money that flows back is a negative amount.
    """
    amounts = signs = None
    columns = [table[name] for name in schema.get_columns("amount")]
    if len(columns) == 2:
        amounts = _subtract_credits(columns[0], columns[1], options, notes)
    elif columns:
        cells, signs = split_direction_marks(columns[0], options)
        amounts = parse_numbers(cells, options)
        check_parsed_values(cells, amounts, "amount", notes)
    if schema.direction:
        signs = _parse_directions(table[schema.direction], schema.outgoing)

    is_reversed = np.zeros(len(table), bool)
    if schema.sign == "ignore":
        return None if amounts is None else np.abs(amounts), is_reversed
    if amounts is None:
        return None, is_reversed if signs is None or schema.bipartite else signs < 0
    if signs is not None:
        amounts = signs * np.abs(amounts)
    elif len(columns) == 1 and schema.sign == "negative-out":
        amounts = 0 - amounts
    elif len(columns) == 1 and schema.sign != "positive-out":
        return amounts, is_reversed
    if schema.bipartite:
        return amounts, is_reversed
    return np.abs(amounts), amounts < 0 if signs is None else signs < 0


def get_direction_sign(value: str) -> int:
    """Return 1 for a value such as `DR` or `transfer out`, -1 for `deposit`, and 0 if unknown."""
    words = [word for word in split_words(value) if len(word) > 1] or [value.strip().lower()]
    signs = {_DIRECTION_SIGNS[word] for word in words if word in _DIRECTION_SIGNS}
    return signs.pop() if len(signs) == 1 else 0


def split_direction_marks(
    cells: pd.Series, options: ParseOptions
) -> tuple[pd.Series, np.ndarray | None]:
    """Split amounts such as `12.00 CR` into numbers and signs. The signs are None if unmarked.

    Statements often mark only one direction, so an unmarked amount has the other.
    """
    hint_key = f"{cells.name}{UNMARKED_AMOUNT_SUFFIX}"
    is_debit = is_credit = np.zeros(len(cells), bool)
    if not pd.api.types.is_numeric_dtype(cells) and to_text(cells).str.contains("[CDHScdhs]").any():
        cells = to_text(cells)
        is_debit = cells.str.contains(_DEBIT_MARK_PATTERN).to_numpy()
        is_credit = cells.str.contains(_CREDIT_MARK_PATTERN).to_numpy()
    if is_debit.any() or is_credit.any():
        options.hints.setdefault(hint_key, "debit" if is_credit.any() else "credit")
        numbers = cells.str.replace(_MARK_PATTERN, "", regex=True)
        cells = numbers.where(is_debit | is_credit, cells)
    if hint_key not in options.hints:
        return cells, None
    return cells, np.select(
        [is_debit, is_credit], [1, -1], _DIRECTION_SIGNS[options.hints[hint_key]]
    )


def _subtract_credits(
    debit_cells: pd.Series, credit_cells: pd.Series, options: ParseOptions, notes: NoteCollector
) -> np.ndarray:
    """Return the money out minus the money in; NaN where a row has neither."""
    columns = []
    for cells in (debit_cells, credit_cells):
        values = parse_numbers(cells, options)
        check_parsed_values(cells, values, "amount", None)
        # Some statements write every debit as negative. Among positive ones, it is a reversal.
        columns.append(values if (values > 0).any() else 0 - values)
    debits, credits = columns
    is_missing = np.isnan(debits) & np.isnan(credits)
    notes.add_rows(
        f"Neither {debit_cells.name!r} nor {credit_cells.name!r} has a usable value in",
        debit_cells.index[is_missing],
    )
    return np.where(is_missing, np.nan, np.nan_to_num(debits) - np.nan_to_num(credits))


def _parse_directions(cells: pd.Series, outgoing: str | None) -> np.ndarray:
    text = to_text(cells).str.strip()
    outgoing_values = {normalize_name(value.strip()) for value in (outgoing or "").split(",")}
    signs = {}
    for value in set(text.unique()) - {""}:
        if outgoing:
            signs[value] = 1 if normalize_name(value) in outgoing_values else -1
        elif sign := get_direction_sign(value):
            signs[value] = sign
    if len(rows := text.index[~text.isin(list(signs))]):
        raise WedgeError(
            f"Column {cells.name!r} is the direction, but holds {text[rows[0]]!r} in "
            f"{format_rows(rows[:1])}. Write debit or credit in every row, or name the value that "
            "means money out (--outgoing)."
        )
    return text.map(signs).to_numpy(int)
