"""Read Excel and OpenDocument sheets with calamine. A formula is read as its saved value."""

import re
import zipfile
from collections.abc import Sequence
from typing import BinaryIO

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from wedge_core.data import limits
from wedge_core.data.readers.cells import format_cell, format_rounded_number, to_typed_series
from wedge_core.data.readers.grids import (
    SAMPLE_ROWS,
    START_SEARCH_ROWS,
    extract_table,
    find_table_start,
)
from wedge_core.data.readers.headers import HeaderOption
from wedge_core.data.tables import normalize_name
from wedge_core.errors import WedgeError, format_examples

# A spreadsheet keeps 15 digits of a number, and replaces further ones with zeros.
_MIN_ROUNDED_NUMBER = 1e15


def list_sheet_names(stream: BinaryIO, file_name: str) -> list[str]:
    """Return the visible, non-empty sheets, or the first visible one if all are empty."""
    workbook = _open_workbook(stream, file_name)
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible
    ]
    if len(names) == 1:
        return names
    return [
        name for name in names if workbook.get_sheet_by_name(name, load_merged_cells=False).height
    ] or names[:1]


def read_workbook(
    stream: BinaryIO, file_name: str, max_rows: int | None, sheet: str | None, header: HeaderOption
) -> pd.DataFrame:
    """Return the table on `sheet`, indexed by row number. None selects the only sheet."""
    try:
        names = list_sheet_names(stream, file_name)
        matches = [
            name for name in names if sheet is None or normalize_name(name) == normalize_name(sheet)
        ]
        if len(matches) != 1:
            raise WedgeError(
                f"{file_name} has the sheets {format_examples(names, 12)}. Name the one to read "
                "(--sheet, or --node-sheet for the account table)."
            )
        grid = (
            _open_workbook(stream, file_name)
            .get_sheet_by_name(matches[0], load_merged_cells=False)
            .to_python(skip_empty_area=False, nrows=max_rows and max_rows + SAMPLE_ROWS)
        )
    except (CalamineError, zipfile.BadZipFile) as error:
        raise WedgeError(
            f"{file_name} is not a workbook that can be read ({error}). Save it as .xlsx without a "
            "password."
        ) from error
    rows = [list(map(_normalize_cell, row)) for row in grid]
    margin = min(map(_count_leading_blanks, rows[:START_SEARCH_ROWS]), default=0)
    rows = [row[margin:] for row in rows]
    first_rows = [list(map(format_cell, row)) for row in rows[:START_SEARCH_ROWS]]
    start = find_table_start(first_rows, file_name)
    limits.check_column_count(file_name, len(rows[start]))
    cells = pd.DataFrame(rows[start:], range(start + 1, len(rows) + 1), dtype=object)
    table = extract_table(cells, first_rows[:start], header, file_name)
    for index, values in enumerate(table.to_numpy().T.tolist()):
        column = to_typed_series([None if value == "" else value for value in values])
        table.isetitem(index, column.array)
    return table


def _normalize_cell(cell: object) -> object:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, int | float) and abs(cell) >= _MIN_ROUNDED_NUMBER:
        return format_rounded_number(float(cell))
    return cell


def _count_leading_blanks(row: Sequence[object]) -> int:
    return next((index for index, cell in enumerate(row) if cell != ""), len(row))


def _open_workbook(stream: BinaryIO, file_name: str) -> CalamineWorkbook:
    if zipfile.is_zipfile(stream):
        with zipfile.ZipFile(stream) as archive:
            members = archive.infolist()
            limits.check_uncompressed_size(
                file_name,
                sum(member.compress_size for member in members),
                sum(member.file_size for member in members),
            )
            for member in members:
                if member.filename.startswith("xl/worksheets/"):
                    with archive.open(member) as content:
                        _check_sheet_dimension(content.read(4096), file_name)
    stream.seek(0)
    return CalamineWorkbook.from_filelike(stream)


def _check_sheet_dimension(sheet_xml_prefix: bytes, file_name: str) -> None:
    """calamine allocates a dense grid, so one distant cell could exhaust the memory."""
    if match := re.search(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"', sheet_xml_prefix):
        letters, row_count = match.groups()
        column_count = sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1]))
        if column_count * int(row_count) > limits.MAX_SHEET_CELLS:
            raise WedgeError(
                f"A sheet of {file_name} reaches to cell {(letters + row_count).decode()}, and the "
                f"limit is {limits.MAX_SHEET_CELLS:,} cells. Delete stray cells, or save it as CSV."
            )
