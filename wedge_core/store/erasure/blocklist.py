"""Keep erased ids out of later imports. The ids are stored only as keyed hashes."""

import hashlib
import re
import secrets as random_secrets
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd
import sqlalchemy as sa

from wedge_core.data.column_schema import CORE_COLUMNS, IdSpellings
from wedge_core.data.dataset import Dataset
from wedge_core.data.id_spellings import get_spelling_keys
from wedge_core.data.import_report import ImportReport
from wedge_core.data.row_matching import is_in
from wedge_core.data.side_tables.table import KEY, SideTable
from wedge_core.data.tables import to_text
from wedge_core.errors import WedgeError
from wedge_core.formatting import format_count
from wedge_core.store import audit
from wedge_core.store.database import Database
from wedge_core.store.erasure.mentions import IdType, MentionScrubber, is_globally_unique
from wedge_core.store.erasure.side_tables import EventIds, is_event_id, scrub_side_table
from wedge_core.store.erasure.tables import (
    TEXT_TYPES,
    TypedTable,
    list_typed_tables,
    remove_cell_examples,
    remove_id,
    scrub_dataset,
)
from wedge_core.store.schema import erased_ids, secrets

# In `erased_ids.dataset`: every dataset, including those that are loaded later.
ALL_DATASETS = 0
_KEY_NAME = "erasure key"
_DROPPED_NOTE = "Dropped, because an admin erased them:"


