"""Apply the rules of `file_overlap` to events that do not fit in memory.

Rows can repeat each other only if they share a key: their ends with their time and amount, or with
an event id. So only the rows whose key is in several files are compared, one bucket at a time.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wedge_core.data import dataset as dataset_module
from wedge_core.data.array_files import map_array
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.dataset import ChunkLoader
from wedge_core.data.event_ids import IdColumn, classify_id_column, list_id_columns
from wedge_core.data.file_overlap import DROPPED, flag_reexported_rows, flag_repeated_rows
from wedge_core.data.frames import map_table, to_frame, write_frame
from wedge_core.data.id_index import to_arrow_strings
from wedge_core.executors import BlockExecutor

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MAX_REPEATED_VALUES = 100
_MAX_ROWS_PER_VALUE = 10
_SHARED_KEYS_FILE = "shared-keys"


@dataclass(frozen=True)
class FileChunk:
    """The parsed events of a part of one file.

    Attributes:
        time_range: The first and the last time; infinite if an event has none.
        path_prefix: The start of the paths of its scratch files.
    """

    load_events: ChunkLoader
    file_index: int
    event_count: int
    time_range: tuple[float, float]
    path_prefix: Path

    def get_path(self, name: str) -> Path:
        return Path(f"{self.path_prefix}{name}")

    def map_flags(self) -> np.ndarray:
        """Memory-map the `file_overlap` flag of each event, for reading and writing."""
        return np.load(self.get_path("flags.npy"), mmap_mode="r+")


def flag_overlap(chunks: list[FileChunk], schema: ColumnSchema, executor: BlockExecutor) -> bool:
    """Write the flags of all `chunks`, or return False if no event can be a repeat."""
    has_ids = "event id" in schema.use.values()
    keyed_chunks = chunks if has_ids else _select_simultaneous_chunks(chunks)
    executor.map(partial(_save_sorted_keys, schema), keyed_chunks)
    if not keyed_chunks or not _save_shared_keys(keyed_chunks):
        return False
    for chunk in chunks:
        np.save(chunk.get_path("flags.npy"), np.zeros(chunk.event_count, np.uint8))
    files = _flag_duplicate_files(chunks, executor)
    keyed_chunks = [chunk for chunk in keyed_chunks if chunk.file_index in files]
    executor.map(partial(_save_candidates, schema), keyed_chunks)
    _flag_candidates(keyed_chunks, schema)
    for file_chunks in files.values() if schema.time else ():
        flag_reexported_rows(partial(_load_times_and_flags, file_chunks))
    return True


def _select_simultaneous_chunks(chunks: list[FileChunk]) -> list[FileChunk]:
    """Return the chunks whose time range intersects that of a chunk of another file."""
    starts, ends = np.array([chunk.time_range for chunk in chunks]).reshape(-1, 2).T
    file_indices = np.array([chunk.file_index for chunk in chunks])
    return [
        chunk
        for chunk, start, end in zip(chunks, starts, ends, strict=True)
        if ((starts <= end) & (ends >= start) & (file_indices != chunk.file_index)).any()
    ]


def _save_sorted_keys(schema: ColumnSchema, chunk: FileChunk) -> None:
    keys = _compute_keys(chunk.load_events(), schema)
    np.save(chunk.get_path("keys.npy"), np.sort(keys, axis=None))


def _save_shared_keys(chunks: list[FileChunk]) -> bool:
    """Save the keys that are in several files, in sorted order; return whether there are any."""
    keys = [map_array(chunk.get_path("keys.npy")) for chunk in chunks]
    file_indices = [chunk.file_index for chunk in chunks]
    with chunks[0].path_prefix.with_name(_SHARED_KEYS_FILE).open("wb") as output:
        for slices in _slice_into_buckets(keys):
            parts = [part[rows] for part, rows in zip(keys, slices, strict=True)]
            values = np.concatenate(parts)
            if not np.diff(np.sort(values)).all():
                order = np.argsort(values, kind="stable")
                values, files = values[order], np.repeat(file_indices, list(map(len, parts)))[order]
                output.write(values[1:][(np.diff(values) == 0) & (np.diff(files) != 0)].data)
        return output.tell() > 0


def _flag_duplicate_files(
    chunks: list[FileChunk], executor: BlockExecutor
) -> dict[int, list[FileChunk]]:
    """Flag each file that has the same events as an earlier one; return the others' chunks."""
    files: dict[int, list[FileChunk]] = {}
    for chunk in chunks:
        files.setdefault(chunk.file_index, []).append(chunk)
    sizes = pd.Series({index: sum(chunk.event_count for chunk in files[index]) for index in files})
    known_hashes = set()
    for file_index in sizes.index[sizes.duplicated(keep=False)]:
        file_hash = sum(executor.map(_hash_events, files[file_index])) % 2**64
        if file_hash in known_hashes:
            for chunk in files.pop(file_index):
                chunk.map_flags()[:] = DROPPED
        known_hashes.add(file_hash)
    return files


def _hash_events(chunk: FileChunk) -> int:
    return int(pd.util.hash_pandas_object(chunk.load_events(), index=False).sum())


