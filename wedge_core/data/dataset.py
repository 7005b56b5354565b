"""`Dataset`, the parsed and immutable form of all input, and its files on disk."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp

from wedge_core.data.codecs import decode_report, decode_schema, encode_report, encode_schema
from wedge_core.data.column_names import is_count
from wedge_core.data.column_schema import ColumnSchema, ColumnType, DatasetKind
from wedge_core.data.frames import (
    compute_canonical_order,
    hash_cells,
    map_table,
    to_frame,
    write_frame,
)
from wedge_core.data.id_index import find_indices, to_index
from wedge_core.data.id_spellings import find_spelling_indices
from wedge_core.data.import_report import ImportReport
from wedge_core.data.side_tables.table import SideTable
from wedge_core.data.time_parsers import MIN_EPOCH_SECONDS
from wedge_core.data.writers import unescape_formulas
from wedge_core.errors import WedgeError, format_examples

CHUNK_ROWS = 1_000_000
ChunkLoader = Callable[[], pd.DataFrame]


class EventStore(Protocol):
    """A dataset's events. Feature extraction reads chunks, so it never holds all of them."""

    def __len__(self) -> int: ...

    def read_all(self) -> pd.DataFrame:
        """Return all events in time order."""

    def list_chunks(self) -> Sequence[ChunkLoader]:
        """Return a loader for each chunk, in any order. Each can be sent to another process."""


@dataclass(frozen=True, eq=False)
class InMemoryEventStore:
    """Events in one DataFrame.

    Attributes:
        file: The Arrow file that `table` maps, if any. Workers then read their chunks from it.
    """

    table: pd.DataFrame
    file: Path | None = None

    @classmethod
    def from_unsorted(cls, table: pd.DataFrame) -> Self:
        order = compute_canonical_order(table, ("time", "source", "target"))
        return cls(table.take(order).reset_index(drop=True))

    def __len__(self) -> int:
        return len(self.table)

    def read_all(self) -> pd.DataFrame:
        return self.table

    def list_chunks(self) -> Sequence[ChunkLoader]:
        starts = range(0, max(len(self), 1), CHUNK_ROWS)
        if self.file:
            return [partial(_read_rows, self.file, start, CHUNK_ROWS) for start in starts]
        return [_FrameLoader(self.table.iloc[start : start + CHUNK_ROWS]) for start in starts]


def _read_rows(file: Path, start: int, row_count: int) -> pd.DataFrame:
    return to_frame(map_table(file).slice(start, row_count))


@dataclass(frozen=True, eq=False)
class _FrameLoader:
    table: pd.DataFrame

    def __call__(self) -> pd.DataFrame:
        return self.table


