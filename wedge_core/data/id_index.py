"""Map string ids to integer indices. Ids stay in Arrow, so millions never become Python objects."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

type Ids = pd.Series | pd.Index | pa.Array | pa.ChunkedArray

# One bisection costs about as much as hashing this many ids.
_BISECTION_COST = 500


def to_arrow_strings(ids: Ids) -> pa.ChunkedArray:
    array = ids if isinstance(ids, pa.Array | pa.ChunkedArray) else pa.array(ids.astype("str"))
    return pa.chunked_array(getattr(array, "chunks", [array]), array.type).cast(pa.large_string())


def to_index(ids: Ids) -> pd.Index:
    return pd.Index(pd.array(to_arrow_strings(ids), dtype="str"))


def factorize_ids(*columns: Ids) -> tuple[pa.Array, list[np.ndarray]]:
    """Return the unique ids in order of first appearance, and each column as indices into them."""
    chunks = [chunk for column in columns for chunk in to_arrow_strings(column).chunks]
    encoded = pa.chunked_array(chunks, pa.large_string()).dictionary_encode().combine_chunks()
    offsets = np.cumsum([len(column) for column in columns])
    return encoded.dictionary, np.split(encoded.indices.to_numpy(), offsets[:-1])


def sort_ids(unique_ids: pa.Array) -> tuple[pd.Index, np.ndarray]:
    """Return the sorted ids, and the sorted index of each of `unique_ids`."""
    order = pc.sort_indices(unique_ids).to_numpy()
    sorted_indices = np.empty(len(order), np.int32)
    sorted_indices[order] = np.arange(len(order))
    return to_index(unique_ids.take(order)), sorted_indices


def factorize_sorted(*columns: Ids) -> tuple[pd.Index, list[np.ndarray]]:
    """Return the sorted unique ids, and each column as indices into them."""
    unique_ids, column_codes = factorize_ids(*columns)
    sorted_ids, sorted_indices = sort_ids(unique_ids)
    return sorted_ids, [sorted_indices[codes] for codes in column_codes]


def find_indices(
    sorted_ids: pd.Index, query_ids: Sequence[str] | pd.Index | pd.Series
) -> np.ndarray:
    """Return the index of each of `query_ids` in `sorted_ids`, or -1 if it is absent."""
    ids = to_arrow_strings(sorted_ids)
    if len(query_ids) > 4 and len(query_ids) * _BISECTION_COST > len(ids):
        queries = to_arrow_strings(pd.Index(query_ids, dtype="str"))
        return pc.index_in(queries, ids.combine_chunks()).fill_null(-1).to_numpy().astype(int)
    # `np.searchsorted` would first convert every id to a Python string.
    indices = np.full(len(query_ids), -1)
    for query_index, query_id in enumerate(query_ids):
        index = bisect_left(ids, query_id, key=lambda scalar: scalar.as_py())
        if index < len(ids) and ids[index].as_py() == query_id:
            indices[query_index] = index
    return indices


def find_substring_matches(ids: pd.Index, text: str) -> np.ndarray:
    """Return the indices of the `ids` that contain `text`, ignoring letter case."""
    strings = to_arrow_strings(ids)
    if text.lower() == text.upper() or not text.isascii():
        return np.flatnonzero(pc.match_substring(strings, text, ignore_case=not text.isascii()))
    return np.flatnonzero(pc.match_substring(pc.ascii_lower(strings), text.lower()))
