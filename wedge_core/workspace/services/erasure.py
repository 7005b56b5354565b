"""Erase an id across a workspace: choose the datasets, preview the change, and commit it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import get_args

import sqlalchemy as sa

from wedge_core.errors import DamagedFileError, WedgeError, format_examples, validate_choices
from wedge_core.executors import ignore_progress
from wedge_core.store.database import Database
from wedge_core.store.erasure.blocklist import ALL_DATASETS, block_id, unblock_id
from wedge_core.store.erasure.dataset import DatasetErasure, ErasureRequest
from wedge_core.store.erasure.mentions import (
    IdType,
    MentionScrubber,
    is_distinctive,
    is_globally_unique,
)
from wedge_core.store.erasure.summary import ErasureSummary
from wedge_core.store.pending import resolve_pending_directories
from wedge_core.store.schema import audit
from wedge_core.workspace.permissions import require_role
from wedge_core.workspace.runs.training import apply_run, find_run_to_reapply
from wedge_core.workspace.workspace_context import WorkspaceService


@dataclass(frozen=True)
class ErasureReport:
    """What an erasure changes and what it leaves, by dataset.

    Attributes:
        needs_dataset_choice: Whether the id is in several datasets, where it may mean different
            accounts, and none was named.
        audit_mention_count: Entries of the audit trail, which cannot be changed, that have the id.
    """

    summaries: list[ErasureSummary]
    needs_dataset_choice: bool
    audit_mention_count: int

    @property
    def changed_datasets(self) -> list[str]:
        return [summary.name for summary in self.summaries if summary.has_changes]

    def list_changes(self) -> list[str]:
        return [f"{s.name}: {s.describe_changes()}" for s in self.summaries if s.has_changes]

    def list_remaining(self) -> list[str]:
        lines = [f"{s.name}: {text}" for s in self.summaries if (text := s.describe_remaining())]
        if self.audit_mention_count:
            lines.append(
                f"the audit trail: entries that name this id ({self.audit_mention_count:,})"
            )
        return lines

    def check_dataset_choice(self) -> None:
        if self.needs_dataset_choice:
            names = [s.name for s in self.summaries if s.contains_id or s.was_erased]
            raise WedgeError(
                f"Nothing was erased: that id is known in {format_examples(names)}, where it may "
                "mean different accounts. Name each dataset to erase it from (--dataset)."
            )


class ErasureService(WorkspaceService):
    @require_role("admin")
    def preview_erasure(
        self,
        account: str,
        datasets: Collection[int | str] | None = None,
        id_type: IdType | None = None,
        locations: Collection[str] = (),
    ) -> ErasureReport:
        """Return what `erase_account` would change and leave, changing nothing."""
        _, report = self._prepare_erasures(ErasureRequest(account, id_type, locations), datasets)
        return report

    @require_role("admin")
    def erase_account(
        self,
        account: str,
        datasets: Collection[int | str] | None = None,
        id_type: IdType | None = None,
        locations: Collection[str] = (),
    ) -> ErasureReport:
        """Erase `account` permanently, and block it in later imports.

        Args:
            datasets: Where to erase it. By default a globally unique id is erased everywhere, and
                another id in the only dataset that has it.
            id_type: See `ErasureRequest`.
            locations: See `ErasureRequest`.
        """
        context = self._context
        request = ErasureRequest(account, id_type, locations)
        erasures, report = self._prepare_erasures(request, datasets)
        report.check_dataset_choice()
        for erasure, summary in zip(erasures, report.summaries, strict=True):
            if summary.has_changes:
                context.close_project(summary.dataset_id)
                erasure.commit_changes(self.user.name)
            elif not summary.contains_id and erasure.record.preferences.erasure_version:
                erasure.purge_files()  # completes an earlier erasure that was interrupted
        if datasets is None and is_globally_unique(account):
            _block_in_all_datasets(context.database, request, report)
        resolve_pending_directories(context.directory, context.catalog)
        context.database.reclaim_space()
        for summary in report.summaries:
            if summary.has_changes:
                self._reapply_pinned_run(summary.dataset_id)
        return report

    @require_role("admin")
    def lift_erasure(self, account: str, datasets: Collection[int | str] = ()) -> None:
        """Let later imports contain `account` again. The erased data is not restored."""
        dataset_ids = [self._context.get_record(dataset).id for dataset in datasets]
        unblock_id(self._context.database, account, dataset_ids, self.user.name)

    def _prepare_erasures(
        self, request: ErasureRequest, datasets: Collection[int | str] | None
    ) -> tuple[list[DatasetErasure], ErasureReport]:
        """Compute the changes to `datasets`, and the mentions that remain in all datasets."""
        context = self._context
        if not request.account.strip():
            raise WedgeError("account is empty. Name the account to erase.")
        validate_choices("id_type", {request.id_type} - {None}, get_args(IdType))
        dataset_ids = None if datasets is None else [context.get_record(d).id for d in datasets]
        erasures = []
        for record in context.catalog.list_datasets():
            try:
                context.repair_runs(record)
                file_store = context.get_file_store(record)
                erasures.append(DatasetErasure(context.database, record, file_store, request))
            except DamagedFileError:
                if dataset_ids is None or record.id in dataset_ids:
                    raise
        return erasures, _prepare_changes(context.database, erasures, request, dataset_ids)

    def _reapply_pinned_run(self, dataset_id: int) -> None:
        record = self._context.get_record(dataset_id)
        if record.current_run_number is None:
            return
        project_context = self._context.open_project_context(record)
        if run := find_run_to_reapply(project_context):
            apply_run(project_context, run, self.user.name, ignore_progress, "after an erasure")


def _prepare_changes(
    database: Database,
    erasures: list[DatasetErasure],
    request: ErasureRequest,
    dataset_ids: Collection[int] | None,
) -> ErasureReport:
    """Prepare `erasures`, one per dataset, selecting `dataset_ids` or the default."""
    account = request.account
    needs_dataset_choice = False
    if dataset_ids is None and is_globally_unique(account):
        dataset_ids = [erasure.record.id for erasure in erasures]
    elif dataset_ids is None:
        matching_ids = [e.record.id for e in erasures if e.contains_id or e.was_erased]
        needs_dataset_choice = len(matching_ids) > 1
        dataset_ids = [] if needs_dataset_choice else matching_ids
    summaries = [erasure.prepare_changes(erasure.record.id in dataset_ids) for erasure in erasures]
    locations = {name for s in summaries for name in (*s.erased_mentions, *s.remaining_mentions)}
    if unknown := set(request.locations) - locations:
        raise WedgeError(
            f"That id is not mentioned in {format_examples(unknown)}. "
            f"Its locations are: {format_examples(locations) or 'none'}."
        )
    return ErasureReport(summaries, needs_dataset_choice, _count_audit_mentions(database, account))


def _block_in_all_datasets(
    database: Database, request: ErasureRequest, report: ErasureReport
) -> None:
    """Keep a globally unique id out of every dataset, including those loaded later."""
    id_types = {summary.id_type for summary in report.summaries if summary.has_changes}
    with database.write_transaction() as connection:
        for id_type in id_types:
            block_id(connection, ALL_DATASETS, request.account, id_type, request.locations)


def _count_audit_mentions(database: Database, account: str) -> int:
    """A short number is not searched for: the trail is full of counts and run numbers."""
    if not is_distinctive(account):
        return 0
    text = audit.c.summary + " " + audit.c.author
    with database.read_transaction() as connection:
        texts = connection.scalars(sa.select(text).where(text.icontains(account, autoescape=True)))
        return sum(map(MentionScrubber(account, []).has_mention, texts))
