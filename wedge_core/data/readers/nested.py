"""Flatten nested objects into columns such as `user.id`, alike for every source."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wedge_core.data import limits
from wedge_core.data.readers.cells import to_typed_series


def flatten_column(name: str, values: Sequence[Any]) -> Iterator[tuple[str, pd.Series]]:
    """Yield the name and the typed cells of each scalar field of `values`. Lists become JSON.

    Args:
        name: The prefix of the fields' names; "" if `values` are whole records.
    """
    if not any(issubclass(value_type, Mapping) for value_type in set(map(type, values))):
        yield name, to_typed_series(values)
        return
    scalars = [None if isinstance(value, Mapping) else value for value in values]
    if any(value is not None for value in scalars):
        yield name, to_typed_series(scalars)
    records = [value if isinstance(value, Mapping) else {} for value in values]
    keys = dict.fromkeys(key for record in records for key in record)
    limits.check_column_count(f"The object {name!r}" if name else "A record", len(keys))
    for key in keys:
        field_name = f"{name}.{key}" if name else str(key)
        yield from flatten_column(field_name, [record.get(key) for record in records])


def build_table(columns: Sequence[tuple[str, Sequence[Any]]]) -> pd.DataFrame:
    """Return the flattened `columns`, which pair a name with Python values, indexed from 1."""
    fields = [field for name, values in columns for field in flatten_column(name, values)]
    return _concat_columns(fields, pd.RangeIndex(1, len(columns[0][1]) + 1))


def flatten_table(table: pd.DataFrame) -> pd.DataFrame:
    """Replace each column of Python objects or nested Arrow values with its flattened fields."""
    if not any(map(_holds_objects, table.dtypes)):
        return table
    fields: list[tuple[str, pd.Series]] = []
    for name, cells in table.items():
        if _holds_objects(cells.dtype):
            values = [
                None if is_null else value.item() if isinstance(value, np.number) else value
                for value, is_null in zip(cells.tolist(), cells.isna(), strict=True)
            ]
            fields += flatten_column(str(name), values)
        else:
            fields.append((str(name), cells))
    flattened = _concat_columns(fields, table.index)
    flattened.attrs = table.attrs
    return flattened


def flatten_json_text(table: pd.DataFrame) -> pd.DataFrame:
    """Flatten each text column whose filled cells are all JSON objects."""
    for index, dtype in enumerate(table.dtypes):
        if dtype != "str":
            continue
        cells = table.iloc[:, index]
        if not pc.any(pc.starts_with(pa.array(cells), '{"')).as_py():
            continue
        with suppress(ValueError, RecursionError):
            records = [json.loads(cell or "null") for cell in cells.fillna("").tolist()]
            if all(isinstance(record, dict | None) for record in records):
                table = table.copy(deep=False)
                table.isetitem(index, pd.Series(records, table.index, object))
    return flatten_table(table)


def _holds_objects(dtype: Any) -> bool:
    if isinstance(dtype, pd.ArrowDtype):
        return dtype.type not in (str, int, float, bool, pd.Timestamp)
    return pd.api.types.is_object_dtype(dtype)


def _concat_columns(fields: list[tuple[str, pd.Series]], index: pd.Index) -> pd.DataFrame:
    table = pd.DataFrame(dict(enumerate(cells.array for _, cells in fields)), index, copy=False)
    return table.set_axis([name for name, _ in fields], axis="columns")
