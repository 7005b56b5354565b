"""Locate the table in a grid of cells, from a text file or a sheet, among titles and totals."""

import re
from collections.abc import Sequence
from statistics import median_low

import pandas as pd

from wedge_core.data.currency_codes import CURRENCY_CODES
from wedge_core.data.readers.cells import format_cell
from wedge_core.data.readers.headers import (
    HeaderOption,
    Row,
    build_column_names,
    collect_votes,
    detect_header,
    has_role_name,
    is_id_name,
    is_null,
    is_value,
    mask_digits,
    resolve_header,
)
from wedge_core.data.tables import add_reader_note, format_rows, normalize_name
from wedge_core.errors import WedgeError

# The number of leading rows that `find_table_start` and `extract_table` examine.
START_SEARCH_ROWS = 200
SAMPLE_ROWS = 1000

_MAX_SAMPLE_COLUMNS = 30
_MAX_FOOTER_ROWS = 20
# With fewer rows, a type of cell that a column has not had is no evidence of a footer.
_MIN_TYPED_ROWS = 20
_TOTAL_LABEL = re.compile(r"((grand |sub-?)?totals?|sum)(?P<subject> [a-z ]+)?:?", re.IGNORECASE)
_HORIZONTAL_RULE = re.compile(r"([-=_*~`])\1{2,}")
_BALANCE_LABEL = re.compile(
    r"((opening|closing|beginning|starting|ending|previous|final) balance"
    r"|balance (brought|carried) forward)\b(?P<subject>\W*[^\W\d].*)?.*",
    re.IGNORECASE,
)


def find_table_start(rows: Sequence[Row], file_name: str) -> int:
    """Return the index of the header, or of the first row of data if there is none.

    That is the first row with about as many cells as the data, because titles have fewer, unless
    the header of a larger table follows it.
    """
    counts = list(map(_count_cells, rows))
    if not any(counts):
        raise WedgeError(
            f"{file_name} is empty. It needs a header row and at least one row of data."
        )
    median_count = median_low(filter(None, counts))
    if max(counts) == 1:
        return _find_list_start(["".join(row) for row in rows])
    min_count = max(min(median_count, 2), median_count - 1)
    full_rows = (
        index
        for index, row in enumerate(rows)
        if counts[index] >= min_count and any(row[median_count - 1 :])
    )
    start = next(full_rows, 0)
    for index in range(start + 1, len(rows)):
        may_be_header = counts[index] >= counts[start] or (counts[index] and not counts[index - 1])
        if may_be_header and _starts_larger_table(rows, start, index):
            start = index
    # Without a header, the first rows of data may have empty cells.
    while start and all(
        len(row) > 1 and any(row) and detect_header(row, rows[start + 1 :]) is False
        for row in rows[start - 1 : start + 1]
    ):
        start -= 1
    # Several columns may have no name, such as the levels of a saved index.
    if start and 2 * counts[start - 1] > counts[start] and has_role_name(rows[start - 1]):
        is_aligned = len(rows[start - 1]) == len(rows[start])
        if is_aligned and detect_header(rows[start], rows[start + 1 :]) is False:
            return start - 1
    return start


def _find_list_start(cells: list[str]) -> int:
    """Return the index of the header of a single column. Only its words tell it from a title."""
    indices = [index for index, cell in enumerate(cells) if cell]
    for index in indices:
        if is_id_name(cells[index]):
            return index
        if index != indices[0] and " " not in cells[index]:
            break
    return indices[0]


