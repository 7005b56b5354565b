"""Commands that list, import, rename and delete datasets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import pandas as pd

from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.dataset import Dataset
from wedge_core.data.filters import DatasetFilter, apply_filter
from wedge_core.data.labels import Verdict
from wedge_core.data.loading import DataSource, ignore_columns
from wedge_core.data.outcomes import OutcomeValues
from wedge_core.data.side_tables.outcomes import get_outcome_truth, read_side_outcomes
from wedge_core.data.side_tables.schema import apply_side_options
from wedge_core.data.tables import normalize_name
from wedge_core.errors import WedgeError, validate_choices
from wedge_core.evaluation.metrics import check_truth_ids
from wedge_core.executors import ProgressCallback, ignore_progress
from wedge_core.filesystem import remove_directory
from wedge_core.formatting import format_count
from wedge_core.store.records import DatasetRecord
from wedge_core.workspace.ingestion import require_source_access, store_dataset
from wedge_core.workspace.permissions import require_role
from wedge_core.workspace.project import Project
from wedge_core.workspace.workspace_context import WorkspaceService

OutcomeUsage = Literal["truth", "fraud", "verdicts"]


@dataclass(frozen=True)
class OutcomeOption:
    """How to use an outcome column of the imported tables, or a side table of outcomes.

    In most exports 0 means "not known to be fraud", so only the usage "verdicts" clears accounts.
    """

    column: str
    usage: OutcomeUsage
    named_values: OutcomeValues | None = None


class DatasetService(WorkspaceService):
    @require_role("viewer")
    def list_records(self) -> list[DatasetRecord]:
        return self._context.catalog.list_datasets()

    @require_role("viewer")
    def get_record(self, dataset: int | str) -> DatasetRecord:
        return self._context.get_record(dataset)

    @require_role("analyst")
    def has_damaged_data(self, dataset: int | str) -> bool:
        """Return whether its truth, or a part of any version, fails its checksum."""
        return self._context.has_damaged_data(self._context.get_record(dataset))

    @require_role("analyst")
    def import_dataset(
        self,
        name: str,
        source: DataSource,
        schema: ColumnSchema,
        filter_options: Mapping[str, Any] | None = None,
        outcome: OutcomeOption | None = None,
        progress: ProgressCallback = ignore_progress,
    ) -> Project:
        """Read and validate everything, and then store it as a new dataset.

        Args:
            filter_options: The keyword arguments of `DatasetFilter.from_text`.
        """
        require_source_access(self.user, source)
        table_name = outcome and _find_side_table_name(source, outcome.column)
        if table_name:
            purpose = {f"{table_name}.purpose": "outcomes"}
            schema = replace(schema, side_tables=apply_side_options(schema.side_tables, purpose))
        elif outcome:
            schema = ignore_columns(schema, outcome.column)
        dataset = source.load_dataset(schema, self._context.executor, progress)
        dataset_filter = DatasetFilter.from_text(dataset.has_dates, **(filter_options or {}))
        if outcome is None:
            return store_dataset(self._context, self.user, name, dataset, dataset_filter)

        dates: dict[str, float] = {}
        if table_name:
            is_bad, dates = _read_outcome_table(dataset, table_name, outcome.usage)
        else:
            is_bad = source.read_outcome(outcome.column, dataset.schema, outcome.named_values)
        if not is_bad.any():
            subject = "Side table" if table_name else "Column"
            raise WedgeError(
                f"{subject} {outcome.column!r} marks no account as bad. Choose another."
            )
        if outcome.usage == "fraud":
            is_bad = is_bad[is_bad]
        check_truth_ids(is_bad, apply_filter(dataset, dataset_filter).accounts)
        project = store_dataset(self._context, self.user, name, dataset, dataset_filter)
        if outcome.usage == "truth":
            project.labelling.set_truth(is_bad)
        else:
            project.labelling.import_verdicts(_to_verdicts(is_bad), dates)
        return project

    @require_role("analyst")
    def import_outcomes(
        self, dataset: int | str, table_name: str, usage: OutcomeUsage = "fraud"
    ) -> str:
        """Take a stored side table of outcomes as dated verdicts or as truth; return a message.

        An account on which anyone has given a verdict by hand is skipped.
        """
        validate_choices("usage", [usage], get_args(OutcomeUsage))
        record = self._context.get_record(dataset)
        context = self._context.open_project_context(record)
        project = Project(context, self.user, record.name)
        # A period would hide the later outcomes, which a backtest measures against.
        unfiltered_dataset = context.file_store.open_merged_dataset(context.version.parts)
        is_bad, dates = _read_outcome_table(unfiltered_dataset, table_name, usage)
        if usage == "truth":
            project.labelling.set_truth(is_bad)
            return f"Set the truth for {format_count(len(is_bad), 'account')}."
        manual_ids = [
            account
            for account, consensus in context.get_annotations().consensus.items()
            if consensus.settlement or any("confirmed" not in o.value for o in consensus.opinions)
        ]
        verdicts = _to_verdicts(is_bad[is_bad] if usage == "fraud" else is_bad)
        skipped_count = sum(verdicts.pop(account, None) is not None for account in manual_ids)
        message = "No verdict to import on an account in the data."
        if (project.dataset.find_account_indices(verdicts) >= 0).any():
            message = project.labelling.import_verdicts(verdicts, dates)
        if skipped_count:
            message += (
                f" The verdicts given by hand stay on {format_count(skipped_count, 'account')}."
            )
        return message

    @require_role("analyst")
    def rename_dataset(self, dataset: int | str, name: str) -> None:
        dataset_id = self._context.get_record(dataset).id
        self._context.catalog.rename_dataset(dataset_id, name, self.user.name)

    @require_role("admin")
    def delete_dataset(self, dataset: int | str) -> None:
        """Delete a dataset with its labels, runs and caches. Its audit trail remains."""
        context = self._context
        record = context.get_record(dataset)
        context.close_project(record.id)
        context.catalog.delete_dataset(record.id, self.user.name)
        remove_directory(context.get_file_store(record).directory)
        context.database.reclaim_space()


def _find_side_table_name(source: DataSource, name: str) -> str | None:
    return {normalize_name(n): n for n in source.side_tables}.get(normalize_name(name))


def _read_outcome_table(
    dataset: Dataset, name: str, usage: OutcomeUsage
) -> tuple[pd.Series, dict[str, float]]:
    """Return whether each account is bad, and the dates of those outcomes that have one."""
    if usage == "truth":
        return get_outcome_truth(dataset, name), {}
    outcomes = read_side_outcomes(dataset, name)
    return outcomes["is_bad"], outcomes["time"].dropna().to_dict()


def _to_verdicts(is_bad: pd.Series) -> dict[str, Verdict]:
    return {account: "fraud" if value else "cleared" for account, value in is_bad.items()}
