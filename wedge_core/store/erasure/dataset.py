"""Erase an id from one dataset: compute the change in memory, show it, and then commit it."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import pandas as pd
import sqlalchemy as sa

from wedge_core.data.dataset import Dataset
from wedge_core.data.filters import DatasetFilter, apply_filter
from wedge_core.data.id_spellings import find_spelling_indices
from wedge_core.data.merging import join_parts
from wedge_core.errors import WedgeError
from wedge_core.filesystem import write_file_atomically
from wedge_core.store import audit, codecs
from wedge_core.store.catalog import Catalog, append_version, read_dataset_record, write_preferences
from wedge_core.store.database import Database
from wedge_core.store.erasure import run_files
from wedge_core.store.erasure.blocklist import Blocklist, block_id
from wedge_core.store.erasure.log_entries import EventLogRows
from wedge_core.store.erasure.mentions import IdType, MentionScrubber
from wedge_core.store.erasure.side_tables import (
    EventIds,
    collect_event_ids,
    find_event_rows,
    find_id_rows,
    is_event_id,
    scrub_side_table,
)
from wedge_core.store.erasure.summary import ErasureSummary
from wedge_core.store.erasure.tables import (
    TypedTable,
    collect_values,
    list_typed_tables,
    remove_cell_examples,
    remove_id,
    scrub_dataset,
    scrub_report,
)
from wedge_core.store.file_store import GRACE_PERIOD_SECONDS, DatasetFileStore
from wedge_core.store.part_names import (
    get_operation,
    get_part_directory,
    list_event_parts,
    list_side_parts,
)
from wedge_core.store.records import DatasetRecord, Version, list_referenced_paths
from wedge_core.store.run_repository import RunRepository
from wedge_core.store.schema import versions


@dataclass(frozen=True)
class ErasureRequest:
    """What to erase.

    Attributes:
        id_type: Whether the id is an account's or an item's. None is an account, or an item
            if the targets are ranked (`side="target"`).
        locations: Where to replace mentions that may mean something else; see `MentionScrubber`.
    """

    account: str
    id_type: IdType | None = None
    locations: Collection[str] = ()


class DatasetErasure:
    """The erasure of one id from one dataset.

    The constructor reads the dataset, `prepare_changes` computes the result in memory, and
    `commit_changes` writes it.
    """

    def __init__(
        self,
        database: Database,
        record: DatasetRecord,
        file_store: DatasetFileStore,
        request: ErasureRequest,
    ) -> None:
        self.record = record
        self._database = database
        self._file_store = file_store
        self._versions = Catalog(database).list_versions(record.id)
        self._runs = RunRepository(database, record.id, file_store)
        names = dict.fromkeys(name for version in self._versions for name in version.parts)
        self._parts = {name: file_store.open_part(name) for name in list_event_parts(names)}
        self._side_parts = {
            name: file_store.open_side_part(name) for name in list_side_parts(names)
        }
        self._datasets = [part.dataset for part in self._parts.values()]
        truth_path = record.preferences.truth_path
        self._truth = file_store.read_truth(truth_path) if truth_path else None
        self._log_rows = EventLogRows(record.id)
        with database.read_transaction() as connection:
            self._log_rows.read_new_rows(connection)

        self._known_ids = [ids for data in self._datasets for ids in (data.accounts, data.items)]
        last_part = self._parts[list_event_parts(self._versions[-1].parts)[-1]]
        self._id_spellings = last_part.dataset.schema.id_spellings
        account = self._find_stored_spelling(request.account)
        self._request = replace(request, account=account)
        self._id_types: set[IdType] = set()
        if any(dataset.has_account(account) for dataset in self._datasets):
            self._id_types.add("account")
        if any((dataset.items == account).any() for dataset in self._datasets):
            self._id_types.add("item")
        self._is_own_side_row = {}
        for name, part in self._side_parts.items():
            if (subject := part.table.schema.describes) in ("account", "item"):
                is_own = find_id_rows(part.table, account, self._known_ids, self._id_spellings)
                self._is_own_side_row[name] = is_own
                self._id_types.update([subject] if is_own.any() else [])
        self._id_type = request.id_type or self._infer_id_type()
        is_account = self._id_type == "account"
        self._label_count = self._log_rows.count_labels(account) if is_account else 0
        self._is_in_truth = is_account and self._truth is not None and account in self._truth.index
        blocklist = Blocklist.from_database(database, record.id)
        self.was_erased = bool(blocklist.find_erased([account], self._id_type, self._id_spellings))
        self.contains_id = (
            self._id_type in self._id_types
            or self._label_count > 0
            or self._is_in_truth
            or run_files.is_in_runs(
                file_store.directory, self._runs.list_runs(with_files=True), account, self._id_type
            )
        )

    def prepare_changes(self, is_selected: bool) -> ErasureSummary:
        """Compute the erased parts and versions. Unless `is_selected`, only count the mentions."""
        account = self._request.account
        self._scrubber = MentionScrubber(
            account, self._known_ids, is_selected, self._request.locations
        )
        remaining_data = {
            name: remove_id(part.dataset, account, self._id_type)
            for name, part in self._parts.items()
        }
        self._new_datasets = {
            name: scrub_dataset(dataset, self._scrubber) for name, dataset in remaining_data.items()
        }
        for name, dataset in self._new_datasets.items():
            if (report := remove_cell_examples(dataset.report)) != dataset.report:
                self._new_datasets[name] = replace(dataset, report=report)
        latest_names = self._versions[-1].parts
        event_count = self._sum_over_parts(
            {
                name: len(part.dataset.event_store) - len(remaining_data[name].event_store)
                for name, part in self._parts.items()
            }
        )
        own_event_ids = collect_event_ids(self._datasets, account, self._id_type)
        latest_data = None
        if own_event_ids or (is_selected and event_count):
            latest_data = join_parts(
                [
                    replace(self._parts[name], dataset=remaining_data[name])
                    for name in list_event_parts(latest_names)
                ]
            )
        side_row_count, shared_row_count = self._prepare_side_tables(own_event_ids, latest_data)
        self._new_versions = self._scrub_versions() if is_selected else self._versions
        self._log_statements = self._plan_log_erasure()
        if latest_data and is_selected and event_count:
            self._check_events_remain(latest_data)
        if self._scrubber.has_mention(self.record.name):
            self._scrubber.remaining_counts["the dataset's name"] = 1
        return ErasureSummary(
            dataset_id=self.record.id,
            name=self.record.name,
            is_selected=is_selected,
            contains_id=self.contains_id,
            was_erased=self.was_erased,
            id_type=self._id_type,
            event_count=event_count,
            side_row_count=side_row_count,
            shared_side_row_count=shared_row_count,
            label_count=self._label_count,
            erased_mentions=dict(self._scrubber.erased_counts),
            remaining_mentions=dict(self._scrubber.remaining_counts),
            other_id_type=next(iter(self._id_types - {self._id_type}), None),
        )

    def commit_changes(self, author: str) -> None:
        """Write what `prepare_changes` computed. A second erasure completes an interrupted one."""
        account = self._request.account
        dataset_id = self.record.id
        new_names = {
            name: self._file_store.write_part(replace(part, dataset=self._new_datasets[name]))
            for name, part in self._parts.items()
            if self._new_datasets[name] is not part.dataset
        }
        for name, new_name in new_names.items():
            # The fingerprint does not cover the report, so the directory may be an existing one.
            directory = self._file_store.directory / get_part_directory(new_name)
            with write_file_atomically(directory / "dataset.json") as file:
                self._new_datasets[name].save_metadata(file)
        new_names |= {
            name: self._file_store.write_side_part(replace(part, table=self._new_side_tables[name]))
            for name, part in self._side_parts.items()
            if self._new_side_tables[name] is not part.table
        }
        history = [
            replace(version, parts=[new_names.get(name, name) for name in version.parts])
            for version in self._new_versions
        ]
        latest = replace(history[-1], number=history[-1].number + 1, action="erasure")
        truth_path = None
        if self._truth is not None and self._is_in_truth:
            truth_path = self._file_store.write_truth(self._truth.drop(account))
        with self._database.write_transaction() as connection:
            append_version(connection, dataset_id, latest, author)
            self._update_rows(connection, history)
            preferences = read_dataset_record(connection, dataset_id).preferences
            preferences = replace(
                preferences,
                erasure_version=latest.number,
                truth_path=truth_path or preferences.truth_path,
            )
            write_preferences(connection, dataset_id, preferences)
            block_id(
                connection,
                dataset_id,
                account,
                self._id_type,
                self._request.locations,
                self._id_spellings,
                self._erased_event_ids,
            )
            audit.record_action(connection, author, "erasure", "Erased an account", dataset_id)
        self.purge_files(grace_seconds=0)

    def purge_files(self, grace_seconds: float | None = None) -> None:
        """Erase the id from the runs' files, and delete the files that no row refers to.

        Args:
            grace_seconds: The minimum age of a deleted directory. By default, what was written
                after the latest erasure is kept: it may belong to a refresh in progress.
        """
        catalog = Catalog(self._database)
        with self._database.read_transaction():
            record = catalog.get_dataset(self.record.id)
            history = catalog.list_versions(record.id)
            runs = self._runs.list_runs(with_files=True)
        directory = self._file_store.directory
        category_values = collect_values(self._list_new_tables(), "category")
        for path in {run.transformer_path for run in runs}:
            run_files.erase_from_transformer(directory / path, category_values, self._scrubber)
        erasure_version = record.preferences.erasure_version
        if grace_seconds is None:
            erasure_time = history[erasure_version - 1].time
            grace_seconds = min(time.time() - erasure_time, GRACE_PERIOD_SECONDS)
        self._file_store.purge_erased_files(
            history, list_referenced_paths(record, runs), erasure_version, grace_seconds
        )
        run_files.erase_from_rankings(directory, runs, self._request.account, self._id_type)

    def _plan_log_erasure(self) -> list[sa.Executable]:
        return self._log_rows.plan_erasure(self._scrubber, self._id_type == "account")

    def _prepare_side_tables(
        self, own_event_ids: EventIds, latest_data: Dataset | None
    ) -> tuple[int, int]:
        """Compute the erased side tables; return the numbers of removed and of shared rows.

        Args:
            latest_data: The latest version without the id. A row stays if an event there has its
                key, as after a correction of the payer, or with the legs of one transaction.
        """
        self._erased_event_ids = {
            column: ids[~is_event_id(latest_data, column, ids)]
            for column, ids in own_event_ids.items()
            if latest_data
        }
        self._new_side_tables = {}
        removed_counts, shared_counts = {}, {}
        for name, part in self._side_parts.items():
            table = part.table
            is_removed = find_event_rows(table, self._erased_event_ids)
            shared_counts[name] = int((find_event_rows(table, own_event_ids) & ~is_removed).sum())
            if table.schema.describes == self._id_type:
                is_removed = self._is_own_side_row[name]
            removed_counts[name] = int(is_removed.sum())
            self._new_side_tables[name] = scrub_side_table(
                table.select_rows(~is_removed), self._scrubber
            )
        return self._sum_over_parts(removed_counts), self._sum_over_parts(shared_counts)

    def _sum_over_parts(self, row_counts: Mapping[str, int]) -> int:
        """Sum `row_counts`, by part name, over the latest version. Retractions are subtracted."""
        return sum(
            row_counts.get(name, 0) * (-1 if get_operation(name) == "retract" else 1)
            for name in self._versions[-1].parts
        )

    def _list_new_tables(self) -> list[TypedTable]:
        return list_typed_tables(self._new_datasets.values(), self._new_side_tables.values())

    def _find_stored_spelling(self, account: str) -> str:
        """Return the id under which an import would have stored `account`."""
        if not any((ids == account).any() for ids in self._known_ids):
            for ids in reversed(self._known_ids):
                (index,) = find_spelling_indices(ids, pd.Index([account]), self._id_spellings)
                if index >= 0:
                    return ids[index]
        return account

    def _infer_id_type(self) -> IdType:
        if self._datasets[0].schema.side == "source" or "item" not in self._id_types:
            return "account"
        if "account" in self._id_types:
            raise WedgeError(
                f"In {self.record.name}, that id is both an account's and an item's. Say which one "
                "to erase (--as account or --as item)."
            )
        return "item"

    def _scrub_versions(self) -> list[Version]:
        """Return the versions without the id in their import reports and mute lists.

        A muted link value that only the erased account had, such as its e-mail, is removed too.
        """
        muted_names = {name for version in self._versions for name in version.dataset_filter.mute}
        old_links: set[str] = set()
        new_links: set[str] = set()
        if muted_names:
            side_tables = [part.table for part in self._side_parts.values()]
            old_tables = list_typed_tables(self._datasets, side_tables)
            old_links = set().union(*collect_values(old_tables, "link").values())
            new_links = set().union(*collect_values(self._list_new_tables(), "link").values())
        removed_links = old_links - new_links
        account = self._request.account
        is_shared_id = self._id_types - {self._id_type} or account.lower() in new_links
        own_names = {f"{self._id_type}:{account}", *([] if is_shared_id else [account])}

        kept_names = {
            name
            for name in muted_names - own_names
            if name.lower() not in removed_links
            and self._scrubber.scrub_text(name, "the mute list") == name
        }
        return [
            replace(
                version,
                dataset_filter=replace(
                    version.dataset_filter,
                    mute=list(kept_names.intersection(version.dataset_filter.mute)),
                ),
                report=remove_cell_examples(scrub_report(version.report, self._scrubber)),
            )
            for version in self._versions
        ]

    def _check_events_remain(self, latest_data: Dataset) -> None:
        if not _has_events(latest_data, self._new_versions[-1].dataset_filter):
            raise WedgeError(
                f"Without that account, {self.record.name} would have no events. Widen its period, "
                "or delete the dataset."
            )

    def _update_rows(self, connection: sa.Connection, history: list[Version]) -> None:
        """Rewrite the event log, including changes made since it was read, and the versions."""
        if self._log_rows.read_new_rows(connection):
            self._log_statements = self._plan_log_erasure()
        for statement in self._log_statements:
            connection.execute(statement)
        for version in history:
            update = versions.update().filter_by(dataset=self.record.id, number=version.number)
            connection.execute(update.values(codecs.encode_version(version)))


def _has_events(dataset: Dataset, dataset_filter: DatasetFilter) -> bool:
    try:
        return len(apply_filter(dataset, dataset_filter).event_store) > 0
    except WedgeError:
        return False
