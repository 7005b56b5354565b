"""Commands that create and list the versions of a dataset: refresh, filter and restore."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

import pandas as pd

from wedge_core.data.dataset import Dataset
from wedge_core.data.filters import DatasetFilter, apply_filter, check_filter, get_optional_columns
from wedge_core.data.loading import DataSource
from wedge_core.data.reconciliation import ConflictPolicy
from wedge_core.errors import ConflictError, WedgeError, validate_choices
from wedge_core.store.erasure.blocklist import Blocklist
from wedge_core.store.file_store import DatasetFileStore
from wedge_core.store.records import Version
from wedge_core.workspace.ingestion import require_source_access
from wedge_core.workspace.permissions import require_role
from wedge_core.workspace.project import Project
from wedge_core.workspace.refresh_plan import (
    RefreshOptions,
    RefreshPlan,
    plan_refresh,
    remove_hidden_note,
)
from wedge_core.workspace.version_tables import (
    describe_side_changes,
    get_version,
    tabulate_replaced_events,
    tabulate_versions,
)
from wedge_core.workspace.workspace_context import WorkspaceService

# The fields of `ColumnSchema` that say how values are read, rather than which column is which.
READING_OPTIONS = (
    "decimal", "dates", "timezone", "rates", "main_currency", "id_spellings", "placeholders",
)  # fmt: skip
_REFRESH_SUMMARIES = {
    "add": "Added events",
    "replace": "Replaced the events",
    "side tables": "Changed only side tables",
}


class VersionService(WorkspaceService):
    """Belongs to the workspace, not to a project, because a damaged version cannot be opened."""

    @require_role("analyst")
    def plan_refresh(
        self,
        dataset: int | str,
        deliveries: Sequence[DataSource],
        replacing: bool = False,
        on_conflict: ConflictPolicy | None = None,
        *,
        remove_side_tables: Collection[str] = (),
        side_schema: Mapping[str, Any] | None = None,
        **reading_options: Any,
    ) -> RefreshPlan:
        """Read `deliveries` and compute their effect, storing nothing.

        A delivered side table is added, or extends the stored one of its name.

        Args:
            replacing: Whether the delivered events, and each delivered side table, replace the
                stored ones rather than add to them.
            on_conflict: How to resolve a new row that may or may not be a stored one. With None,
                such a row raises `EventConflictError`.
            remove_side_tables: Those to remove. One that is also delivered is read as a new one.
            side_schema: How to read the delivered side tables; see `apply_side_options`.
            reading_options: Those of `READING_OPTIONS` that differ from the earlier files', or that
                answer an `AmbiguousInputError`.
        """
        validate_choices("option", reading_options, READING_OPTIONS)
        validate_choices("on_conflict", {on_conflict} - {None}, get_args(ConflictPolicy))
        if isinstance(remove_side_tables, str):
            remove_side_tables = [remove_side_tables]
        if not deliveries and not remove_side_tables:
            raise WedgeError("deliveries is empty. Give at least one table.")
        dataset_id, file_store, versions = self._load_history(dataset)
        for source in deliveries:
            require_source_access(self.user, source)
            if source.events is None and source.nodes is not None:
                raise WedgeError("An account table is added together with events. Give those too.")
        options = RefreshOptions(
            replacing, on_conflict, remove_side_tables, side_schema or {}, reading_options
        )
        blocklist = Blocklist.from_database(self._context.database, dataset_id)
        with file_store.acquire_lease(versions[-1]):
            return plan_refresh(dataset_id, file_store, versions, blocklist, deliveries, options)

    @require_role("analyst")
    def commit_refresh(self, plan: RefreshPlan) -> Project:
        """Store `plan` as a new version, unless the data has changed since it was computed."""
        dataset_id, file_store, versions = self._load_history(plan.dataset_id)
        base = plan.base
        if versions[-1].number != base.number:
            raise ConflictError(
                "The dataset's data has changed meanwhile, so nothing was stored. Try again."
            )
        version = None
        if plan.has_changes:
            filtered_dataset = apply_filter(plan.result, base.dataset_filter)
            parts = plan.write_parts(file_store)
            version = Version(base.number + 1, parts, base.dataset_filter, plan.report, plan.action)
            file_store.open_merged_dataset(version.parts, plan.result)
            file_store.open_filtered_dataset(version, filtered_dataset)
        summary = f"{_REFRESH_SUMMARIES[plan.action]}: {plan.report}"
        if version and (side_changes := describe_side_changes(base.parts, version.parts)):
            summary += f" Side tables: {', '.join(side_changes)}."
        self._context.catalog.add_version(dataset_id, version, self.user.name, "import", summary)
        return self._context.open_project(dataset_id, self.user)

    @require_role("viewer")
    def list_versions(self, dataset: int | str) -> pd.DataFrame:
        """Return one row for each version, newest first."""
        _, file_store, versions = self._load_history(dataset)
        return tabulate_versions(file_store, versions)

    @require_role("viewer")
    def get_replaced_events(self, dataset: int | str, version: int | None = None) -> pd.DataFrame:
        """Return the events that corrections replaced in `version`, by default the latest."""
        _, file_store, versions = self._load_history(dataset)
        return tabulate_replaced_events(file_store, versions, version or versions[-1].number)

    @require_role("analyst")
    def restore_version(self, dataset: int | str, version: int) -> Project:
        """Make the data, side tables and filter of `version` current again, as a new version."""
        dataset_id, file_store, versions = self._load_history(dataset)
        target = get_version(versions, version)
        latest = versions[-1]
        if (target.parts, target.dataset_filter) != (latest.parts, latest.dataset_filter):
            restored = replace(target, number=latest.number + 1, action="revert")
            with file_store.acquire_lease(restored):
                if not len(file_store.open_filtered_dataset(restored).event_store):
                    raise WedgeError(f"An erasure has left version {version} without events.")
            summary = f"Restored the data of version {version}"
            self._context.catalog.add_version(
                dataset_id, restored, self.user.name, "import", summary
            )
        return self._context.open_project(dataset_id, self.user)

    @require_role("analyst")
    def set_filter(
        self, dataset: int | str, dataset_filter: DatasetFilter, base_version: int | None = None
    ) -> Project:
        """Create a version with `dataset_filter`, which hides data but deletes none.

        Args:
            base_version: The version that the user edited; a later one is a conflict.
        """
        dataset_id, file_store, versions = self._load_history(dataset)
        latest = versions[-1]
        if dataset_filter != latest.dataset_filter:
            unfiltered_dataset = _open_unfiltered(file_store, latest)
            check_filter(unfiltered_dataset, dataset_filter, latest.dataset_filter)
            version = replace(
                latest,
                number=(base_version or latest.number) + 1,
                dataset_filter=dataset_filter,
                report=remove_hidden_note(latest.report),
                action="scope",
            )
            file_store.open_filtered_dataset(
                version, apply_filter(unfiltered_dataset, dataset_filter)
            )
            # The audit trail cannot be erased, so it gets the count of muted ids and not the ids.
            description = replace(dataset_filter, mute=()) or "All events and columns."
            summary = f"{description} Muted: {len(dataset_filter.mute)}."
            self._context.catalog.add_version(dataset_id, version, self.user.name, "scope", summary)
        return self._context.open_project(dataset_id, self.user)

    @require_role("viewer")
    def parse_filter(
        self,
        dataset: int | str,
        ignore: Sequence[str] = (),
        mute: Sequence[str] = (),
        since: object = None,
        until: object = None,
    ) -> DatasetFilter:
        """Call `DatasetFilter.from_text` for a dataset, whose times may be dates or steps."""
        has_dates = self.open_unfiltered_dataset(dataset).has_dates
        return DatasetFilter.from_text(has_dates, ignore, mute, since, until)

    @require_role("viewer")
    def list_optional_columns(self, dataset: int | str) -> list[str]:
        """Return the columns that a filter can ignore."""
        return list(get_optional_columns(self.open_unfiltered_dataset(dataset)))

    @require_role("viewer")
    def open_unfiltered_dataset(self, dataset: int | str) -> Dataset:
        """Return the latest data, with all that its filter hides."""
        _, file_store, versions = self._load_history(dataset)
        return _open_unfiltered(file_store, versions[-1])

    def _load_history(self, dataset: int | str) -> tuple[int, DatasetFileStore, list[Version]]:
        record = self._context.get_record(dataset)
        versions = self._context.catalog.list_versions(record.id)
        return record.id, self._context.get_file_store(record), versions


def _open_unfiltered(file_store: DatasetFileStore, version: Version) -> Dataset:
    with file_store.acquire_lease(version):
        return file_store.open_merged_dataset(version.parts)
