"""The state of a workspace that all of its users share. It checks no roles."""

import os
import threading
from dataclasses import dataclass
from pathlib import Path

from wedge_core.errors import DamagedFileError, WedgeError, format_examples
from wedge_core.executors import BlockExecutor
from wedge_core.store.catalog import Catalog
from wedge_core.store.database import Database
from wedge_core.store.file_store import DatasetFileStore
from wedge_core.store.records import DatasetRecord
from wedge_core.store.run_repository import RunRepository
from wedge_core.store.user_repository import UserRepository
from wedge_core.workspace.jobs import JobScheduler
from wedge_core.workspace.notifications import ChangeNotifier
from wedge_core.workspace.permissions import User
from wedge_core.workspace.project import Project
from wedge_core.workspace.project_context import ProjectContext
from wedge_core.workspace.runs.recovery import find_damaged_run_files, repair_run

_MAX_IDLE_PROJECTS = 8


class WorkspaceContext:
    """Holds the database and one `ProjectContext` for each open dataset."""

    def __init__(self, directory: Path, database_url: str | None, executor: BlockExecutor) -> None:
        self.directory = directory
        self.executor = executor
        self.database = open_database(directory, database_url, "head")
        self.catalog = Catalog(self.database)
        self.users = UserRepository(self.database)
        self.notifier = ChangeNotifier(directory / ".last-commit")
        self.database.add_commit_listener(self.notifier.publish_commit)
        self._projects: dict[int, ProjectContext] = {}  # the most recently used is last
        self._closed_schedulers: dict[int, list[JobScheduler]] = {}
        self._lock = threading.Lock()

    def get_record(self, dataset: int | str) -> DatasetRecord:
        """Look up a dataset by its id, its name, or its id as text."""
        if isinstance(dataset, int):
            return self.catalog.get_dataset(dataset)
        records = self.catalog.list_datasets()
        by_key = {str(r.id): r for r in records} | {r.name: r for r in records}
        if record := by_key.get(dataset.strip()):
            return record
        names = format_examples([record.name for record in records], 10) or "none yet"
        raise WedgeError(f"There is no dataset {dataset!r}. This workspace has {names}.")

    def get_file_store(self, record: DatasetRecord) -> DatasetFileStore:
        directory = self.directory / "datasets" / record.directory_name
        if not directory.is_dir():
            raise WedgeError(
                f"The files of {record.name} are not in this workspace's directory. Set WEDGE_HOME "
                "to the one that belongs with this database."
            )
        return DatasetFileStore(directory)

    def open_project(self, dataset: int | str, user: User) -> Project:
        record = self.get_record(dataset)
        return Project(self.open_project_context(record), user, record.name)

    def open_project_context(self, record: DatasetRecord) -> ProjectContext:
        """Return the context of the latest version, cancelling the jobs of an earlier one."""
        with self._lock:
            context = self._projects.pop(record.id, None)
            if context and context.version.number < record.version:
                self._close_scheduler(context)
                context = None  # releases its lease, unless a handle still uses it
            if context is None:
                version = self.catalog.list_versions(record.id)[-1]
                file_store = self.get_file_store(record)
                context = ProjectContext(
                    self.database, record.id, version, file_store, self.executor, self.notifier
                )
                context.collect_garbage()
            self._projects[record.id] = context
            idle_ids = [id_ for id_, c in self._projects.items() if c.scheduler.is_idle]
            for dataset_id in idle_ids[:-_MAX_IDLE_PROJECTS]:
                del self._projects[dataset_id]
        return context

    def close_project(self, dataset_id: int) -> None:
        """Cancel the jobs on every version of the dataset, and wait for them to stop."""
        with self._lock:
            if context := self._projects.pop(dataset_id, None):
                self._close_scheduler(context)
            schedulers = self._closed_schedulers.pop(dataset_id, [])
        for scheduler in schedulers:
            scheduler.wait_for_jobs()

    def close(self) -> None:
        for dataset_id in {*self._projects, *self._closed_schedulers}:
            self.close_project(dataset_id)
        self.database.close()

    def verify_data(self, record: DatasetRecord) -> None:
        """Raise `DamagedFileError` if the truth or a part of any version fails its checksum."""
        file_store = self.get_file_store(record)
        versions = self.catalog.list_versions(record.id)
        part_names = {name for version in versions for name in version.parts}
        file_store.verify_parts(part_names, verify_checksums=True)
        if truth_path := record.preferences.truth_path:
            file_store.verify_directory(truth_path, verify_checksums=True)

    def has_damaged_data(self, record: DatasetRecord) -> bool:
        try:
            self.verify_data(record)
        except DamagedFileError:
            return True
        return False

    def repair_runs(self, record: DatasetRecord) -> None:
        """Rebuild or prune each damaged run; raise if an approved one cannot be rebuilt."""
        file_store = self.get_file_store(record)
        runs = RunRepository(self.database, record.id, file_store)
        for run in runs.list_runs(with_files=True):
            if find_damaged_run_files(file_store, run):
                context = self.open_project_context(record)
                try:
                    repair_run(context, runs.get_run(run.number))
                except DamagedFileError:
                    if runs.get_run(run.number).directory:
                        raise

    def _close_scheduler(self, context: ProjectContext) -> None:
        context.scheduler.close()
        schedulers = [*self._closed_schedulers.get(context.dataset_id, []), context.scheduler]
        self._closed_schedulers[context.dataset_id] = [s for s in schedulers if not s.is_idle]


@dataclass(frozen=True)
class WorkspaceService:
    """The base of the services whose `dataset` arguments are a dataset's name or id."""

    _context: WorkspaceContext
    user: User


def open_database(directory: Path, url: str | None, schema_revision: str | None) -> Database:
    """Create the workspace's directories, and open its database at `schema_revision`."""
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        # An existing `directory` may be readable by other users.
        (directory / "datasets").mkdir(mode=0o700, exist_ok=True)
        url = url or os.environ.get("WEDGE_DATABASE_URL")
        return Database(directory / "wedge.db", url, schema_revision)
    except OSError as error:
        raise WedgeError(
            f"Cannot keep a workspace in {directory}: {error.strerror}. "
            "Set WEDGE_HOME to a writable directory."
        ) from error
