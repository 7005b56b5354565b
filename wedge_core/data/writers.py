"""Export tables so that users' text is never evaluated as a spreadsheet formula."""

import io
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from wedge_core.errors import WedgeError
from wedge_core.filesystem import write_file_atomically

EXPORT_FORMATS = ("csv", "xlsx", "parquet")
_MAX_EXCEL_ROWS = 1_048_575
_FORMULA_PREFIX_PATTERN = r"[=+\-@\t\r]"


def serialize_table(table: pd.DataFrame, export_format: str) -> bytes:
    """Serialize as "parquet" or "xlsx", which keep text exactly, or else as CSV.

    CSV escapes text that a spreadsheet would evaluate with a leading apostrophe.
    """
    if export_format == "xlsx":
        return serialize_workbook({"Sheet1": table})
    buffer = io.BytesIO()
    if export_format == "parquet":
        table.to_parquet(buffer, index=False)
    else:
        text_columns = table.select_dtypes(["str", "object"])
        escaped = table.assign(**{name: _escape_formulas(table[name]) for name in text_columns})
        arrow_table = pa.Table.from_pandas(escaped, preserve_index=False)
        pyarrow.csv.write_csv(arrow_table, buffer, pyarrow.csv.WriteOptions(quoting_header="none"))
    return buffer.getvalue()


def serialize_workbook(sheets: dict[str, pd.DataFrame]) -> bytes:
    """Serialize as an Excel workbook in which every string is a plain text cell."""
    if (row_count := max(map(len, sheets.values()))) > _MAX_EXCEL_ROWS:
        raise WedgeError(
            f"Excel holds {_MAX_EXCEL_ROWS:,} rows, not {row_count:,}. Choose CSV or Parquet."
        )
    buffer = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with pd.ExcelWriter(buffer, "xlsxwriter", engine_kwargs={"options": options}) as writer:
        for name, table in sheets.items():
            # xlsxwriter treats "{=...}" as an array formula regardless of its options.
            sheet = writer.book.add_worksheet(name)
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
            table.to_excel(writer, sheet_name=name, index=False)
    return buffer.getvalue()


def serialize_for_path(table: pd.DataFrame, path: Path) -> bytes:
    """Serialize in the format that the suffix of `path` names, or as CSV if it names none."""
    return serialize_table(table, path.suffix.lower()[1:])


def write_table(table: pd.DataFrame, path: Path) -> None:
    write_file(serialize_for_path(table, path), path)


def write_file(content: bytes, path: Path) -> None:
    """Write an export atomically. An existing file keeps its mode; a new one follows the umask."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a terminal
            path.write_bytes(content)
            return
        with write_file_atomically(path.resolve(), is_private=False) as temporary_file:
            temporary_file.write_bytes(content)
    except OSError as error:
        raise WedgeError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error


def unescape_formulas(ids: pd.Index) -> pd.Index:
    """Remove the apostrophe that a CSV export puts before an id such as `=1+1`."""
    return ids.str.replace(f"^'({_FORMULA_PREFIX_PATTERN})", r"\1", regex=True)


def _escape_formulas(cells: pd.Series) -> pd.Series:
    cells = cells.astype("str")
    is_number = cells.str.fullmatch(r"[-+]?\d+(\.\d+)?")
    return cells.mask(cells.str.match(_FORMULA_PREFIX_PATTERN) & ~is_number, "'" + cells)
