"""Commands that start the preparation of a dataset version, and control background jobs."""

from wedge_core.workspace.embedding_request import DEFAULT_EMBEDDING
from wedge_core.workspace.embeddings import get_selected_request, schedule_embedding
from wedge_core.workspace.jobs import Job, JobKey
from wedge_core.workspace.permissions import SYSTEM_AUTHOR, require_role
from wedge_core.workspace.runs.results import get_current_result
from wedge_core.workspace.runs.scheduling import schedule_auto_training, schedule_scoring
from wedge_core.workspace.runs.training import find_run_to_reapply
from wedge_core.workspace.services.base import ProjectService

_PREPARATION_KEY = "preparation"


class JobService(ProjectService):
    @require_role("viewer")
    def start_preparation(self) -> None:
        """Compute this version's missing features, detections, maps and run, once per process."""
        if not self._context.has_started_preparation:
            self._schedule_preparation()
            self._context.has_started_preparation = True

    @require_role("analyst")
    def cancel_jobs(self) -> None:
        """Cancel training and, until there are detections, preparation, which can be resumed."""
        self._context.scheduler.cancel_jobs("training")
        if not self._context.study.has_detections:
            self._context.scheduler.cancel_jobs("preparation")

    def retry_job(self, key: JobKey) -> None:
        """Resubmit a failed or cancelled job. A viewer may for preparation, which pages need."""
        if key == _PREPARATION_KEY:
            self.user.require_role("viewer")
            self._schedule_preparation()
        else:
            self.user.require_role("analyst")
            self._context.scheduler.retry_job(key)

    @require_role("analyst")
    def dismiss_job(self, key: JobKey) -> None:
        """Remove the status of a failed job. That of preparation stays, as it has to be retried."""
        if key != _PREPARATION_KEY:
            self._context.scheduler.dismiss_job(key)

    @require_role("viewer")
    def wait_for_jobs(self) -> None:
        self._context.scheduler.wait_for_jobs()

    def _schedule_preparation(self) -> None:
        context = self._context
        cause = f"because data version {context.version.number} had no run"
        if run := find_run_to_reapply(context):
            schedule_scoring(context, run, SYSTEM_AUTHOR, cause)
        elif context.runs.get_current_run() is None:
            schedule_auto_training(context, SYSTEM_AUTHOR, cause)
        context.scheduler.submit_job("preparation", _PREPARATION_KEY, self._prepare_version)

    def _prepare_version(self, job: Job) -> None:
        context = self._context
        context.study.get_detections(job.report_progress)
        job.report_progress("Indexing the events", 1)
        schedule_embedding(context, get_selected_request(context, context.get_record().preferences))
        schedule_embedding(context, DEFAULT_EMBEDDING)
        get_current_result(context).precompute_evidence()
        # The previous version's lease may still have been held when this one was opened.
        context.collect_garbage()
