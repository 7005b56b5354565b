"""Decide from the cells whether the first row of a table is a header or data."""

import re
from collections.abc import Sequence
from typing import Literal

from wedge_core.data.column_names import (
    ACCOUNT_WORDS,
    AMOUNT_WORDS,
    RECEIVER_WORDS,
    SENDER_WORDS,
    TIME_WORDS,
    split_words,
)
from wedge_core.errors import AmbiguousInputError, Choice, WedgeError, format_examples

# Whether the first row is a header. None detects it; "required" rejects a row that is clearly data.
type HeaderOption = bool | Literal["required"] | None
type Row = Sequence[str]
type Vote = Literal["header", "data"] | None

# A number, a date or a time, with a currency or a month name if it has one.
_VALUE = re.compile(
    r"([A-Z]{3} )?[\W_]*\d[\d\W]*([eE][-+]?\d+|T[\d\W]+Z?|[A-Za-z]{3}\W[\d\W]+| [A-Za-z]{2,3})?"
)
_NULL_CELLS = {"", "na", "n/a", "nan", "null", "none", "-", "?", "\\n"}
_ID_NAME_WORDS = {"id", "ids", *ACCOUNT_WORDS, *SENDER_WORDS, *RECEIVER_WORDS}
_ROLE_WORDS = {*_ID_NAME_WORDS, *AMOUNT_WORDS, *TIME_WORDS}
_DIGITS = re.compile(r"\d+")
_MAX_VOTING_COLUMNS = 30
_MAX_VOTING_ROWS = 50
_EVIDENCE_ROWS = 4


def is_value(cell: str) -> bool:
    """Whether `cell` looks like a number, a date or a time."""
    return bool(_VALUE.fullmatch(cell))


def is_null(cell: str) -> bool:
    return cell.lower() in _NULL_CELLS


def is_id_name(cell: str) -> bool:
    """Whether `cell` is only words for an id column, such as `id` or `Source account`."""
    words = split_words(cell)
    return bool(words) and _ID_NAME_WORDS.issuperset(words) and not _DIGITS.search(cell)


def has_role_name(row: Row) -> bool:
    """Whether `row` has no value, and a cell with a word for an id, an amount or a time."""
    words = {word for cell in row if not _DIGITS.search(cell) for word in split_words(cell)}
    return not any(map(is_value, row)) and not _ROLE_WORDS.isdisjoint(words)


def mask_digits(cell: str) -> str:
    """Return `cell` with 0 for each run of digits, so that `u7` and `u123` are equal."""
    return _DIGITS.sub("0", cell)


def collect_votes(row: Row, body: Sequence[Row]) -> list[Vote]:
    """Return, for each of the first columns, whether its cell in `row` is a name or data."""
    body = [other for other in body if other != row]
    return [
        _compute_vote(cell, [other[index] for other in body if index < len(other)])
        for index, cell in enumerate(row[:_MAX_VOTING_COLUMNS])
    ]


def _compute_vote(cell: str, column: list[str]) -> Vote:
    if is_null(cell):
        return None
    if is_value(cell) or cell in column:
        return "data"
    sample = [other for other in column[:_MAX_VOTING_ROWS] if not is_null(other)]
    if is_id_name(cell) or 2 * sum(map(is_value, sample)) > len(sample):
        return "header"
    shape = mask_digits(cell)
    similar_count = sum(
        mask_digits(other) == shape or len(other) == len(cell) > len("address_1")
        for other in filter(_DIGITS.search, sample)
    )
    if _DIGITS.search(cell):
        return "data" if 2 * similar_count > len(sample) else None
    return "header" if sample and all(map(_DIGITS.search, sample)) else None


def detect_header(row: Row, body: Sequence[Row]) -> bool | None:
    """Return whether `row` is the header of `body`, or None if the cells do not decide it.

    Names may be numbers, as in `id,2024,2025`, and a name may recur as data, so single columns
    decide nothing.
    """
    votes = collect_votes(row, body)
    # An account may occur in either of the first two columns.
    endpoints = {cell for other in body if other != row for cell in other[:2]}
    for index, cell in enumerate(row[:2]):
        if cell in endpoints and not is_null(cell):
            votes[index] = "data"
    starts_with_data = set(votes[:2]) == {"data"}
    # A year or an index may be a name, but a fraction or a time rarely is one.
    has_measurement = any(is_value(cell) and not re.fullmatch(r"\d{1,4}", cell) for cell in row)
    is_mostly_data = 2 * votes.count("data") >= len(votes)
    is_data = starts_with_data or (is_mostly_data and has_measurement)
    if "header" in votes:
        return None if is_data else True
    if "data" not in votes:
        return True
    return False if is_data else None


def resolve_header(row: Row, body: Sequence[Row], header: HeaderOption, file_name: str) -> bool:
    """Return whether to read `row` as the header.

    Raises:
        AmbiguousInputError: If `header` is None and the cells do not decide it.
        WedgeError: If `header` is "required" and `row` is data.
    """
    if isinstance(header, bool):
        return header
    has_header = detect_header(row, body)
    if header == "required":
        if has_header is False and collect_votes(row, body)[0] == "data":
            raise WedgeError(
                f"{file_name} seems to have no header: it starts with {format_examples(row[:2])}. "
                "Put a row of column names on top."
            )
        return True
    # Data frame libraries write the column indices if the columns have no names.
    is_index_row = len(row) > 2 and list(row) == list(map(str, range(len(row))))
    if has_header is not None and not is_index_row:
        return has_header
    columns = zip(row, *body[:_EVIDENCE_ROWS], strict=True)
    raise AmbiguousInputError(
        f"Is the first row of {file_name} a header? It holds {format_examples(row)}.",
        [
            Choice("No, it is an event like the others", {"header": False}),
            Choice("Yes, it names the columns", {"header": True}),
        ],
        dict(zip(build_column_names(len(row)), columns, strict=True)),
    )


def build_column_names(column_count: int) -> list[str]:
    """Return the column names of a table without a header."""
    return [f"column {number}" for number in range(1, column_count + 1)]