@dataclass(frozen=True, eq=False)
class Blocklist:
    """The erased ids that apply to one dataset; `rows` are those of the table `erased_ids`."""

    key: bytes
    rows: list[sa.Row]

    @classmethod
    def from_database(cls, database: Database, dataset_id: int = ALL_DATASETS) -> Self:
        query = erased_ids.select().where(erased_ids.c.dataset.in_([dataset_id, ALL_DATASETS]))
        with database.read_transaction() as connection:
            return cls(_read_key(connection), list(connection.execute(query)))

    def find_erased(
        self,
        ids: Iterable[str],
        id_type: IdType = "account",
        id_spellings: IdSpellings | None = None,
    ) -> set[str]:
        """Return the erased ones of `ids`, in any spelling that `id_spellings` merges.

        A globally unique id also matches in any letter case.
        """
        rows = [row for row in self.rows if row.id_type == id_type]
        if not rows:
            return set()
        names = list(ids)
        lengths = {row.length for row in rows}
        digests = {row.digest for row in rows}
        lowercase_digests = {row.lowercase_digest for row in rows}
        spelling_digests = {row.spelling_digest for row in rows}
        spelling_keys = get_spelling_keys(pd.Index(names, dtype="str"), id_spellings).tolist()
        return {
            name
            for name, spelling_key in zip(names, spelling_keys, strict=True)
            if _hash_id(self.key, spelling_key) in spelling_digests
            or (
                len(name) in lengths
                and _hash_id(self.key, name.lower()) in lowercase_digests
                and (is_globally_unique(name) or _hash_id(self.key, name) in digests)
            )
        }

    def filter_dataset(self, dataset: Dataset, stored: Dataset | None = None) -> Dataset:
        """Return `dataset` without the erased ids, their events and rows, and their mentions.

        Args:
            stored: The data that `dataset` is added to. An id that it contains is not removed.
        """
        if not self.rows:
            return dataset
        result = dataset.with_side_tables([])
        erased_count = 0
        known_ids = [dataset.accounts, dataset.items]
        stored_ids = [stored.accounts, stored.items] if stored else [pd.Index([])] * 2
        id_types: tuple[IdType, ...] = ("account", "item")
        for id_type, ids, other_ids in zip(id_types, known_ids, stored_ids, strict=True):
            for account in self.find_erased(ids.tolist(), id_type, dataset.schema.id_spellings):
                if not (other_ids == account).any():
                    result = remove_id(result, account, id_type)
                    erased_count += 1

        known_ids = [result.accounts, result.items, *(stored_ids if stored else [])]
        for scrubber in self._list_scrubbers(list_typed_tables([result]), known_ids, result.report):
            result = scrub_dataset(result, scrubber)
        dropped_count = len(dataset.event_store) - len(result.event_store)
        notes = []
        if erased_count:
            notes.append(
                f"{_DROPPED_NOTE} {format_count(erased_count, 'id')} with "
                f"{format_count(dropped_count, 'event')}."
            )
        side_tables = []
        for table in dataset.side_tables.values():
            table, table_notes = self.filter_side_table(table, result, [dataset])
            side_tables.append(table)
            notes += [f"Side table {table.name!r}: {note}" for note in table_notes]
        if notes:
            report = remove_cell_examples(result.report)
            rows_kept = report.rows_kept - dropped_count
            result = replace(
                result, report=ImportReport(report.rows_read, rows_kept, notes + report.notes)
            )
        return result.with_side_tables(side_tables)

    def filter_side_table(
        self, table: SideTable, dataset: Dataset, deliveries: Sequence[Dataset]
    ) -> tuple[SideTable, list[str]]:
        """Return `table` without the rows and mentions of erased ids, and a note if any row went.

        Args:
            dataset: The data that `table` belongs to. A key that it contains is not removed.
            deliveries: The data that came with `table`, before `filter_dataset`.
        """
        if not self.rows:
            return table, []
        erased_keys = self._find_erased_keys(table, dataset, deliveries)
        result = table.select_rows(~table.rows[KEY].isin(erased_keys).to_numpy())
        column_types = result.column_types
        if table.schema.describes == "event":
            column_types = {**column_types, KEY: "event id"}
        known_ids = [dataset.accounts, dataset.items]
        for scrubber in self._list_scrubbers([(result.rows, column_types)], known_ids):
            result = scrub_side_table(result, scrubber)
        dropped_count = len(table.rows) - len(result.rows)
        notes = [f"{_DROPPED_NOTE} {format_count(dropped_count, 'row')}."] if dropped_count else []
        return result, notes

    def _find_erased_keys(
        self, table: SideTable, dataset: Dataset, deliveries: Sequence[Dataset]
    ) -> set[str]:
        keys = table.rows[KEY].drop_duplicates()
        schema = table.schema
        if schema.describes != "event":
            id_type: IdType = "item" if schema.describes == "item" else "account"
            keys = keys[~is_in(keys, dataset.items if id_type == "item" else dataset.accounts)]
            return self.find_erased(keys.tolist(), id_type, dataset.schema.id_spellings)
        keys = keys[~is_event_id(dataset, schema.event_column, keys)]
        digests = {digest for row in self.rows for digest in row.event_digests}
        erased_keys = {
            key
            for key in keys.tolist()
            if _hash_event_id(self.key, schema.event_column or "", key) in digests
        }
        for delivery in deliveries:  # an id that was delivered but is absent was filtered out
            erased_keys.update(keys[is_event_id(delivery, schema.event_column, keys)].tolist())
        return erased_keys

    def _list_scrubbers(
        self,
        tables: Iterable[TypedTable],
        known_ids: Sequence[pd.Index],
        report: ImportReport | None = None,
    ) -> list[MentionScrubber]:
        """Return a scrubber for each erased id that `tables` or `report` may mention."""
        locations = {row.lowercase_digest: row.locations for row in self.rows}
        lengths = {row.length for row in self.rows}
        return [
            MentionScrubber(text, known_ids, forced_locations=locations[digest])
            for text in _collect_substrings(tables, report.notes if report else [], lengths)
            if (digest := _hash_id(self.key, text)) in locations
        ]


def redact_report(report: ImportReport) -> ImportReport:
    """Return `report` without its quoted cells if its import dropped rows of an erased id."""
    has_erased_rows = any(_DROPPED_NOTE in note for note in report.notes)
    return remove_cell_examples(report) if has_erased_rows else report


