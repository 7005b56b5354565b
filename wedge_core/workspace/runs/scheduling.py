"""Submit training, scoring and quality checks as background jobs."""

import time
from dataclasses import dataclass

from wedge_core.models.config import TrainingConfig
from wedge_core.store.records import Run
from wedge_core.workspace.jobs import Job
from wedge_core.workspace.project_context import ProjectContext
from wedge_core.workspace.runs.results import get_result, is_run_stale
from wedge_core.workspace.runs.training import apply_run, train_run

# Training competes for the interpreter, so the page that saved a label renders first.
_AUTO_TRAINING_DELAY_SECONDS = 0.2


@dataclass(frozen=True)
class _TrainingKey:
    """`label_fingerprint` is None for automatic retraining, which reads the labels at its start."""

    config: TrainingConfig
    label_fingerprint: str | None


@dataclass(frozen=True)
class _ScoringKey:
    source_run_number: int


@dataclass(frozen=True)
class _QualityKey:
    run_number: int


def schedule_training(context: ProjectContext, config: TrainingConfig, author: str) -> None:
    """Train with `config`. A repeat with the same labels joins the job that is active."""
    key = _TrainingKey(config, context.get_annotations().labels.fingerprint)
    context.scheduler.cancel_jobs("quality")
    context.scheduler.submit_job(
        "training", key, lambda job: _update_current_run(context, job, config, author)
    )


def schedule_auto_training(context: ProjectContext, author: str, cause: str) -> None:
    """If automatic retraining is on, bring the current run up to date with the labels.

    The job compares them when it starts, so any number of changes need only one queued job.
    """

    def is_current_run_stale() -> bool:
        return is_run_stale(
            context, context.runs.get_current_run(), context.get_annotations().labels
        )

    def train_if_stale(job: Job) -> None:
        time.sleep(_AUTO_TRAINING_DELAY_SECONDS)
        if is_current_run_stale():
            _update_current_run(context, job, TrainingConfig(), author, cause)
        elif (run := context.runs.get_current_run()) and run.quality is None:
            _schedule_default_quality_check(context, run)

    # An active job may be about to replace an up-to-date run with one on superseded labels.
    is_training = context.scheduler.has_job("training", "queued", "running")
    if context.get_record().preferences.auto_retrain and (is_training or is_current_run_stale()):
        context.scheduler.cancel_jobs("quality")
        key = _TrainingKey(TrainingConfig(), None)
        context.scheduler.submit_job("training", key, train_if_stale, join_running=False)


def schedule_scoring(context: ProjectContext, source: Run, author: str, cause: str = "") -> None:
    """Score the context's data with the ranker of `source`."""
    context.scheduler.submit_job(
        "training",
        _ScoringKey(source.number),
        lambda job: apply_run(context, source, author, job.report_progress, cause),
    )


def schedule_quality_check(context: ProjectContext, run_number: int) -> None:
    def check_quality(job: Job) -> None:
        quality = get_result(context, run_number).quality(
            lambda fraction, _losses: job.report_progress("Testing on held-out groups", fraction)
        )
        context.runs.set_quality(run_number, quality)

    context.scheduler.submit_job("quality", _QualityKey(run_number), check_quality)


def _update_current_run(
    context: ProjectContext, job: Job, config: TrainingConfig, author: str, cause: str = ""
) -> None:
    """Train a run or, if no label is positive, return to the unsupervised ranking."""
    annotations = context.get_annotations()
    if not annotations.labels.has_positives:
        context.runs.clear_current_run(author, annotations.revision)
        return
    run = train_run(context, config, author, job.report_progress, job.report_losses, cause)
    # This run supersedes the failed attempts with the same configuration.
    context.scheduler.dismiss_jobs(
        lambda key: isinstance(key, _TrainingKey) and key.config == config
    )
    get_result(context, run.number).precompute_evidence()
    _schedule_default_quality_check(context, run)


def _schedule_default_quality_check(context: ProjectContext, run: Run) -> None:
    """Check a run of the default model, unless a queued job is about to replace or check it."""
    has_queued_training = context.scheduler.has_job("training", "queued")
    if run.config.model == "default" and not run.source_run_number and not has_queued_training:
        schedule_quality_check(context, run.number)
