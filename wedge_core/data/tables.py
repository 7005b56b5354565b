"""Column names and row labels of unparsed tables, independent of the file format.

A table's index holds its row labels: the row numbers in its file or, for a table that was read
from several files, pairs of a file name and a row number. Its `attrs` may hold
`partition_columns`, the columns that come from directory names, and the `notes` of its reader.
"""

import re
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wedge_core.data import limits
from wedge_core.errors import WedgeError, format_examples

MAX_LISTED_ROWS = 5


def find_column(table: pd.DataFrame, name: str) -> str | None:
    """Return the column called `name`, ignoring letter case, spaces and punctuation."""
    if name in table.columns:
        return name
    normalized_name = normalize_name(name)
    return next((column for column in table if normalize_name(column) == normalized_name), None)


def require_column(table: pd.DataFrame, name: str, table_name: str) -> str:
    """Like `find_column`, but raise `WedgeError` if the column is missing."""
    column = find_column(table, name)
    if column is None:
        raise WedgeError(
            f"{table_name} has no column {name!r}. Its columns are "
            f"{format_examples(table.columns, 12)}."
        )
    return column


def normalize_name(name: str) -> str:
    """Return the case-folded letters and digits of `name`, or `name` if it has none."""
    return "".join(filter(str.isalnum, name.casefold())) or name


def format_rows(row_labels: Sequence[object] | pd.Index, total_count: int | None = None) -> str:
    """Return text such as `rows 3, 9 and 40 more`.

    Args:
        total_count: The number of rows, if `row_labels` holds only the first ones.
    """
    listed_rows = [
        f"{label[1]} of {label[0]}" if isinstance(label, tuple) else str(label)
        for label in row_labels[:MAX_LISTED_ROWS]
    ]
    text = f"{'rows' if len(listed_rows) > 1 else 'row'} {', '.join(listed_rows)}"
    remaining_count = (total_count or len(row_labels)) - len(listed_rows)
    return f"{text} and {remaining_count:,} more" if remaining_count else text


def normalize_table(table: pd.DataFrame, table_name: str) -> pd.DataFrame:
    """Strip the column names, number repeated ones, drop unnamed columns and enforce limits."""
    limits.check_column_count(table_name, table.shape[1])
    names = number_repeated_names([str(column).strip() for column in table.columns])
    # A column without a name is a spreadsheet's margin or a saved row index.
    table = table.set_axis(names, axis="columns").loc[:, [bool(name) for name in names]]
    for name, cells in table.select_dtypes("str").items():
        check_length(cells, limits.MAX_CELL_LENGTH, f"Column {name!r} of {table_name}")
    return table


def number_repeated_names(names: Sequence[str]) -> list[str]:
    """Make `names` unique: a second `Account` becomes `Account (2)`. Empty names stay empty."""
    used_names = set(names)
    last_numbers: dict[str, int] = {}
    unique_names = []
    for name in names:
        unique_name = name
        while name and name in last_numbers and unique_name in used_names:
            last_numbers[name] += 1
            unique_name = f"{name} ({last_numbers[name]})"
        last_numbers.setdefault(name, 1)
        used_names.add(unique_name)
        unique_names.append(unique_name)
    return unique_names


def check_unrepeated(table: pd.DataFrame, name: str, table_name: str) -> None:
    """Raise `WedgeError` if the header repeats `name` above different cells."""
    header_name = re.sub(r" \(\d+\)$", "", name)
    pattern = re.compile(rf"{re.escape(header_name)}( \(\d+\))?", re.IGNORECASE)
    for other_name in filter(pattern.fullmatch, table.columns.drop(name)):
        if not to_text(table[other_name]).equals(to_text(table[name])):
            raise WedgeError(
                f"{table_name} has more than one column named {header_name!r}, with different "
                "cells. Rename or remove all but one."
            )


def add_reader_note(table: pd.DataFrame, note: str) -> None:
    """Attach to `table` a sentence for the import report."""
    table.attrs["notes"] = (*get_reader_notes(table), note)


