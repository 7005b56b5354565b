"""A directory of datasets and the database of the work on them, as one user accesses them."""

import copy
import getpass
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

from wedge_core.data.dataset import Dataset
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.import_report import ImportReport
from wedge_core.data.loading import DataSource
from wedge_core.data.reconciliation import ConflictPolicy
from wedge_core.data.side_tables.reading import SideSources, name_side_sources
from wedge_core.data.sources import TableSource
from wedge_core.executors import BlockExecutor
from wedge_core.filesystem import get_workspace_directory
from wedge_core.store.backup import restore_backup
from wedge_core.store.pending import resolve_pending_directories
from wedge_core.store.user_repository import normalize_user_name
from wedge_core.workspace.ingestion import require_source_access, store_dataset
from wedge_core.workspace.notifications import Subscriber
from wedge_core.workspace.permissions import User, require_role
from wedge_core.workspace.project import Project
from wedge_core.workspace.services.admin import AdminService
from wedge_core.workspace.services.datasets import DatasetService
from wedge_core.workspace.services.erasure import ErasureService
from wedge_core.workspace.services.versions import VersionService
from wedge_core.workspace.workspace_context import WorkspaceContext, open_database


class Workspace:
    """Whoever constructs one owns its files, and so acts as an admin; see `for_user`.

    Args:
        directory: By default `WEDGE_HOME`, or the platform's user data directory.
        author: The name recorded with each change; by default the login name.
        database_url: A PostgreSQL URL; by default `WEDGE_DATABASE_URL`, or SQLite in `directory`.
    """

    def __init__(
        self,
        directory: Path | None = None,
        author: str | None = None,
        database_url: str | None = None,
        executor: BlockExecutor | None = None,
    ) -> None:
        self.directory = Path(directory or get_workspace_directory()).absolute()
        self.executor = executor or BlockExecutor.from_environment()
        self.user = User(author or getpass.getuser())
        self._context = WorkspaceContext(self.directory, database_url, self.executor)
        resolve_pending_directories(self.directory, self._context.catalog)

    @classmethod
    def from_backup(
        cls, file: Path, directory: Path | None = None, database_url: str | None = None
    ) -> Self:
        """Restore the backup `file` into an empty `directory` and an empty database."""
        directory = Path(directory or get_workspace_directory()).absolute()
        database = open_database(directory, database_url, schema_revision=None)
        try:
            restore_backup(database, directory, Path(file), getpass.getuser())
        finally:
            database.close()
        return cls(directory, database_url=database_url)

    @require_role("admin")
    def for_user(self, name: str) -> Self:
        """Return this workspace, with its open projects, limited to the role of the user `name`."""
        workspace = copy.copy(self)
        workspace.user = User(normalize_user_name(name), self._context.users)
        return workspace

    @property
    def datasets(self) -> DatasetService:
        return DatasetService(self._context, self.user)

    @property
    def versions(self) -> VersionService:
        return VersionService(self._context, self.user)

    @property
    def erasure(self) -> ErasureService:
        return ErasureService(self._context, self.user)

    @property
    def admin(self) -> AdminService:
        return AdminService(self._context, self.user)

    def subscribe(self, subscriber: Subscriber) -> Callable[[], None]:
        """See `ChangeNotifier.subscribe`. A notification carries no data, so it needs no role."""
        return self._context.notifier.subscribe(subscriber)

    def close(self) -> None:
        """Cancel all jobs, wait for them to stop, and close the database connections."""
        self._context.close()

    # The interface of docs/python.md

    @require_role("viewer")
    def open(self, name: int | str) -> Project:
        """Open the latest version of the dataset with this name or id."""
        return self._context.open_project(name, self.user)

    @require_role("analyst")
    def delivery(
        self,
        events: TableSource | Any = None,
        nodes: TableSource | None = None,
        *,
        encoding: str = "utf-8",
        sheet: str | None = None,
        node_sheet: str | None = None,
        header: bool | None = None,
        side_tables: SideSources | None = None,
    ) -> DataSource:
        """Describe tables to import. Paths and queries, which the server reads, need an admin."""
        source = DataSource(
            events,
            nodes,
            encoding,
            sheet,
            node_sheet,
            header,
            side_tables=name_side_sources(side_tables or {}),
        )
        require_source_access(self.user, source)
        return source

    @require_role("analyst")
    def add(
        self, name: str, dataset: Dataset, dataset_filter: DatasetFilter | None = None
    ) -> Project:
        """Store `dataset`. The same data under the same `name` opens the existing dataset."""
        return store_dataset(
            self._context, self.user, name, dataset, dataset_filter or DatasetFilter()
        )

    @require_role("analyst")
    def add_events(
        self,
        name: int | str,
        deliveries: Sequence[DataSource],
        replacing: bool = False,
        on_conflict: ConflictPolicy | None = None,
        **options: Any,
    ) -> tuple[Project, ImportReport]:
        """Add all of `deliveries`, or none. `VersionService.plan_refresh` has the arguments."""
        plan = self.versions.plan_refresh(name, deliveries, replacing, on_conflict, **options)
        return self.versions.commit_refresh(plan), plan.report

    @require_role("analyst")
    def add_side_tables(
        self,
        name: int | str,
        side_tables: SideSources,
        replacing: bool = False,
        on_conflict: ConflictPolicy | None = None,
        **options: Any,
    ) -> tuple[Project, ImportReport]:
        """Like `add_events`, for `side_tables` alone. Each is added, or extends its namesake."""
        deliveries = [self.delivery(side_tables=side_tables)]
        return self.add_events(name, deliveries, replacing, on_conflict, **options)

    @require_role("analyst")
    def remove_side_table(self, name: int | str, table_name: str) -> Project:
        """Create a version without the side table. Earlier versions keep it."""
        return self.add_events(name, [], remove_side_tables=[table_name])[0]
