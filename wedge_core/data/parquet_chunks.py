"""Load Parquet that is too large for one process. Each worker parses a few row groups."""

import filecmp
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wedge_core.data import dataset as dataset_module
from wedge_core.data.account_index import AccountIndex, remap_endpoints
from wedge_core.data.array_files import map_array
from wedge_core.data.chunk_overlap import FileChunk, flag_overlap
from wedge_core.data.column_schema import CORE_COLUMNS, ColumnSchema
from wedge_core.data.currency_codes import normalize_currency
from wedge_core.data.dataset import ChunkLoader, Dataset, InMemoryEventStore
from wedge_core.data.event_parsing import parse_events
from wedge_core.data.file_overlap import DROPPED, report_flags
from wedge_core.data.frames import map_table, to_frame, write_frame
from wedge_core.data.id_index import factorize_ids, to_index
from wedge_core.data.import_report import NoteCollector
from wedge_core.data.parse_hints import CURRENCY_HINT
from wedge_core.data.readers.graph_tables import SourceTables
from wedge_core.data.readers.nested import flatten_json_text
from wedge_core.data.readers.parquet import BYTES_PER_CELL, open_parquet, read_parquet
from wedge_core.data.schema_inference import infer_schema
from wedge_core.data.sources import add_partition_columns, assign_file_names, list_files
from wedge_core.data.tables import align_column_names, normalize_table
from wedge_core.errors import WedgeError, format_examples
from wedge_core.executors import BlockExecutor, ProgressCallback, ScratchDirectory, check_resources


@dataclass(frozen=True)
class ParquetChunk:
    """Consecutive row groups of one file, with about `CHUNK_ROWS` rows in total."""

    file: Path
    file_name: str
    row_groups: tuple[int, ...]
    row_count: int

    def read_table(self) -> pd.DataFrame:
        table = read_parquet(self.file, self.file_name, None, self.row_groups)
        return add_partition_columns(
            normalize_table(flatten_json_text(table), self.file_name), self.file
        )


def list_parquet_chunks(source: object) -> list[ParquetChunk]:
    """Return the non-empty chunks of `source`, or [] unless it is only Parquet files on disk."""
    files = list_files(source)
    if not all(
        isinstance(file, Path) and file.suffix == ".parquet" and file.is_file() for file in files
    ):
        return []
    chunks = []
    for file_name, path in assign_file_names(files).items():
        assert isinstance(path, Path)
        with open_parquet(path, file_name) as file:
            sizes = [
                file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)
            ]
        chunk_indices = (np.cumsum(sizes) - sizes) // dataset_module.CHUNK_ROWS
        for chunk_index in np.unique(chunk_indices):
            row_groups = tuple(np.flatnonzero(chunk_indices == chunk_index).tolist())
            if row_count := sum(sizes[group] for group in row_groups):
                chunks.append(ParquetChunk(path.absolute(), file_name, row_groups, row_count))
    return chunks


@dataclass(frozen=True)
class _ParsedChunk:
    """The `ChunkLoader` of one parsed chunk in the scratch `directory`.

    The stored endpoints index the chunk's own ids. For each of "accounts" and "items",
    `{index}-{id_type}.npy` maps those indices to the order of first appearance in all chunks, and
    `{id_type}.npy` maps that to the sorted order.

    Attributes:
        columns: The columns of all chunks together. Only some chunks may have a currency's column.
    """

    directory: Path
    index: int
    bipartite: bool
    columns: tuple[str, ...] = ()

    def get_path(self, name: str) -> Path:
        return self.directory / f"{self.index}-{name}"

    def __call__(self) -> pd.DataFrame:
        account_indices, item_indices = (
            map_array(self.directory / name)[map_array(self.get_path(name))]
            for name in ("accounts.npy", "items.npy")
        )
        events = to_frame(map_table(self.get_path("events")))
        if tuple(events) != self.columns:
            events = events.reindex(columns=self.columns)
        target_indices = item_indices if self.bipartite else account_indices
        return remap_endpoints(events, account_indices, target_indices)


@dataclass(frozen=True, eq=False)
class _ChunkSummary:
    """What a worker returns about the chunk that it has parsed."""

    event_count: int
    columns: list[str]
    time_range: tuple[float, float]
    parse_hints: dict[str, str]
    notes: NoteCollector


