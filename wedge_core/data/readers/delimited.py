"""Read CSV, TSV and other delimited text, such as an edge list with spaces and comments."""

import ast
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby, islice
from typing import Any, TextIO

import pandas as pd

from wedge_core.data import limits
from wedge_core.data.readers.grids import (
    SAMPLE_ROWS,
    START_SEARCH_ROWS,
    extract_table,
    find_table_start,
)
from wedge_core.data.readers.headers import (
    HeaderOption,
    Row,
    build_column_names,
    collect_votes,
    is_value,
)
from wedge_core.data.readers.nested import build_table
from wedge_core.data.tables import format_rows
from wedge_core.errors import WedgeError

# In order of preference for a tie: a comma is the most likely to be part of a cell.
_SEPARATORS = "\t;|,"
_WHITESPACE = r"\s+"
_COMMENT_MARKERS = ("#", "%")
# An id may start with a marker too, as a hashtag does, but no space follows it.
_CERTAIN_COMMENT = re.compile(r"[#%]+ |[#%]{2}")
_ATTRIBUTED_EDGE = re.compile(r"([^\s,;]+) ([^\s,;]+) (\{.*\})\s*")
_MAX_SAMPLE_LENGTH = 2**21


def read_delimited(
    text: TextIO, file_name: str, max_rows: int | None, header: HeaderOption
) -> pd.DataFrame:
    """Return the rows of data as strings, indexed by row number."""
    try:
        return _parse_table(text, file_name, max_rows, header)
    except (pd.errors.ParserError, csv.Error) as error:
        cause = str(error).split("C error:")[-1].strip()
        if "field limit" in cause:
            cause = f"a cell has more than {limits.MAX_CELL_LENGTH:,} characters"
        raise WedgeError(
            f"{file_name} is not a regular table: {cause}. Put quotes around cells that hold "
            "the separator, and close every quote."
        ) from error


def _read_checked_line(text: TextIO, file_name: str) -> str:
    """Read one line; raise `WedgeError` if it is too long or contains a NUL character."""
    line = text.readline(limits.MAX_LINE_LENGTH + 1)
    if len(line) > limits.MAX_LINE_LENGTH:
        raise WedgeError(
            f"{file_name} has a line of more than {limits.MAX_LINE_LENGTH:,} characters. Write one "
            "row to a line."
        )
    if "\0" in line:
        raise WedgeError(
            f"{file_name} holds NUL bytes, so it is damaged or not "
            f"{text.encoding.removesuffix('-sig')} text. Export it again, or try --encoding utf-16."
        )
    return line


def detect_separator(lines: list[str]) -> str:
    """Return the separator that splits `lines` most like a table, or "," if none splits any.

    `csv.Sniffer` is not used, because title rows, short rows and decimal commas mislead it.
    """
    lines = [line for line in lines if line.strip()]
    scores = {separator: _score_separator(lines, separator) for separator in _SEPARATORS}
    best_separator = max(scores, key=scores.__getitem__)
    return best_separator if any(scores[best_separator]) else ","


def _score_separator(lines: list[str], separator: str) -> tuple[int, int, int]:
    """Return a sort key that is highest for the true separator.

    The key describes the longest run of lines that `separator` splits: its length, the number of
    its lines that have the most common width, and that width. A character inside the cells, such
    as a decimal comma, is usually missing from the header, so its run is shorter.
    """
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line_widths: list[int] = []
    with suppress(csv.Error):  # an oversized cell ends the sample
        for row in reader:
            line_widths += [len(row)] * (reader.line_num - len(line_widths))
    scores = [(0, 0, 0)]
    for is_split, run in groupby(line_widths, key=lambda width: width > 1):
        if is_split:
            line_counts = Counter(run)
            scores += [(line_counts.total(), count, width) for width, count in line_counts.items()]
    return max(scores)


