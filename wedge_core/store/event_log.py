"""The annotations of one dataset (groups, verdicts, notes and so on) as an append-only log.

A change sets or removes entries, each addressed by a kind and a key, and has the next revision
number. The state at a revision is the result of applying the changes up to it.
"""

import json
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from wedge_core.errors import ConflictError, WedgeError
from wedge_core.formatting import format_count
from wedge_core.store import audit
from wedge_core.store.catalog import read_dataset_record
from wedge_core.store.codecs import EntryKind, validate_entry_value
from wedge_core.store.database import Database
from wedge_core.store.idempotency import IdempotencyKey
from wedge_core.store.schema import changes, datasets, entries

EntryValue = dict[str, Any]
# A value of None removes the entry.
Edits = Mapping[tuple[EntryKind, str], EntryValue | None]

# A reader whose snapshot is a few revisions behind finds a cached state to start from.
_MAX_CACHED_STATES = 4


def build_entry_key(*parts: str) -> str:
    """Join `parts`, which may be any text, so that a key is a prefix of its extensions only."""
    return "".join(json.dumps(part, ensure_ascii=False) for part in parts)


@dataclass(frozen=True)
class Entry:
    """A value, with the author, Unix time and revision of the change that set it."""

    value: EntryValue
    author: str
    time: float
    revision: int


@dataclass(frozen=True, eq=False)
class EventLogState:
    """The entries at `revision`, oldest first within each kind. Callers must not modify it."""

    revision: int = 0
    entries_by_kind: dict[EntryKind, dict[str, Entry]] = field(default_factory=dict)

    def __getitem__(self, kind: EntryKind) -> dict[str, Entry]:
        return self.entries_by_kind.get(kind, {})


@dataclass(frozen=True)
class Change:
    """Edits to append as one revision. `summary` is shown in the audit trail and by Undo."""

    edits: Edits
    summary: str
    is_undoable: bool = True


@dataclass(frozen=True)
class ChangeInfo:
    """A stored change. `time` is in Unix seconds."""

    revision: int
    summary: str
    time: float


@dataclass(frozen=True)
class Commit:
    """The result of a write.

    Attributes:
        revision: None if there were no `edits`.
        is_replay: Whether this is the stored result of an earlier write with the same
            idempotency key. Its `edits` are then ordered by key.
    """

    edits: Edits
    revision: int | None
    is_replay: bool = False