@dataclass(frozen=True, eq=False)
class ChunkedEventStore:
    """Events in scratch files. Holding `scratch` keeps them from being deleted."""

    parsed_chunks: list[_ParsedChunk]
    event_count: int
    column_count: int
    scratch: ScratchDirectory

    def __len__(self) -> int:
        return self.event_count

    def read_all(self) -> pd.DataFrame:
        cell_count = self.event_count * self.column_count
        check_resources("Holding all events at once", 2 * BYTES_PER_CELL * cell_count)
        events = pd.concat([load_chunk() for load_chunk in self.parsed_chunks])
        return InMemoryEventStore.from_unsorted(events).table

    def list_chunks(self) -> Sequence[ChunkLoader]:
        return self.parsed_chunks


def load_parquet_chunks(
    chunks: list[ParquetChunk],
    nodes: pd.DataFrame | None,
    overrides: ColumnSchema,
    executor: BlockExecutor,
    progress: ProgressCallback,
) -> Dataset:
    """Parse `chunks` on `executor`. The schema is inferred from the first chunk."""
    scratch = ScratchDirectory(executor)
    notes = NoteCollector()
    first_table = chunks[0].read_table()
    columns = list(first_table.columns)
    rows_read = sum(chunk.row_count for chunk in chunks)
    chunks = _drop_identical_files(chunks, notes)
    executor.check_shared_directory(chunks[0].file.parent)
    check_resources(
        "Reading the events", 0, BYTES_PER_CELL * rows_read * len(columns), scratch.path
    )
    schema = infer_schema(first_table, nodes, overrides, notes, is_complete=len(chunks) == 1)
    options = schema.get_parse_options()
    if schema.main_currency:  # A chunk need not have an amount in it.
        options.hints.setdefault(CURRENCY_HINT, normalize_currency(schema.main_currency))
    endpoint_columns = [*schema.get_columns("source"), *schema.get_columns("target")]
    if any(dtype.kind not in "iufbM" for dtype in first_table.dtypes.drop(endpoint_columns)):
        # Fills `options.hints`, so that every chunk parses text in the same way.
        parse_events(first_table, schema, options, NoteCollector())
    del first_table

    outputs = [_ParsedChunk(scratch.path, index, schema.bipartite) for index in range(len(chunks))]
    summaries = _parse_chunks(
        list(zip(chunks, outputs, strict=True)), schema, columns, options.hints, executor, progress
    )
    has_several_files = len({chunk.file for chunk in chunks}) > 1
    for chunk, summary in zip(chunks, summaries, strict=True):
        notes.extend(summary.notes, chunk.file_name if has_several_files else None)
    stored_columns = _merge_columns(summaries)
    parsed_chunks = [replace(output, columns=stored_columns) for output in outputs]

    progress("Numbering the accounts", 0.8)
    account_index = AccountIndex.from_ids(
        _merge_chunk_ids(parsed_chunks, "accounts"),
        _merge_chunk_ids(parsed_chunks, "items"),
        SourceTables(pd.DataFrame(), nodes),
        schema,
        options,
        notes,
    )
    np.save(scratch.path / "accounts.npy", account_index.account_indices)
    np.save(scratch.path / "items.npy", account_index.item_indices)
    event_counts = [summary.event_count for summary in summaries]
    if has_several_files:
        event_counts = _drop_overlap(chunks, parsed_chunks, summaries, schema, executor, notes)
    parsed_chunks = list(compress(parsed_chunks, event_counts))
    event_store = ChunkedEventStore(parsed_chunks, sum(event_counts), len(columns), scratch)
    pa.default_memory_pool().release_unused()
    return account_index.to_dataset(schema, options, event_store, rows_read, notes)


def _drop_identical_files(chunks: list[ParquetChunk], notes: NoteCollector) -> list[ParquetChunk]:
    distinct_files: list[Path] = []
    for file, file_name in {chunk.file: chunk.file_name for chunk in chunks}.items():
        if any(filecmp.cmp(file, other, shallow=False) for other in distinct_files):
            notes.add(f"Dropped, because another file is just the same: all of {file_name}.")
        else:
            distinct_files.append(file)
    return [chunk for chunk in chunks if chunk.file in distinct_files]


def _parse_chunks(
    tasks: list[tuple[ParquetChunk, _ParsedChunk]],
    schema: ColumnSchema,
    columns: list[str],
    hints: dict[str, str],
    executor: BlockExecutor,
    progress: ProgressCallback,
) -> list[_ChunkSummary]:
    """Run `_parse_chunk` on `tasks`, and add the hints that they establish to `hints`."""
    summaries = executor.map(
        partial(_parse_chunk, replace(schema, parse_hints=hints), columns),
        tasks,
        lambda fraction: progress("Reading the events", 0.8 * fraction),
    )
    new_keys = {key for summary in summaries for key in summary.parse_hints} - hints.keys()
    for summary in summaries:
        hints |= summary.parse_hints | hints
    # A chunk that has established another currency or unit than an earlier one is held to that.
    indices = [
        index
        for index, summary in enumerate(summaries)
        if any(summary.parse_hints.get(key, hints[key]) != hints[key] for key in new_keys)
    ]
    parse_again = partial(_parse_chunk, replace(schema, parse_hints=hints), columns)
    repeated = executor.map(parse_again, [tasks[index] for index in indices])
    for index, summary in zip(indices, repeated, strict=True):
        summaries[index] = summary
    return summaries