def _save_candidates(schema: ColumnSchema, chunk: FileChunk) -> None:
    """Save the events that have a shared key, and their indices, sorted by a hash of their ends."""
    shared_keys = np.memmap(chunk.path_prefix.with_name(_SHARED_KEYS_FILE), np.uint64, "r")
    events = chunk.load_events()
    keys = _compute_keys(events, schema)
    indices = np.searchsorted(shared_keys, keys).clip(max=len(shared_keys) - 1)
    rows = np.flatnonzero((shared_keys[indices] == keys).any(axis=0))
    hashes = _hash_columns(events[["source", "target"]].take(rows))
    order = np.argsort(hashes, kind="stable")
    np.save(chunk.get_path("candidate-hashes.npy"), hashes[order])
    np.save(chunk.get_path("candidate-rows.npy"), rows[order])
    write_frame(events.take(rows[order]), chunk.get_path("candidates"))


def _flag_candidates(chunks: list[FileChunk], schema: ColumnSchema) -> None:
    tables = [map_table(chunk.get_path("candidates")) for chunk in chunks]
    hashes = [map_array(chunk.get_path("candidate-hashes.npy")) for chunk in chunks]
    sampled_columns = [
        _classify_id_sample(chunks, name, schema)
        for name in list_id_columns(schema, to_frame(tables[0][:0]))
    ]
    for slices in _slice_into_buckets(hashes):
        parts = [table[rows] for table, rows in zip(tables, slices, strict=True)]
        sizes = list(map(len, parts))
        if not any(sizes):
            continue
        events = to_frame(pa.concat_tables(parts))
        file_indices = np.repeat([chunk.file_index for chunk in chunks], sizes)
        id_columns = [
            replace(
                classify_id_column(events, file_indices, column.name, schema, column.id_type),
                is_reused=column.is_reused,
            )
            for column in sampled_columns
        ]
        flags = np.split(flag_repeated_rows(events, file_indices, id_columns), np.cumsum(sizes))
        for chunk, rows, chunk_flags in zip(chunks, slices, flags, strict=False):
            chunk.map_flags()[map_array(chunk.get_path("candidate-rows.npy"))[rows]] = chunk_flags


def _classify_id_sample(chunks: list[FileChunk], name: str, schema: ColumnSchema) -> IdColumn:
    """Classify column `name` on all the rows of a sample of its values."""
    step = 1 + sum(chunk.event_count for chunk in chunks) // dataset_module.CHUNK_ROWS
    samples = []
    for chunk in chunks:
        events = chunk.load_events().filter(["source", "target", "time", "amount", name])
        is_sampled = _hash_columns(events[[name]]) % np.uint64(step) == 0
        # A row number is recognized by its first values.
        is_sampled |= events[name].str.fullmatch("0*[12]").to_numpy()
        is_filled = (events[name] != "").to_numpy()
        # One value that its file repeats changes the classification.
        repeated_values = events[name][is_filled & events[name].duplicated()]
        is_sampled |= events[name].isin(repeated_values.head(_MAX_REPEATED_VALUES)).to_numpy()
        sample = events[is_sampled & is_filled]
        samples.append(sample.groupby(name, sort=False).head(_MAX_ROWS_PER_VALUE))
    file_indices = np.repeat([chunk.file_index for chunk in chunks], list(map(len, samples)))
    return classify_id_column(pd.concat(samples, ignore_index=True), file_indices, name, schema)


def _load_times_and_flags(chunks: list[FileChunk]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for chunk in chunks:
        yield chunk.load_events()["time"].to_numpy(), chunk.map_flags()


def _slice_into_buckets(sorted_hashes: list[np.ndarray]) -> Iterator[list[slice]]:
    """Yield a slice of each array for each range of hashes with about `CHUNK_ROWS` in total."""
    count = 1 + sum(map(len, sorted_hashes)) // dataset_module.CHUNK_ROWS
    range_starts = np.arange(count, dtype=np.uint64) * np.uint64((2**64 - 1) // count)
    bounds = [[*np.searchsorted(hashes, range_starts), len(hashes)] for hashes in sorted_hashes]
    for index in range(count):
        yield [slice(*offsets[index : index + 2]) for offsets in bounds]


def _compute_keys(events: pd.DataFrame, schema: ColumnSchema) -> np.ndarray:
    """Return the hashed keys as an array of shape (1 + id columns, events)."""
    end_hashes = _hash_columns(events[["source", "target"]])
    keys = [_hash_columns(events.filter(["time", "amount"]), end_hashes)]
    for name in list_id_columns(schema, events):
        keys.append(
            np.where(events[name] == "", keys[0], _hash_columns(events[[name]], end_hashes))
        )
    return np.stack(keys)


def _hash_columns(table: pd.DataFrame, seeds: np.ndarray | None = None) -> np.ndarray:
    """Return a hash per row. Of text only the last 8 bytes count, because hashing all is slow."""
    hashes = np.zeros(len(table), np.uint64) if seeds is None else seeds.copy()
    for _, cells in table.items():
        if cells.dtype.kind in "iuf":
            hashes ^= cells.to_numpy(float).view(np.uint64)
        elif len(cells):
            text = to_arrow_strings(cells).cast(pa.binary())
            tails = pc.binary_slice(pc.binary_join_element_wise(bytes(8), text, b""), -8)
            words = tails.cast(pa.binary(8)).combine_chunks().buffers()[1]
            hashes ^= np.frombuffer(words, np.uint64, len(cells))
        hashes ^= hashes >> np.uint64(32)
        hashes *= _HASH_MULTIPLIER
    return hashes ^ hashes >> np.uint64(32)