class EventLog:
    """Thread-safe access to one dataset's log.

    Args:
        version_number: The data version that the writers see. After a later erasure, writes fail.
    """

    def __init__(self, database: Database, dataset_id: int, version_number: int) -> None:
        self._database = database
        self._dataset_id = dataset_id
        self._version_number = version_number
        self._cached_states: tuple[EventLogState, ...] = (EventLogState(),)
        self._cache_lock = threading.Lock()
        self._revision_query = sa.select(datasets.c.revision).filter_by(id=dataset_id)
        self._entry_query = (
            sa.select(entries, changes.c.author, changes.c.time)
            .select_from(entries.join(changes))
            .where(entries.c.dataset == dataset_id)
            .order_by(entries.c.revision, entries.c.key)
        )
        # The range is stated for both tables, so that each is read through its primary key.
        first = sa.bindparam("first", type_=sa.Integer)
        last = sa.bindparam("last", type_=sa.Integer)
        self._range_query = self._entry_query.where(
            entries.c.revision.between(first, last), changes.c.revision.between(first, last)
        )

    def get_state(self, revision: int | None = None) -> EventLogState:
        """Return the state at `revision`, by default the latest that this thread can read.

        Only the changes after the nearest cached state are read.
        """
        for state in self._cached_states:
            if state.revision == revision:
                return state
        with self._database.read_transaction() as connection:
            if revision is None:
                revision = connection.scalar(self._revision_query) or 0
            return self._read_state(connection, revision)

    def get_revision_at(self, time: float) -> int:
        """Return the latest revision at `time`, in Unix seconds; 0 if there was none."""
        query = sa.select(sa.func.max(changes.c.revision)).where(
            changes.c.dataset == self._dataset_id, changes.c.time <= time
        )
        with self._database.read_transaction() as connection:
            return connection.scalar(query) or 0

    def get_history(self, kind: EntryKind, keys: Collection[str]) -> list[Entry]:
        """Return every value that `keys` have had, oldest first. A removal has an empty value."""
        query = self._entry_query.where(entries.c.kind == kind, entries.c.key.in_(keys))
        with self._database.read_transaction() as connection:
            return [
                Entry(row.value or {}, row.author, row.time, row.revision)
                for row in connection.execute(query)
            ]

    def get_undoable_change(self, author: str) -> ChangeInfo | None:
        """Return the change that `undo(author)` would reverse."""
        with self._database.read_transaction() as connection:
            return self._find_undoable_change(connection, author)

    def write(
        self,
        compute_change: Callable[[EventLogState], Change],
        author: str,
        idempotency_key: str | None = None,
    ) -> Commit:
        """Call `compute_change` on the latest state, append its result, and commit durably.

        No other write can happen between the call of `compute_change` and the commit.

        Args:
            idempotency_key: If `author` has used it before, `compute_change` is not called and the
                first result is returned. A write that raises does not store its key.
        """
        key = self._create_idempotency_key(author, idempotency_key)
        with self._database.write_transaction() as connection:
            if key and (key_row := key.find_row(connection)):
                return self._read_commit(connection, key_row.revision)
            latest_revision = read_dataset_record(connection, self._dataset_id).revision
            change = compute_change(self._read_state(connection, latest_revision))
            for (kind, _), value in change.edits.items():
                validate_entry_value(kind, value or {})
            revision = None
            if change.edits:
                first_kind, _ = next(iter(change.edits))
                revision = self._append_change(connection, change, author, first_kind)
            if key:
                key.store_revision(connection, revision)
        return Commit(change.edits, revision)

    def undo(
        self, author: str, revision: int | None = None, idempotency_key: str | None = None
    ) -> Commit:
        """Reverse a change of `author`, by appending one that restores the previous values.

        Args:
            revision: The change to reverse; by default the latest that is not undone. If it is
                already undone, nothing is changed.
            idempotency_key: See `write`.

        Raises:
            ConflictError: If an entry of the change was modified later. The change then counts
                as undone, so that the next undo reaches the one before it.
        """
        key = self._create_idempotency_key(author, idempotency_key)
        with self._database.write_transaction() as connection:
            if key and (key_row := key.find_row(connection)):
                commit = self._read_commit(connection, key_row.revision)
                if commit.revision is not None and not commit.edits:
                    raise ConflictError("That has been changed since, so it stays as it is.")
                return commit
            change = self._find_undoable_change(connection, author, revision)
            if change is None and revision is None:
                raise WedgeError("There is nothing left to undo.")
            commit = Commit({}, None)
            later_authors: set[str] = set()
            if change:
                edits, later_authors = self._compute_inverse_edits(connection, change.revision)
                if later_authors:
                    inverse = Change({}, f"Could not undo: {change.summary}", is_undoable=False)
                else:
                    inverse = Change(edits, f"Undid: {change.summary}", is_undoable=False)
                commit = Commit(
                    inverse.edits,
                    self._append_change(connection, inverse, author, "undo", change.revision),
                )
            if key:
                key.store_revision(connection, commit.revision)
        if change and later_authors:
            raise ConflictError(
                f"{min(later_authors)} has changed that since, so it stays as it is: "
                f"{change.summary}. Undo now goes on to your change before it."
            )
        return commit

    def _create_idempotency_key(self, author: str, key: str | None) -> IdempotencyKey | None:
        return None if key is None else IdempotencyKey(self._dataset_id, author, key)

    def _read_state(self, connection: sa.Connection, revision: int) -> EventLogState:
        candidates = (state for state in self._cached_states if state.revision <= revision)
        base = next(candidates, None) or EventLogState()
        if base.revision == revision:
            return base
        parameters = {"first": base.revision + 1, "last": revision}
        rows = connection.execute(self._range_query, parameters).all()
        if not rows:
            return base
        # Kinds without a new entry share their dictionary with `base`.
        modified_kinds = {row.kind for row in rows}
        entries_by_kind = base.entries_by_kind | {kind: dict(base[kind]) for kind in modified_kinds}
        for _, entry_revision, kind, key, value, author, time in rows:
            if value is None:
                entries_by_kind[kind].pop(key, None)
            else:
                entries_by_kind[kind][key] = Entry(value, author, time, entry_revision)
        return self._cache_state(EventLogState(rows[-1].revision, entries_by_kind))

    def _cache_state(self, state: EventLogState) -> EventLogState:
        """Keep the newest states, newest first, and return the cached object for this revision."""
        with self._cache_lock:
            states = {cached.revision: cached for cached in (state, *self._cached_states)}
            newest_revisions = sorted(states, reverse=True)[:_MAX_CACHED_STATES]
            self._cached_states = tuple(states[revision] for revision in newest_revisions)
        return states[state.revision]

    def _read_edits(self, connection: sa.Connection, revision: int) -> Edits:
        rows = connection.execute(self._range_query, {"first": revision, "last": revision})
        return {(row.kind, row.key): row.value for row in rows}

    def _read_commit(self, connection: sa.Connection, revision: int | None) -> Commit:
        edits = {} if revision is None else self._read_edits(connection, revision)
        return Commit(edits, revision, is_replay=True)

    def _compute_inverse_edits(
        self, connection: sa.Connection, revision: int
    ) -> tuple[Edits, set[str]]:
        """Return the values from before `revision`, and who has overwritten its values since."""
        edited = entries.alias()
        edited_keys = sa.select(edited.c.kind, edited.c.key).where(
            edited.c.dataset == self._dataset_id, edited.c.revision == revision
        )
        history = self._entry_query.where(sa.tuple_(entries.c.kind, entries.c.key).in_(edited_keys))
        edits = self._read_edits(connection, revision)
        inverse_edits: dict[tuple[EntryKind, str], EntryValue | None] = dict.fromkeys(edits)
        latest_rows = {}
        for row in connection.execute(history):  # oldest first
            latest_rows[row.kind, row.key] = row
            if row.revision < revision:
                inverse_edits[row.kind, row.key] = row.value
        later_authors = {row.author for key, row in latest_rows.items() if row.value != edits[key]}
        return inverse_edits, later_authors

    def _find_undoable_change(
        self, connection: sa.Connection, author: str, revision: int | None = None
    ) -> ChangeInfo | None:
        later_changes = changes.alias()
        is_undone = sa.exists().where(
            later_changes.c.dataset == self._dataset_id,
            later_changes.c.undoes == changes.c.revision,
        )
        query = changes.select().where(
            changes.c.dataset == self._dataset_id,
            changes.c.author == author,
            changes.c.undoable,
            ~is_undone,
        )
        if revision is not None:
            query = query.where(changes.c.revision == revision)
        row = connection.execute(query.order_by(changes.c.revision.desc()).limit(1)).first()
        return ChangeInfo(row.revision, row.summary, row.time) if row else None

    def _append_change(
        self,
        connection: sa.Connection,
        change: Change,
        author: str,
        action: audit.AuditAction,
        undone_revision: int | None = None,
    ) -> int:
        """Insert `change` with its audit row, and return its revision."""
        record = read_dataset_record(connection, self._dataset_id)
        # Labels refer to ids and so remain valid in later versions, but a writer that read the data
        # before an erasure could store the erased id again.
        if record.preferences.erasure_version > self._version_number:
            raise ConflictError(
                "An account was erased meanwhile, so this was not saved. Do it again."
            )
        revision = record.revision + 1
        connection.execute(datasets.update().filter_by(id=self._dataset_id), {"revision": revision})
        change_key = {"dataset": self._dataset_id, "revision": revision}
        change_row = {
            "summary": audit.replace_nul_characters(change.summary),
            "undoable": change.is_undoable,
            "undoes": undone_revision,
        }
        connection.execute(
            changes.insert(), change_key | change_row | audit.get_author_columns(author)
        )
        entry_rows = [
            change_key | {"kind": kind, "key": key, "value": value}
            for (kind, key), value in change.edits.items()
        ]
        if entry_rows:
            connection.execute(entries.insert(), entry_rows)
        summary = format_count(len(entry_rows), "edit")
        audit.record_action(connection, author, action, summary, self._dataset_id, revision)
        return revision