def _parse_chunk(
    schema: ColumnSchema, columns: list[str], task: tuple[ParquetChunk, _ParsedChunk]
) -> _ChunkSummary:
    """Write one chunk's events, row numbers and ids to scratch files."""
    chunk, output = task
    table = align_column_names(chunk.read_table(), columns)
    if 2 * table.columns.isin(columns).sum() <= len(columns):
        raise WedgeError(
            f"{chunk.file_name} has the columns {format_examples(table.columns, 8)}, but the first "
            f"file has {format_examples(columns, 8)}. Give only files of one table."
        )
    notes = NoteCollector()
    for name in table.columns.difference(columns):
        notes.add(f"Not used, because the first rows have no such column: {name!r}.")
    options = schema.get_parse_options()
    parsed = parse_events(table.reindex(columns=columns), schema, options, notes)
    write_frame(parsed.events, output.get_path("events"))
    np.save(output.get_path("rows.npy"), parsed.row_labels.to_numpy(np.uint32))
    for id_type, ids in (("accounts", parsed.accounts), ("items", parsed.items)):
        write_frame(pd.DataFrame({"id": to_index(ids)}), output.get_path(id_type))
    times = np.asarray(parsed.events.get("time", np.nan))
    time_range = times.min(initial=np.inf), times.max(initial=-np.inf)
    if np.isnan(time_range).any():
        time_range = -np.inf, np.inf
    return _ChunkSummary(len(parsed.events), list(parsed.events), time_range, options.hints, notes)


def _merge_columns(summaries: list[_ChunkSummary]) -> tuple[str, ...]:
    """Return the parsed columns of all chunks, in the order of `parse_events`."""
    names = dict.fromkeys(name for summary in summaries for name in summary.columns)
    roles = [name for name in names if name in CORE_COLUMNS]
    return (*roles, *sorted(names.keys() - roles))


def _drop_overlap(
    chunks: list[ParquetChunk],
    parsed_chunks: list[_ParsedChunk],
    summaries: list[_ChunkSummary],
    schema: ColumnSchema,
    executor: BlockExecutor,
    notes: NoteCollector,
) -> list[int]:
    """Remove the events that another file repeats; return the remaining count of each chunk."""
    file_indices = pd.Index([chunk.file_name for chunk in chunks]).factorize()[0].tolist()
    file_chunks = [
        FileChunk(parsed, index, summary.event_count, summary.time_range, parsed.get_path(""))
        for parsed, index, summary in zip(parsed_chunks, file_indices, summaries, strict=True)
    ]
    if not flag_overlap(file_chunks, schema, executor):
        return [summary.event_count for summary in summaries]
    event_counts = []
    for chunk, parsed, file_chunk in zip(chunks, parsed_chunks, file_chunks, strict=True):
        flags = file_chunk.map_flags()
        chunk_notes = NoteCollector()
        report_flags(flags, pd.Index(map_array(parsed.get_path("rows.npy"))), chunk_notes)
        notes.extend(chunk_notes, chunk.file_name)
        if not (is_kept := flags < DROPPED).all():
            events = to_frame(map_table(parsed.get_path("events")))[is_kept]
            write_frame(events, parsed.get_path("kept"))
            parsed.get_path("kept").replace(parsed.get_path("events"))
        event_counts.append(int(is_kept.sum()))
    return event_counts


def _merge_chunk_ids(chunks: list[_ParsedChunk], id_type: str) -> pa.Array:
    """Return the unique ids of all `chunks`, and replace each chunk's ids with indices into them.

    A batch holds a few times as many ids as are known, so that memory grows with the number of
    unique ids rather than with the number of chunks.
    """
    unique_ids = pa.array([], pa.large_string())
    batch = {}
    for chunk in chunks:
        batch[chunk] = map_table(chunk.get_path(id_type))["id"]
        if chunk is chunks[-1] or sum(map(len, batch.values())) > 3 * len(unique_ids):
            unique_ids, (_, *batch_codes) = factorize_ids(unique_ids, *batch.values())
            for merged_chunk, codes in zip(batch, batch_codes, strict=True):
                np.save(merged_chunk.get_path(f"{id_type}.npy"), codes)
                merged_chunk.get_path(id_type).unlink()
            batch = {}
    return unique_ids
