"""Read a Parquet file, or some of its row groups."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wedge_core.data import limits
from wedge_core.data.readers.cells import CONTROL_CHARACTERS, MAX_EXACT_INTEGER
from wedge_core.data.readers.nested import flatten_table
from wedge_core.errors import WedgeError
from wedge_core.executors import check_resources

# For estimates of memory and disk use.
BYTES_PER_CELL = 16
# Without these, one null would convert a column to objects, or to floats that round long ids.
_NULLABLE_DTYPES = {
    pa.int64(): pd.Int64Dtype(),
    pa.uint64(): pd.UInt64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
}


@contextmanager
def open_parquet(source: BinaryIO | Path, file_name: str) -> Iterator[pq.ParquetFile]:
    """Open `source`, and convert Arrow and I/O errors in the block to `WedgeError`."""
    try:
        # In nanoseconds, INT96 times after 2262 would overflow.
        file = pq.ParquetFile(source, coerce_int96_timestamp_unit="us")
        limits.check_column_count(file_name, len(file.schema_arrow))
        yield file
    except (pa.ArrowException, OSError) as error:
        raise WedgeError(f"{file_name} is not a valid Parquet file. Export it again.") from error


def read_parquet(
    source: BinaryIO | Path,
    file_name: str,
    max_rows: int | None,
    row_groups: Sequence[int] | None = None,
) -> pd.DataFrame:
    """Return the first `max_rows` rows, or consecutive `row_groups`, indexed by row number."""
    with open_parquet(source, file_name) as file:
        metadata = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        row_groups = range(len(metadata)) if row_groups is None else row_groups
        if max_rows and file.metadata.num_rows:
            arrow_table = pa.Table.from_batches([next(file.iter_batches(max_rows))])
        else:
            size = sum(
                group.total_byte_size + BYTES_PER_CELL * group.num_rows * group.num_columns
                for group in (metadata[index] for index in row_groups)
            )
            check_resources(f"Reading {file_name}", size)
            arrow_table = file.read_row_groups(row_groups)
    table = _convert_table(arrow_table)
    table = table.drop(columns="__index_level_0__", errors="ignore")
    first_row = 1 + sum(group.num_rows for group in metadata[: row_groups[0] if row_groups else 0])
    return table.set_axis(range(first_row, first_row + len(table)))


def _convert_table(arrow_table: pa.Table) -> pd.DataFrame:
    """Convert to flat columns. Common types skip `flatten_table`, which is slow for large files."""
    while any(pa.types.is_struct(field.type) for field in arrow_table.schema):
        arrow_table = arrow_table.flatten()
    columns = list(map(_convert_column, arrow_table.columns))
    table = pa.table(columns, list(map(str, range(len(columns))))).to_pandas(
        types_mapper=_NULLABLE_DTYPES.get, maps_as_pydicts="lossy", date_as_object=False
    )
    for index, field in enumerate(arrow_table.schema):
        if isinstance(field.type, pa.JsonType):
            table.isetitem(index, table.iloc[:, index].map(json.loads, na_action="ignore"))
    return flatten_table(table.set_axis(arrow_table.column_names, axis="columns"))


def _convert_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if isinstance(column.type, pa.JsonType):
        return column.cast(pa.string())
    if pa.types.is_decimal(column.type):
        return _convert_decimals(column)
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
            text = column.cast(pa.large_string())
            if not pc.any(pc.match_substring_regex(text, CONTROL_CHARACTERS)).as_py():
                return text
        if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
            quote = '"' if column.type.value_type in (pa.string(), pa.large_string()) else ""
            elements = pc.binary_join(column.cast(pa.list_(pa.string())), f"{quote}, {quote}")
            text = pc.binary_join_element_wise(f"[{quote}", elements, f"{quote}]", "")
            return pc.if_else(pc.equal(elements, ""), "[]", text)
    return column


def _convert_decimals(column: pa.ChunkedArray) -> pa.ChunkedArray:
    with suppress(pa.ArrowInvalid):
        return column.cast(pa.int64())  # fails on a fraction or an overflow
    extremes = pc.min_max(column).as_py().values()
    if max(map(abs, extremes)) >= MAX_EXACT_INTEGER:
        return column
    # Unlike the direct cast, parsing gives the nearest float.
    return column.cast(pa.string()).cast(pa.float64())