@dataclass(frozen=True, eq=False)
class Dataset:
    """Events and account attributes. An account's index is its position in `accounts`.

    Events have the columns `source` (an account index), `target` (an item index if `bipartite`,
    else an account index), optionally `time`, `rating` and `amount`, and then those in
    `schema.use`. A missing value is NaN in numbers and dates, and "" in text.

    Attributes:
        accounts: The sorted account ids.
        items: The sorted item ids; empty unless `bipartite`.
        profiles: The account table's columns in `schema.use`, with one row per account.
        vectors: Wide, unnamed attributes, with one row per account.
        side_tables: Further tables, sorted by name. Change them with `with_side_tables`.
    """

    schema: ColumnSchema
    accounts: pd.Index
    items: pd.Index
    event_store: EventStore
    profiles: pd.DataFrame
    report: ImportReport
    vectors: sp.csr_array | None = None
    side_tables: Mapping[str, SideTable] = field(default_factory=dict)

    def with_side_tables(self, tables: Iterable[SideTable]) -> Self:
        """Return the dataset with exactly the side tables `tables`, also in its schema."""
        side_tables = {table.name: table for table in sorted(tables, key=lambda table: table.name)}
        if not side_tables and not self.side_tables and not self.schema.side_tables:
            return self
        schemas = {name: table.schema for name, table in side_tables.items()}
        schema = replace(self.schema, side_tables=schemas)
        dataset = replace(self, schema=schema, side_tables=side_tables)
        if "core_fingerprint" in vars(self):
            object.__setattr__(dataset, "core_fingerprint", self.core_fingerprint)
        return dataset

    @property
    def kind(self) -> DatasetKind:
        assert self.schema.kind is not None
        return self.schema.kind

    @property
    def bipartite(self) -> bool:
        return self.schema.bipartite

    @property
    def evidence_tables(self) -> list[SideTable]:
        """The side tables that give features. Those of outcomes never do."""
        return [table for table in self.side_tables.values() if table.is_evidence]

    @property
    def targets(self) -> pd.Index:
        """The ids that `events["target"]` indexes."""
        return self.items if self.bipartite else self.accounts

    @cached_property
    def events(self) -> pd.DataFrame:
        return self.event_store.read_all()

    @cached_property
    def event_sample(self) -> pd.DataFrame:
        """Up to 1,000 events of the first chunk, to inspect columns without reading all events."""
        chunk = self.event_store.list_chunks()[0]()
        return chunk.iloc[: 100_000 : 1 + min(len(chunk), 100_000) // 1000].copy()

    @cached_property
    def attributes(self) -> pd.DataFrame:
        """The numeric columns of `profiles`."""
        return self.profiles[self.list_columns(self.profiles, "number")]

    @property
    def value_columns(self) -> list[str]:
        """The names of the numeric event columns, including `rating` and `amount`."""
        return self.list_columns(self.event_sample, "number")

    def list_columns(self, table: pd.DataFrame, *column_types: ColumnType) -> list[str]:
        """Return the columns of `table`, the events or the profiles, of these `column_types`."""
        types = {"rating": "number", "amount": "number"} | dict(self.schema.use)
        return [name for name in table if types.get(name) in column_types]

    @property
    def multiplicity(self) -> np.ndarray:
        """The number of events that each row aggregates: 1, unless there is a count column."""
        count_columns = [name for name in self.value_columns if is_count(name)]
        if not count_columns:
            return np.ones(len(self.events))
        return np.fmax(self.events[count_columns[0]].to_numpy(), 1)

    @cached_property
    def has_dates(self) -> bool:
        """Whether times are epoch seconds rather than step numbers."""
        events = self.event_sample
        return "time" in events and bool(events["time"].median() > MIN_EPOCH_SECONDS)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all content. Without side tables, it is `core_fingerprint`."""
        if not self.side_tables:
            return self.core_fingerprint
        parts = [self.core_fingerprint, *(table.fingerprint for table in self.side_tables.values())]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]

    @cached_property
    def core_fingerprint(self) -> str:
        """A hash of the events and accounts, independent of the input's format and order.

        Stored parts are named by it, so the hashed bytes are a storage format.
        """
        ids = pd.DataFrame({"id": self.accounts.append(self.items)})
        columns = [item for table in (self.events, self.profiles, ids) for item in table.items()]
        header = [self.kind, self.schema.side]
        typed_names = [self.schema.use.get(name, name) + name for name, _ in columns]
        digest = hashlib.sha256(json.dumps([*header, *typed_names]).encode())
        for _, cells in columns:
            hash_cells(digest.update, cells)
        if self.vectors is not None:
            for array in (self.vectors.indptr, self.vectors.indices, self.vectors.data):
                digest.update(array.astype(float).data)
        return digest.hexdigest()[:24]

    def find_account_indices(self, ids: Iterable[object]) -> np.ndarray:
        """Return the index of each id, or -1. An id may have a CSV export's formula escape."""
        query_ids = ids if isinstance(ids, pd.Index) else pd.Index(list(map(str, ids)), dtype="str")
        indices = find_indices(self.accounts, query_ids)
        if (is_missing := indices < 0).any():
            unescaped_ids = unescape_formulas(query_ids[is_missing])
            indices[is_missing] = self.find_id_indices(self.accounts, unescaped_ids)
        return indices

    def find_id_indices(self, ids: pd.Index, query_ids: pd.Index) -> np.ndarray:
        """Like `find_indices` in the accounts or items `ids`, but in any merged spelling."""
        indices = find_indices(ids, query_ids)
        if self.schema.id_spellings != "keep" and (is_missing := indices < 0).any():
            mode = self.schema.id_spellings
            indices[is_missing] = find_spelling_indices(ids, query_ids[is_missing], mode)
        return indices

    def has_account(self, account_id: str) -> bool:
        return bool(find_indices(self.accounts, [account_id])[0] >= 0)

    def require_account_indices(self, ids: Iterable[object], source_name: str) -> np.ndarray:
        """Like `find_account_indices`, but raise `WedgeError` for an unknown id.

        Args:
            source_name: How the error message refers to the origin of `ids`.
        """
        query_ids = pd.Index(list(map(str, ids)), dtype="str")
        indices = self.find_account_indices(query_ids)
        if (indices < 0).any():
            unknown_ids = query_ids[indices < 0].unique()
            terms = self.schema.terminology
            if (find_indices(self.items, unknown_ids) >= 0).all():
                hint = f"Those are {terms.item}s; only {terms.account}s can be labelled."
            else:
                known_examples = format_examples(self.accounts[:3])
                hint = f"Ids must match exactly; accounts look like {known_examples}."
            raise WedgeError(
                f"{source_name} names unknown accounts: {format_examples(unknown_ids)}. {hint}"
            )
        return indices

    def save(self, directory: Path) -> None:
        write_frame(self.events, directory / "events.arrow")
        write_frame(self.profiles, directory / "profiles.arrow")
        self.save_ids(directory)
        if self.vectors is not None:
            sp.save_npz(directory / "vectors.npz", self.vectors, compressed=False)
        for index, table in enumerate(self.side_tables.values()):
            table.save(directory, f"side-{index}")
        self.save_metadata(directory / "dataset.json")

    def save_metadata(self, file: Path) -> None:
        metadata: dict[str, object] = {
            "roles": encode_schema(self.schema),
            "report": encode_report(self.report),
            "fingerprint": self.core_fingerprint,
        }
        if self.side_tables:
            metadata["side_table_count"] = len(self.side_tables)
        file.write_text(json.dumps(metadata))

    def save_ids(self, directory: Path) -> None:
        write_frame(pd.DataFrame({"id": self.accounts}), directory / "accounts.arrow")
        write_frame(pd.DataFrame({"id": self.items}), directory / "items.arrow")

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        """Memory-map the files that `save` wrote."""
        metadata = json.loads((directory / "dataset.json").read_text())
        accounts, items = read_saved_ids(directory)
        events_file = directory / "events.arrow"
        vectors_file = directory / "vectors.npz"
        dataset = cls(
            decode_schema(metadata["roles"]),
            accounts,
            items,
            InMemoryEventStore(to_frame(map_table(events_file)), events_file),
            to_frame(map_table(directory / "profiles.arrow")).reindex(range(len(accounts))),
            decode_report(metadata["report"]),
            sp.load_npz(vectors_file) if vectors_file.exists() else None,
        )
        # Fills the cached property, which would otherwise read every event.
        object.__setattr__(dataset, "core_fingerprint", metadata["fingerprint"])
        return dataset.with_side_tables(
            SideTable.from_directory(directory, f"side-{index}")
            for index in range(metadata.get("side_table_count", 0))
        )


def read_saved_ids(directory: Path) -> list[pd.Index]:
    """Return the account ids and the item ids that `Dataset.save_ids` wrote."""
    return [
        to_index(map_table(directory / file_name)["id"])
        for file_name in ("accounts.arrow", "items.arrow")
    ]