def _starts_larger_table(rows: Sequence[Row], start: int, index: int) -> bool:
    """Whether `rows[index]` is a header, and the rows from `start` to it are only a preamble."""
    names = list(filter(None, rows[index]))
    if any(is_value(name) or is_null(name) for name in names):
        return False
    above, below = rows[start:index], list(filter(any, rows[index + 1 :]))
    is_wider = min(len(names), _count_cells(below[0]) + 1 if below else 0) > max(
        map(_count_cells, above)
    )
    if not below or (not is_wider and len(above) > max(len(below), _MAX_FOOTER_ROWS)):
        return False
    if set(map(normalize_name, names)) == set(map(normalize_name, filter(None, rows[start]))):
        return False
    if not is_wider and (len(names) < _count_cells(below[0]) or not any(map(is_value, below[0]))):
        return False
    votes = collect_votes(rows[index], below)
    if "data" in votes:
        return False
    follows_gap = not any(rows[index - 1])
    if is_wider:
        return follows_gap or "header" in votes
    is_above_a_table = "header" in collect_votes(rows[start], list(filter(any, above[1:])))
    # Under a header, a row of words such as `CASH,ATM,unknown` is data.
    if not has_role_name(names) and (
        has_role_name(rows[start]) or (is_above_a_table and not follows_gap)
    ):
        return False
    is_above_larger = is_above_a_table and sum(map(any, above[1:])) > len(below)
    is_evident = "header" in votes if follows_gap else votes.count("header") > 1 and len(names) > 2
    return is_evident and not is_above_larger


def extract_table(
    grid: pd.DataFrame, preamble: Sequence[Row], header: HeaderOption, file_name: str
) -> pd.DataFrame:
    """Name the columns of `grid`, and drop its blank rows, headers and summary rows.

    Args:
        grid: The rows from `find_table_start` on, indexed by row number, with "" for blank cells.
        preamble: The rows above `grid`.
    """
    grid = grid[(grid != "").any(axis="columns")]
    first_row, *sample = _format_rows(grid.head(SAMPLE_ROWS)).values()
    has_header = resolve_header(first_row, sample, header, file_name)
    if has_header:
        names = list(map(format_cell, grid.iloc[0]))
        # Concatenated files repeat their header.
        table = grid.drop(_find_header_rows(grid))
    else:
        names, table = build_column_names(grid.shape[1]), grid
    summary_rows = _find_summary_rows(table)
    table = (table.drop(summary_rows) if summary_rows else table).set_axis(names, axis="columns")
    skipped_rows = [number for number, row in enumerate(preamble, 1) if _count_cells(row) > 1]
    if not has_header:
        add_reader_note(table, "Read without a header: the first row is data.")
    if skipped_rows:
        add_reader_note(table, f"Skipped above the table: {format_rows(skipped_rows)}.")
    if summary_rows:
        add_reader_note(
            table, f"Skipped as a total, a balance or a footer: {format_rows(summary_rows)}."
        )
    return table


def _find_header_rows(grid: pd.DataFrame) -> pd.Index:
    """Return the numbers of the rows that equal the first. A byte-order mark may precede them."""
    first_cells = grid.iloc[:, 0]
    candidates = grid[first_cells.isin([first_cells.iloc[0], f"\ufeff{first_cells.iloc[0]}"])]
    if len(candidates) == 1:
        return candidates.index
    other_cells = candidates.iloc[:, 1:].to_numpy(object)
    return candidates.index[(other_cells == other_cells[0]).all(axis=1)]


def _find_summary_rows(table: pd.DataFrame) -> list[int]:
    """Return the row numbers of an opening balance and of the footer."""
    head = _format_rows(table.head(START_SEARCH_ROWS))
    tail = _format_rows(table.tail(_MAX_FOOTER_ROWS))
    other_rows = list(head.values())[1:]
    opening_rows = [number for number in list(head)[:1] if _is_balance(head[number], other_rows)]
    numbers = list(tail)
    # The footer is the longest suffix of rows that do not belong to the rows above them.
    for offset, number in enumerate(numbers):
        body = [row for other, row in head.items() if other < number and other not in opening_rows]
        follows_gap = number - 1 not in table.index
        footer = [tail[other] for other in numbers[offset:]]
        if body and _is_footer(footer, body, follows_gap):
            return opening_rows + numbers[offset:]
    return opening_rows


