"""Parse the id columns of a table, and check whole columns for what corrupts ids."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wedge_core.data import limits
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.tables import check_length
from wedge_core.data.value_parsers import NULL_TOKENS, parse_ids
from wedge_core.errors import AmbiguousInputError, Choice, WedgeError, format_examples

# The one source of a statement that has no column for it.
STATEMENT_ACCOUNT_ID = "this account"
_ID_SEPARATOR = "/"
# The null of a database dump.
_DUMP_NULL = "\\N"
_PLACEHOLDERS = sorted(
    {
        spelling
        for token in (*NULL_TOKENS, "--", "#n/a", "n.a.", "<na>", "(null)", "nil", "undefined")
        for spelling in (token, token.upper(), token.title())
    }
    | {"NaN"}
)
# A placeholder with this many partners would be a hub.
_MIN_HUB_PARTNERS = 3
_BUSY_QUANTILE = 0.95
# A spreadsheet keeps 15 digits. This many longer ids all end in 0 by chance once in a million.
_SPREADSHEET_DIGITS = 15
_MIN_ROUNDED_IDS = 6
_SAMPLE_SIZE = 300


def parse_account_ids(
    table: pd.DataFrame, columns: Sequence[str], schema: ColumnSchema
) -> pd.Series:
    """Return each row's id: its cells in `columns`, joined. It is "" if the last cell is empty."""
    if not columns:
        return pd.Series(STATEMENT_ACCOUNT_ID, table.index, dtype="str")
    *qualifiers, ids = (parse_id_column(table[name]) for name in columns)
    if schema.id_spellings != "keep":
        _check_trailing_zeros(ids)
    if schema.placeholders == "empty":
        ids = ids.mask(ids.isin(_PLACEHOLDERS), "")
    for qualifier in reversed(qualifiers):
        ids = ids.where((ids == "") | (qualifier == ""), qualifier + _ID_SEPARATOR + ids)
    return ids.rename(columns[-1])


def parse_id_column(cells: pd.Series) -> pd.Series:
    """Like `parse_ids`, but enforce the id length limit and treat `\\N` as empty."""
    ids = parse_ids(cells)
    check_length(ids, limits.MAX_ID_LENGTH, f"The id column {cells.name!r}")
    is_null = ids == _DUMP_NULL
    return ids.mask(is_null, "") if is_null.any() else ids


def fill_unshared_targets(sources: pd.Series, targets: pd.Series, noun: str) -> pd.Series:
    """Give each source that lacks the shared value a target of its own, so that it is kept."""
    is_missing = (targets == "") | targets.isin(_PLACEHOLDERS)
    return targets.mask(is_missing, f"no {noun}: " + sources) if is_missing.any() else targets


def check_placeholders(
    ids: pa.Array, codes: np.ndarray, partner_codes: np.ndarray, column: object
) -> None:
    """Ask about an id such as "N/A" that would be a hub. `codes` index `ids`, one per row.

    A word such as "NA" can be an account's name, so it must also be among the busiest ids.
    """
    names = ids
    if pc.any(pc.match_substring(ids, _ID_SEPARATOR)).as_py():
        names = pc.replace_substring_regex(ids, f"^[^{_ID_SEPARATOR}]{{2,}}{_ID_SEPARATOR}", "")
    is_placeholder = pc.is_in(names, pa.array(_PLACEHOLDERS, ids.type)).to_numpy(False)
    for index in np.flatnonzero(is_placeholder):
        placeholder = ids[index].as_py()
        row_counts = np.bincount(codes, minlength=len(ids))
        partner_count = len(np.unique(partner_codes[codes == index]))
        other_counts = row_counts[(row_counts > 0) & ~is_placeholder]
        is_busy = row_counts[index] > np.quantile(np.append(other_counts, 0), _BUSY_QUANTILE)
        if partner_count >= _MIN_HUB_PARTNERS and (is_busy or not placeholder.isalpha()):
            raise AmbiguousInputError(
                f"Column {column!r} holds {placeholder!r} opposite many different parties. As an "
                "id, it would tie them all together. Is it one?",
                [
                    Choice("No, the party is unknown: drop those rows", {"placeholders": "empty"}),
                    Choice("Yes, it is a real id", {"placeholders": "id"}),
                ],
                {
                    str(column): [placeholder],
                    "rows": [f"{row_counts[index]:,} of {len(codes):,}"],
                    "parties opposite": [f"{partner_count:,}"],
                },
            )


def _check_trailing_zeros(ids: pd.Series) -> None:
    """Raise `WedgeError` if a spreadsheet has replaced the last digits of long ids with zeros."""
    pattern = rf"[1-9]\d{{{_SPREADSHEET_DIGITS},}}"
    sample = ids.iloc[:: 1 + len(ids) // _SAMPLE_SIZE].tolist()
    if {text[-1] for text in sample if len(text) > _SPREADSHEET_DIGITS and text.isdigit()} != {"0"}:
        return
    long_ids = ids[ids.str.len() > _SPREADSHEET_DIGITS].drop_duplicates()
    long_ids = long_ids[long_ids.str.fullmatch(pattern)]
    is_rounded = long_ids.str.fullmatch(rf"\d{{{_SPREADSHEET_DIGITS}}}0+")
    if len(long_ids) >= _MIN_ROUNDED_IDS and is_rounded.all():
        raise WedgeError(
            f"Every long id in column {ids.name!r} ends in zeros after {_SPREADSHEET_DIGITS} "
            f"digits, such as {format_examples(long_ids[:2])}: a spreadsheet has rounded them. "
            "Export the column as text, or keep ids exactly as given (--id-spellings)."
        )
