"""Commands that start, approve, restore and reproduce runs."""

from wedge_core.analysis.result import RankingResult
from wedge_core.executors import ProgressCallback, ignore_progress
from wedge_core.models.config import TrainingConfig
from wedge_core.store.records import Run
from wedge_core.workspace.permissions import require_role
from wedge_core.workspace.runs.recovery import repair_run, reproduce_run
from wedge_core.workspace.runs.scheduling import (
    schedule_quality_check,
    schedule_scoring,
    schedule_training,
)
from wedge_core.workspace.services.base import ProjectService


class RunService(ProjectService):
    @require_role("viewer")
    def get_run(self, number: int) -> Run:
        return self._context.runs.get_run(number)

    @require_role("viewer")
    def require_model(self, number: int) -> None:
        """Raise unless the run `number` exists and its files have not been pruned."""
        self._context.runs.read_model_arrays(repair_run(self._context, self.get_run(number)))

    @require_role("analyst")
    def start_training(self, config: TrainingConfig | None = None) -> None:
        """Train in the background. With no positive label, return to the unsupervised ranking."""
        schedule_training(self._context, config or TrainingConfig(), self.user.name)

    @require_role("analyst")
    def start_quality_check(self, number: int) -> None:
        schedule_quality_check(self._context, number)

    @require_role("analyst")
    def set_approval(self, number: int, is_approved: bool) -> None:
        """Approve a run, which exempts it from pruning, or withdraw its approval."""
        self._context.runs.set_approval(self.get_run(number), is_approved, self.user.name)

    @require_role("analyst")
    def restore_run(self, number: int) -> None:
        """Make a run current. One from another version is approved, and applied as a job."""
        context = self._context
        run = repair_run(context, self.get_run(number))
        context.runs.read_model_arrays(run)  # raises if its files were pruned
        if run.version == context.version.number:
            context.runs.set_current_run(run, self.user.name)
        else:
            self.set_approval(number, True)
            schedule_scoring(context, self.get_run(number), self.user.name)

    @require_role("analyst")
    def reproduce_run(
        self, number: int, progress: ProgressCallback = ignore_progress
    ) -> tuple[RankingResult, bool]:
        """Recompute a run, restoring any pruned files; also return whether it ranks the same."""
        return reproduce_run(self._context, self.get_run(number), self.user.name, progress)