def _is_footer(rows: list[Row], body: list[Row], follows_gap: bool) -> bool:
    """Whether none of `rows` is data like `body`, or they are another table after a blank row."""
    may_be_table = follows_gap and 1 < len(rows) <= len(body) and not any(map(is_value, rows[0]))
    min_vote_count = 2 if has_role_name(rows[0]) else 3
    if may_be_table and collect_votes(rows[0], body).count("header") >= min_vote_count:
        return True
    return all(_is_summary_row(row, body, follows_gap) for row in reversed(rows))


def _is_summary_row(row: Row, body: list[Row], follows_gap: bool) -> bool:
    """Whether `row` is a balance, a total, or sparse with a cell unlike those above it."""
    if _is_balance(row, body):
        return True
    index, label = next(((index, cell) for index, cell in enumerate(row) if cell), (0, ""))
    cell_count = _count_cells(row)
    if cell_count == 1 and _HORIZONTAL_RULE.fullmatch(label):
        return True
    # A merchant may be called Total, but then its row is like the others.
    if _has_known_text(row, body):
        return False
    new_types = _compare_cell_types(row, body)
    if match := _TOTAL_LABEL.fullmatch(label):
        if any(other[index] == label for other in body):
            return False
        if cell_count < median_low(map(_count_cells, body)):
            return True
        has_only_values = len(row) > 1 and all(map(is_value, filter(None, row[index + 1 :])))
        return not match["subject"] and (has_only_values or any(new_types))
    if not new_types or any(cell_count >= _count_cells(other) for other in body):
        return False
    if follows_gap:
        return any(new_types)
    has_phrase = " " in label or label.endswith(":")
    has_label = all(new_types) or (new_types[0] and has_phrase and is_value(body[0][index]))
    return has_label and len(body) >= _MIN_TYPED_ROWS and 2 * cell_count <= len(row)


def _has_known_text(row: Row, body: list[Row]) -> bool:
    """Whether `row` has text that, apart from its digits, occurs in a varying column of `body`."""
    for index, cell in enumerate(row):
        column = {other[index] for other in body}
        if is_null(cell) or is_value(cell) or cell in CURRENCY_CODES or column == {cell}:
            continue
        if mask_digits(cell) in map(mask_digits, column):
            return True
    return False


def _compare_cell_types(row: Row, body: list[Row]) -> list[bool]:
    """Return, for each filled cell of `row`, whether its column of `body` lacks its type."""
    return [
        all(_classify_cell(cell) != _classify_cell(other[index]) for other in body)
        for index, cell in enumerate(row)
        if not is_null(cell)
    ]


def _is_balance(row: Row, body: list[Row]) -> bool:
    """Whether `row` is an opening or closing balance, rather than a payment with such a memo."""
    match = next(filter(None, map(_BALANCE_LABEL.fullmatch, row)), None)
    if not match or not body or all(row):
        return False
    if not match["subject"] and sum(bool(cell) and not is_value(cell) for cell in row) == 1:
        return True
    # The other balance row is as sparse as this one.
    events = [other for other in body if not any(map(_BALANCE_LABEL.fullmatch, other))]
    is_sparse = bool(events) and _count_cells(row) < median_low(map(_count_cells, events))
    return is_sparse and not (match["subject"] and _has_known_text(row, events))


def _classify_cell(cell: str) -> str:
    if is_value(cell):
        return "value"
    return "phrase" if " " in cell else "word" if cell else "blank"


def _count_cells(row: Row) -> int:
    return sum(map(bool, row))


def _format_rows(grid: pd.DataFrame) -> dict[int, Row]:
    """Return the first columns of `grid` as text, by row number."""
    rows = grid.iloc[:, :_MAX_SAMPLE_COLUMNS].to_numpy(object).tolist()
    if grid.dtypes.iloc[0] != "str":
        rows = [list(map(format_cell, row)) for row in rows]
    return dict(zip(grid.index, rows, strict=True))
