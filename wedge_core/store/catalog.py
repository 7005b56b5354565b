"""The datasets of a workspace, with their versions and preferences.

Callers write a version's files completely before they add the row that refers to them.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import count

import sqlalchemy as sa

from wedge_core.errors import ConflictError, WedgeError
from wedge_core.formatting import format_count
from wedge_core.store import audit, codecs, schema
from wedge_core.store.database import Database
from wedge_core.store.records import DatasetRecord, EmbeddingSelection, Preferences, Version
from wedge_core.store.schema import datasets, versions

_MAX_NAME_LENGTH = 200
# In an order that satisfies the foreign keys.
_TABLES_DELETED_WITH_DATASET = (
    schema.idempotency_keys,
    schema.entries,
    schema.changes,
    schema.runs,
    schema.erased_ids,
    schema.versions,
)


class Catalog:
    """Each method that writes is one transaction, which includes its audit row."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def list_datasets(self) -> list[DatasetRecord]:
        with self._database.read_transaction() as connection:
            rows = connection.execute(datasets.select().order_by(datasets.c.id)).mappings()
            return [codecs.decode_dataset_record(row) for row in rows]

    def get_dataset(self, dataset_id: int) -> DatasetRecord:
        with self._database.read_transaction() as connection:
            return read_dataset_record(connection, dataset_id)

    def list_versions(self, dataset_id: int) -> list[Version]:
        """Return the versions, oldest first."""
        query = versions.select().filter_by(dataset=dataset_id).order_by(versions.c.number)
        with self._database.read_transaction() as connection:
            return [codecs.decode_version(row) for row in connection.execute(query).mappings()]

    def add_dataset(
        self, name: str, directory_name: str, first_version: Version, author: str
    ) -> int:
        """Add a dataset and return its id. A `name` that is in use gets a numeric suffix."""
        with self._database.write_transaction() as connection:
            used_names = set(connection.scalars(sa.select(datasets.c.name)))
            name = make_unique_name(_normalize_name(name), used_names)
            # The audit trail keeps the ids of deleted datasets, so an id is never reused and an
            # old link never opens another dataset.
            max_id = connection.scalar(sa.select(sa.func.max(schema.audit.c.dataset))) or 0
            dataset_id = max_id + 1
            row = {
                "id": dataset_id,
                "name": name,
                "folder": directory_name,
                "version": 0,
                "revision": 0,
                "preferences": codecs.encode_preferences(Preferences()),
            }
            connection.execute(datasets.insert(), row | audit.get_author_columns(author))
            append_version(connection, dataset_id, first_version, author)
            summary = f"Loaded {name}: {first_version.report}"
            audit.record_action(connection, author, "import", summary, dataset_id)
        return dataset_id

    def add_version(
        self,
        dataset_id: int,
        version: Version | None,
        author: str,
        action: audit.AuditAction,
        summary: str,
    ) -> None:
        """Append `version`. With None the data is unchanged, and only the audit row is written."""
        with self._database.write_transaction() as connection:
            if version:
                append_version(connection, dataset_id, version, author)
                summary = f"Version {version.number}. {summary}"
            audit.record_action(connection, author, action, summary, dataset_id)

    def rename_dataset(self, dataset_id: int, name: str, author: str) -> None:
        name = _normalize_name(name)
        with self._database.write_transaction() as connection:
            old_name = read_dataset_record(connection, dataset_id).name
            if name == old_name:
                return
            if name in set(connection.scalars(sa.select(datasets.c.name))):
                raise WedgeError(f"Another dataset is called {name!r}. Choose another name.")
            connection.execute(datasets.update().filter_by(id=dataset_id).values(name=name))
            summary = f"Renamed {old_name} to {name}"
            audit.record_action(connection, author, "dataset", summary, dataset_id)

    def delete_dataset(self, dataset_id: int, author: str) -> None:
        """Delete all rows of the dataset except those in the audit trail."""
        with self._database.write_transaction() as connection:
            name = read_dataset_record(connection, dataset_id).name
            for table in _TABLES_DELETED_WITH_DATASET:
                connection.execute(table.delete().filter_by(dataset=dataset_id))
            connection.execute(datasets.delete().filter_by(id=dataset_id))
            audit.record_action(connection, author, "dataset", f"Deleted {name}", dataset_id)

    def set_auto_retrain(self, dataset_id: int, enabled: bool, author: str) -> None:
        self._update_preferences(
            dataset_id,
            lambda preferences: replace(preferences, auto_retrain=enabled),
            author,
            "dataset",
            f"Turned automatic retraining {'on' if enabled else 'off'}",
        )

    def set_truth_path(self, dataset_id: int, path: str, account_count: int, author: str) -> None:
        """Select the truth table at `path`, as `DatasetFileStore.write_truth` returns it."""
        self._update_preferences(
            dataset_id,
            lambda preferences: replace(preferences, truth_path=path),
            author,
            "truth",
            f"Set the truth for {format_count(account_count, 'account')}",
        )

    def set_embedding(self, dataset_id: int, selection: EmbeddingSelection, author: str) -> None:
        run_suffix = f" · run {selection.run_number}" if selection.run_number else ""
        self._update_preferences(
            dataset_id,
            lambda preferences: replace(preferences, embedding=selection),
            author,
            "dataset",
            f"Chose the map {selection.config}{run_suffix}",
        )

    def _update_preferences(
        self,
        dataset_id: int,
        update: Callable[[Preferences], Preferences],
        author: str,
        action: audit.AuditAction,
        summary: str,
    ) -> None:
        """Store `update` of the preferences; write nothing if it leaves them equal."""
        with self._database.write_transaction() as connection:
            old_preferences = read_dataset_record(connection, dataset_id).preferences
            if (new_preferences := update(old_preferences)) != old_preferences:
                write_preferences(connection, dataset_id, new_preferences)
                audit.record_action(connection, author, action, summary, dataset_id)


def make_unique_name(name: str, used_names: Collection[str]) -> str:
    """Return `name`, or the first of `name (2)`, `name (3)` and so on that is unused."""
    if name not in used_names:
        return name
    candidates = (f"{name} ({number})" for number in count(2))
    return next(candidate for candidate in candidates if candidate not in used_names)


def read_dataset_record(connection: sa.Connection, dataset_id: int) -> DatasetRecord:
    row = connection.execute(datasets.select().filter_by(id=dataset_id)).mappings().first()
    if row is None:
        raise WedgeError(
            f"There is no dataset {dataset_id} in this workspace. It may have been deleted."
        )
    return codecs.decode_dataset_record(row)


def write_preferences(connection: sa.Connection, dataset_id: int, preferences: Preferences) -> None:
    value = codecs.encode_preferences(preferences)
    connection.execute(datasets.update().filter_by(id=dataset_id).values(preferences=value))


def append_version(
    connection: sa.Connection, dataset_id: int, version: Version, author: str
) -> None:
    """Insert `version`; raise `ConflictError` unless it directly follows the latest one."""
    if read_dataset_record(connection, dataset_id).version != version.number - 1:
        raise ConflictError(
            "Someone changed this dataset's data meanwhile, so nothing was changed. Try again."
        )
    row = codecs.encode_version(version) | audit.get_author_columns(author)
    connection.execute(versions.insert(), row | {"dataset": dataset_id})
    connection.execute(datasets.update().filter_by(id=dataset_id).values(version=version.number))


def _normalize_name(name: str) -> str:
    if not name.strip() or len(name) > _MAX_NAME_LENGTH:
        raise WedgeError(f"A dataset needs a name of up to {_MAX_NAME_LENGTH} characters.")
    return audit.replace_nul_characters(name.strip())
