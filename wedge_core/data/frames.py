"""Sort DataFrames canonically, and store them in Arrow files that are read without copying."""

from collections.abc import Buffer, Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wedge_core.data.id_index import to_arrow_strings


def compute_canonical_order(table: pd.DataFrame, leading_columns: Sequence[str]) -> np.ndarray:
    """Return the row order by `leading_columns` and then by all others.

    The sorted table is therefore independent of the input order. The first two of
    `leading_columns` that `table` has must be numeric.
    """
    keys = [name for name in leading_columns if name in table]
    primary, secondary = (
        np.nan_to_num(table[name].to_numpy(float), nan=np.inf) for name in keys[:2]
    )
    if table[keys[0]].dtype.kind == "i" and len(finite := secondary[np.isfinite(secondary)]):
        # One sort of a composite key; the lexsort below breaks the ties that rounding leaves.
        primary = primary + np.minimum((secondary - finite.min()) / (np.ptp(finite) + 1) / 2, 0.75)
    order = np.argsort(primary)
    equals_next = primary[order[1:]] == primary[order[:-1]]
    tied = np.flatnonzero(np.r_[equals_next, False] | np.r_[False, equals_next])[: len(order)]
    if not len(tied):
        return order
    tied_rows = table.take(order[tied])
    columns = (tied_rows[name] for name in [*keys, *sorted(set(table.columns) - set(keys))])
    sort_keys = [
        cells.to_numpy() if cells.dtype.kind in "iuf" else cells.factorize(sort=True)[0]
        for cells in columns
    ]
    order[tied] = order[tied][np.lexsort(sort_keys[::-1])]
    return order


def hash_cells(update_digest: Callable[[Buffer], None], cells: pd.Series) -> None:
    """Pass the content of a numeric or string column to `update_digest`."""
    if cells.dtype.kind not in "iuf":
        # `take` copies a slice, so that the buffer holds only these cells.
        text = to_arrow_strings(cells).combine_chunks().take(np.arange(len(cells)))
        update_digest(text.buffers()[2] or b"")
        cells = cells.str.len()
    update_digest(np.ascontiguousarray(cells.to_numpy()).data)


def to_arrow(table: pd.DataFrame) -> pa.Table:
    """Keep NaN as a value rather than a null, so that `to_frame` needs no copy."""
    return pa.table(
        {
            name: cells.to_numpy() if cells.dtype.kind in "iuf" else pa.array(cells)
            for name, cells in table.items()
        }
    )


def to_frame(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas(split_blocks=True, use_threads=False)


def write_frame(table: pd.DataFrame, file: Path) -> None:
    """Write `table` as an Arrow IPC file with a single record batch."""
    arrow_table = to_arrow(table).combine_chunks()
    with pa.ipc.new_file(str(file), arrow_table.schema) as writer:
        writer.write_table(arrow_table)


def map_table(file: Path) -> pa.Table:
    """Memory-map `file`. Its pages are read on access, and shared between processes."""
    return pa.ipc.open_file(pa.memory_map(str(file))).read_all()