def get_reader_notes(table: pd.DataFrame) -> tuple[str, ...]:
    return table.attrs.get("notes", ())


def check_length(cells: pd.Series, max_length: int, column_description: str) -> None:
    """Raise `WedgeError` if a cell has more than `max_length` characters."""
    if cells.empty or (pc.max(pc.binary_length(pa.array(cells))).as_py() or 0) <= max_length:
        return  # Bytes are faster to count, and no fewer than characters.
    if len(long_rows := cells.index[cells.str.len() > max_length]):
        raise WedgeError(
            f"{column_description} has more than {max_length:,} characters in "
            f"{format_rows(long_rows)}. Shorten such cells, or look there for a quote that is not "
            "closed."
        )


def concat_tables(tables_by_file: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the files of one table, whose columns may be reordered or partly missing."""
    widest_file = max(tables_by_file, key=lambda name: len(tables_by_file[name].columns))
    columns = tables_by_file[widest_file].columns
    aligned_tables = {}
    dtypes: dict[str, set[str]] = {}
    for file_name, table in tables_by_file.items():
        aligned = aligned_tables[file_name] = align_column_names(table, columns)
        if len(table.columns) and 2 * aligned.columns.isin(columns).sum() <= len(columns):
            raise WedgeError(
                f"{file_name} has the columns {format_examples(table.columns, 8)}, but "
                f"{widest_file} has {format_examples(columns, 8)}. Give only files of one table."
            )
        for name, cells in aligned.items():
            dtypes.setdefault(name, set()).add(str(cells.dtype) if cells.notna().any() else "")
    # Where the files disagree on a dtype, text is lossless: floats would round long ids.
    mixed_columns = [name for name in dtypes if len(dtypes[name]) > 1]
    combined = pd.concat(
        {
            file_name: table.assign(
                **{name: to_text(table[name]) for name in mixed_columns if name in table}
            )
            for file_name, table in aligned_tables.items()
        }
    )
    combined.attrs = {}
    for file_name, table in tables_by_file.items():
        for note in get_reader_notes(table):
            add_reader_note(combined, f"{file_name}: {note}")
    all_attrs = [table.attrs for table in tables_by_file.values()]
    if len({attrs.get("separator") for attrs in all_attrs}) == 1 and "separator" in all_attrs[0]:
        combined.attrs["separator"] = all_attrs[0]["separator"]
    if partitions := [name for attrs in all_attrs for name in attrs.get("partition_columns", ())]:
        combined.attrs["partition_columns"] = list(dict.fromkeys(partitions))
    return combined


def align_column_names(table: pd.DataFrame, names: Sequence[str] | pd.Index) -> pd.DataFrame:
    """Rename each column of `table` that equals one of `names` after `normalize_name`."""
    missing_names = {normalize_name(name): name for name in names if name not in table.columns}
    exact_names = set(names)
    return table.rename(
        columns=lambda name: (
            name if name in exact_names else missing_names.pop(normalize_name(name), name)
        )
    )


def to_text(cells: pd.Series) -> pd.Series:
    """Convert to strings. Integral floats lose their decimal point, and nulls become ""."""
    if cells.dtype.kind in "iu" and not isinstance(cells.dtype, pd.SparseDtype):
        # Arrow converts integers several times as fast as pandas.
        text = pa.array(cells).cast(pa.large_string()).fill_null("")
        return pd.Series(pd.array(text, "str"), cells.index, name=cells.name)
    if pd.api.types.is_float_dtype(cells):
        is_integral = (cells % 1 == 0).fillna(False) & (cells.abs() < 2**53).fillna(False)
        integers = cells.where(is_integral).astype("Int64")
        cells = (
            to_text(integers)
            if is_integral.all()
            else cells.astype("str").mask(is_integral, to_text(integers))
        )
    return cells.astype("str").fillna("")