def block_id(
    connection: sa.Connection,
    dataset_id: int,
    account: str,
    id_type: IdType,
    locations: Collection[str],
    id_spellings: IdSpellings | None = None,
    event_ids: EventIds | None = None,
) -> None:
    """Record that `account` is erased from `dataset_id`.

    Args:
        locations: Where its uncertain mentions were erased too.
        id_spellings: Which other spellings mean the same account.
        event_ids: The ids of its erased events, by which a side table could bring its data back.
    """
    if not (key := _read_key(connection)):
        key = random_secrets.token_bytes(32)
        connection.execute(secrets.insert(), {"name": _KEY_NAME, "value": key.hex()})
    row = {"dataset": dataset_id, "digest": _hash_id(key, account), "id_type": id_type}
    event_digests = {
        _hash_event_id(key, column, event_id)
        for column, ids in (event_ids or {}).items()
        for event_id in ids.tolist()
    }
    if earlier_row := connection.execute(erased_ids.select().filter_by(**row)).first():
        locations = {*locations, *earlier_row.locations}
        event_digests.update(earlier_row.event_digests)
    connection.execute(erased_ids.delete().filter_by(**row))
    connection.execute(
        erased_ids.insert().values(
            lowercase_digest=_hash_id(key, account.lower()),
            spelling_digest=_hash_spelling(key, account, id_spellings),
            length=len(account),
            locations=sorted(set(locations)),
            event_digests=sorted(event_digests),
            **row,
        )
    )


def unblock_id(database: Database, account: str, dataset_ids: Collection[int], author: str) -> None:
    """Allow imports of `account` again in `dataset_ids`, or in all datasets if that is empty."""
    with database.write_transaction() as connection:
        key = _read_key(connection)
        condition = erased_ids.c.digest == _hash_id(key, account)
        if not connection.execute(erased_ids.select().where(condition)).first():
            digests = [_hash_spelling(key, account, mode) for mode in (None, "merge")]
            condition = erased_ids.c.spelling_digest.in_(digests)
        blocked_in = set(connection.scalars(sa.select(erased_ids.c.dataset).where(condition)))
        if dataset_ids and ALL_DATASETS in blocked_in:
            raise WedgeError(
                f"{account!r} is erased from every dataset. Lift that without --dataset."
            )
        if dataset_ids:
            condition &= erased_ids.c.dataset.in_(dataset_ids)
        if not connection.execute(erased_ids.delete().where(condition)).rowcount:
            raise WedgeError(
                f"{account!r} is not on the list of erased ids. Ids must match exactly."
            )
        audit.record_action(
            connection, author, "erasure", "Allowed an erased id to be imported again"
        )


def _read_key(connection: sa.Connection) -> bytes:
    query = sa.select(secrets.c.value).where(secrets.c.name == _KEY_NAME)
    return bytes.fromhex(connection.scalar(query) or "")


def _hash_id(key: bytes, account: str) -> str:
    return hashlib.blake2b(account.encode(), key=key, digest_size=16).hexdigest()


def _hash_spelling(key: bytes, account: str, id_spellings: IdSpellings | None) -> str:
    return _hash_id(key, get_spelling_keys(pd.Index([account]), id_spellings)[0])


def _hash_event_id(key: bytes, column: str, event_id: str) -> str:
    return _hash_id(key, f"{column}\0{event_id}")


def _collect_substrings(
    tables: Iterable[TypedTable], notes: Iterable[str], lengths: Collection[int]
) -> set[str]:
    """The distinct lowercase substrings of these `lengths` that start and end a word in a cell."""
    cells = set(map(str.lower, notes))
    for table, column_types in tables:
        for name in table.columns.difference(CORE_COLUMNS):
            if column_types.get(name) in (*TEXT_TYPES, "number"):
                values = to_text(table[name].drop_duplicates())
                cells.update(values[values.str.len() >= min(lengths)].str.lower().tolist())
    text = "\n".join(cells)
    return {
        substring
        for length in lengths
        for substring in re.findall(rf"(?<![a-z0-9])(?=(.{{{length}}})(?![a-z0-9]))", text)
    }