def _parse_table(
    text: TextIO, file_name: str, max_rows: int | None, header: HeaderOption
) -> pd.DataFrame:
    lines = _read_first_lines(text, file_name)
    # Checked before any line is split into cells.
    first_line = next(filter(str.strip, lines), "")
    limits.check_column_count(file_name, 1 + max(map(first_line.count, _SEPARATORS)))
    if first_line.startswith("sep="):  # a spreadsheet's hint, which the other lines make redundant
        lines[lines.index(first_line)] = "\n"
    data_lines = [line for line in lines if not line.startswith(_COMMENT_MARKERS)]
    data_lines = list(filter(str.strip, data_lines)) or lines
    if data_lines and all(map(_ATTRIBUTED_EDGE.fullmatch, data_lines)):
        return _read_attributed_edges(text, max_rows)
    separator = detect_separator(data_lines)
    # A list of ids has a required header, and its ids may contain spaces.
    if header != "required" and _is_whitespace_separated(data_lines, separator):
        separator = _WHITESPACE
    quoting: Any = csv.QUOTE_MINIMAL
    # Many programs write TSV without quoting, so that a quote is an ordinary character.
    if separator == "\t" and _find_unbalanced_quote(text, separator):
        quoting = csv.QUOTE_NONE
    first_rows = list(_split_lines(lines, separator, quoting))
    limits.check_column_count(file_name, max(map(len, first_rows), default=0))

    comments: dict[int, Row] = {}
    if first_line.startswith(_COMMENT_MARKERS) or separator == _WHITESPACE:
        text.seek(0)
        row_limit = max_rows and max_rows + 2 * SAMPLE_ROWS
        comments = _find_comments(
            islice(_split_lines(text, separator, quoting), row_limit),
            Counter(map(len, _split_lines(data_lines, separator, quoting))).most_common(1)[0][0],
            separator,
        )
    first_rows = [[] if index in comments else row for index, row in enumerate(first_rows)]
    if first_line.startswith("%%MatrixMarket"):  # The first row is the shape of the matrix.
        first_rows[next((index for index, row in enumerate(first_rows) if row), 0)] = []
    start = find_table_start(first_rows, file_name)
    skipped_indices = {*range(start), *comments}
    # Some programs end every row but the header with a separator.
    width = len(first_rows[start])
    has_trailing_separator = any(list(row[width:]) == [""] for row in first_rows[start:])
    text.seek(0)
    grid = pd.read_csv(
        text,
        sep=separator,
        quoting=quoting,
        header=None,
        names=range(width + 1) if has_trailing_separator else None,
        skiprows=skipped_indices if comments else start,
        nrows=max_rows and max_rows + SAMPLE_ROWS,
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    has_multiline_cell = not max_rows and any(
        cells.str.contains("\n", regex=False).any() for _, cells in grid.items()
    )
    delimiter = " " if separator == _WHITESPACE else separator
    if has_multiline_cell and (line_number := _find_unbalanced_quote(text, delimiter)):
        raise csv.Error(f"the quote on line {line_number} runs on into other rows")
    grid = grid.apply(lambda cells: cells.str.rstrip())
    grid.index += start + 1
    if comments:
        row_indices = pd.RangeIndex(len(grid) + len(skipped_indices)).difference(skipped_indices)
        grid.index = row_indices[: len(grid)] + 1
    if has_trailing_separator and len(long_rows := grid.index[grid.pop(width) != ""]):
        raise csv.Error(f"there are more than {width} cells in {format_rows(long_rows)}")
    if header is not False and (names := _get_comment_header(comments, first_rows, start)):
        grid = pd.concat([pd.DataFrame([names], [start], dtype="str"), grid])
        header = True
    table = extract_table(grid, first_rows[:start], header, file_name)
    table.attrs["separator"] = separator  # `parse_numbers` treats 1.000 as ambiguous after ";"
    return table


def _read_attributed_edges(text: TextIO, max_rows: int | None) -> pd.DataFrame:
    """Read lines such as `a b {'weight': 2}`, which end in a Python dictionary literal."""
    text.seek(0)
    records = {}
    for number, line in enumerate(islice(text, max_rows and max_rows + SAMPLE_ROWS), 1):
        if not line.strip() or line.startswith(_COMMENT_MARKERS):
            continue
        try:
            source, target, literal = line.split(maxsplit=2)
            endpoints = dict(zip(build_column_names(2), (source, target), strict=True))
            records[number] = endpoints | ast.literal_eval(literal)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError) as error:
            raise csv.Error(
                f"line {number} does not end in a dictionary of plain values"
            ) from error
    return build_table([("", list(records.values()))]).set_axis(list(records))


def _is_whitespace_separated(lines: list[str], separator: str) -> bool:
    """Whether whitespace splits every line, and more regularly than `separator` does."""
    widths = {len(row) for row in _split_lines(lines, _WHITESPACE)}
    if not widths or min(widths) < 2:
        return False
    is_split = [len(row) > 1 for row in _split_lines(lines, separator)]
    return not any(is_split) or (len(widths) == 1 and not all(is_split[:2] + is_split[-1:]))


def _split_lines(
    lines: Iterable[str], separator: str, quoting: Any = csv.QUOTE_MINIMAL
) -> Iterator[Row]:
    if separator == _WHITESPACE:
        lines, separator = (" ".join(line.split()) for line in lines), " "
    for row in csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True):
        yield [cell.strip() for cell in row]


def _find_comments(rows: Iterable[Row], column_count: int, separator: str) -> dict[int, Row]:
    """Return the comment lines by row index, as cells without the marker."""
    comments: dict[int, Row] = {}
    for index, row in enumerate(rows):
        if not row or not row[0].startswith(_COMMENT_MARKERS):
            continue
        first_cell = f"{row[0]} " if separator == _WHITESPACE and len(row[0]) == 1 else row[0]
        # A header may start with a name such as `% share`.
        may_be_name = separator != _WHITESPACE and column_count > 1 and first_cell.startswith("% ")
        if (_CERTAIN_COMMENT.match(first_cell) and not may_be_name) or len(row) != column_count:
            # After a percent sign, the words describe the file rather than its columns.
            cells = [row[0].lstrip("# "), *row[1:]] if row[0].startswith("#") else []
            comments[index] = list(filter(None, cells))
    return comments


def _get_comment_header(comments: dict[int, Row], rows: list[Row], start: int) -> Row | None:
    """Return the comment just above `rows[start]` if it names the columns, as `# from to` does."""
    names = comments.get(start - 1, [])
    if len(names) != len(rows[start]) or any(map(is_value, names)):
        return None
    return None if "header" in collect_votes(rows[start], rows[start + 1 :]) else names


def _read_first_lines(text: TextIO, file_name: str) -> list[str]:
    lines: list[str] = []
    while len(lines) < START_SEARCH_ROWS and sum(map(len, lines)) < _MAX_SAMPLE_LENGTH:
        if not (line := _read_checked_line(text, file_name)):
            break
        lines.append(line)
    return lines


def _find_unbalanced_quote(text: TextIO, separator: str) -> int | None:
    """Return the line number at which the first row with malformed quoting starts."""
    text.seek(0)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True, strict=True)
    line_number = 1
    try:
        for _ in reader:
            line_number = reader.line_num + 1
    except csv.Error:
        return line_number
    return None
