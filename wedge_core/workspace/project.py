"""One user's handle on one version of a stored dataset."""

from collections.abc import Callable, Sequence
from typing import Self

import pandas as pd

from wedge_core.analysis.backtest import (
    BacktestResult,
    parse_cutoff,
    run_backtest,
    select_known_verdicts,
)
from wedge_core.analysis.label_input import read_side_verdicts
from wedge_core.analysis.leakage.columns import resolve_known_before
from wedge_core.executors import ProgressCallback, ignore_progress
from wedge_core.models.config import TrainingConfig
from wedge_core.store import audit
from wedge_core.store.records import Run
from wedge_core.workspace.jobs import JobStatus
from wedge_core.workspace.permissions import User, require_role
from wedge_core.workspace.project_context import ProjectContext
from wedge_core.workspace.runs.results import compute_drift_table
from wedge_core.workspace.runs.training import apply_run, train_run
from wedge_core.workspace.services.embeddings import EmbeddingService
from wedge_core.workspace.services.jobs import JobService
from wedge_core.workspace.services.labels import LabelService
from wedge_core.workspace.services.runs import RunService
from wedge_core.workspace.services.team import TeamService
from wedge_core.workspace.snapshot import ProjectSnapshot


class Project:
    """Reads go through the snapshot that `desk` returns, and writes through the services."""

    def __init__(
        self, context: ProjectContext, user: User, name: str, idempotency_key: str | None = None
    ) -> None:
        self._context = context
        self.user = user
        self.name = name
        self.id = context.dataset_id
        self.version = context.version
        self.dataset = context.dataset
        self.study = context.study
        self.labelling = LabelService(context, user, idempotency_key)
        self.team = TeamService(context, user, idempotency_key)
        self.runs = RunService(context, user)
        self.embeddings = EmbeddingService(context, user)
        self.jobs = JobService(context, user)

    def desk(self) -> ProjectSnapshot:
        """Return a snapshot of the project as this user may see it now."""
        return ProjectSnapshot.from_context(self._context, self.user)

    def with_idempotency_key(self, key: str) -> Self:
        """Return a handle for one command, which has no further effect if repeated with `key`."""
        return type(self)(self._context, self.user, self.name, key)

    def get_job_statuses(self) -> tuple[JobStatus, ...]:
        """Return the statuses without a query, and so without a role check."""
        return self._context.scheduler.get_statuses()

    @require_role("analyst")
    def export_content(self, description: str, build_content: Callable[[], bytes]) -> bytes:
        """Audit an export before returning it. `description` must not name an account."""
        content = build_content()
        audit.record_export(self._context.database, self.user.name, description, self.id)
        return content

    # The synchronous commands of docs/python.md

    @require_role("analyst")
    def train(
        self, config: TrainingConfig | None = None, progress: ProgressCallback = ignore_progress
    ) -> Run:
        """Train on the team's labels, and make the result the current run."""
        return train_run(self._context, config or TrainingConfig(), self.user.name, progress)

    @require_role("analyst")
    def apply(self, run: int, progress: ProgressCallback = ignore_progress) -> Run:
        """Score this version with the ranker of the run numbered `run`, and approve that run."""
        source = self.runs.get_run(run)
        return apply_run(self._context, source, self.user.name, progress, approve_source=True)

    @require_role("analyst")
    def set_auto_retrain(self, enabled: bool) -> None:
        self._context.catalog.set_auto_retrain(self.id, enabled, self.user.name)

    @require_role("viewer")
    def drift(self, run: Run) -> pd.DataFrame:
        """Return the features that have shifted since the ranker of `run` was trained."""
        return compute_drift_table(self._context, run)

    @require_role("analyst")
    def backtest(
        self,
        until: object,
        k: int = 50,
        progress: ProgressCallback = ignore_progress,
        *,
        verdicts_from: str | None = None,
        include_undated: Sequence[str] | str | bool = (),
        known_before: Sequence[str] | str = (),
    ) -> BacktestResult:
        """Train on the labels known at `until`, and evaluate on the frauds confirmed later.

        A label dates from its commit or, if it was imported with a date, from that date.

        Args:
            verdicts_from: A side table of outcomes, whose dated rows add to the team's verdicts.
            include_undated: The undated attributes and side tables to use; True for all.
            known_before: Columns to treat as confirmed, besides those that the team confirmed.
        """
        cutoff = parse_cutoff(until, self.dataset)
        latest = self._context.get_annotations()
        past = self._context.get_annotations(self._context.event_log.get_revision_at(cutoff))
        known_verdicts = past.training_verdicts | {
            account: verdict
            for account, verdict in latest.training_verdicts.items()
            if (date := latest.consensus[account].deciding_entry.value.get("confirmed"))
            and date <= cutoff
        }
        final_verdicts = latest.training_verdicts
        if verdicts_from:
            outcomes, dates = read_side_verdicts(self.dataset, verdicts_from)
            known_verdicts = select_known_verdicts(outcomes, dates, cutoff) | known_verdicts
            final_verdicts = outcomes | final_verdicts
        confirmed = latest.labels.known_before | resolve_known_before(self.dataset, known_before)
        return run_backtest(
            self.study,
            cutoff,
            list(past.groups.values()),
            known_verdicts,
            final_verdicts,
            k,
            progress,
            include_undated=include_undated,
            known_before=confirmed,
        )
