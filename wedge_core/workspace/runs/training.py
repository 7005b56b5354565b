"""Create a run, by training on the current labels or by applying an earlier run's ranker."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from wedge_core.analysis.result import RankingResult, train_result
from wedge_core.executors import ProgressCallback
from wedge_core.models.config import TrainingConfig
from wedge_core.models.ranker import StepCallback
from wedge_core.store.records import Run
from wedge_core.workspace.annotations import AnnotationState
from wedge_core.workspace.project_context import ProjectContext
from wedge_core.workspace.runs.inputs import (
    get_transformer_path,
    score_with_run,
    write_ids,
    write_transformer,
)
from wedge_core.workspace.runs.recovery import repair_run


def train_run(
    context: ProjectContext,
    config: TrainingConfig,
    author: str,
    progress: ProgressCallback,
    on_step: StepCallback | None = None,
    cause: str = "",
) -> Run:
    """Train on the latest labels and store the result as the current run.

    Args:
        cause: For the audit trail: why the run started, if `author` did not request it.
    """
    context.study.get_features(progress)  # may take long, so the labels are read afterwards
    annotations = context.get_annotations()
    annotations.labels.require_positives()
    groups = list(annotations.groups.values())
    result = train_result(
        context.study,
        groups,
        annotations.training_verdicts,
        config,
        progress,
        on_step,
        known_before=annotations.labels.known_before,
    )
    progress("Saving", 1)
    run = _build_run(context, annotations, config, author)
    write_transformer(context.file_store, context.study, run.transformer_path)
    return _store_run(context, run, result, result.ranker.to_arrays(), cause)


def apply_run(
    context: ProjectContext,
    source: Run,
    author: str,
    progress: ProgressCallback,
    cause: str = "",
    approve_source: bool = False,
) -> Run:
    """Score the context's data with the ranker of `source`, and store that as the current run.

    Args:
        approve_source: Whether to approve `source`, once scoring has succeeded.
    """
    source = repair_run(context, source)
    annotations = context.get_annotations()
    result = score_with_run(context, source, context.study, annotations, progress)
    if approve_source:
        context.runs.set_approval(source, True, author)
    run = replace(
        _build_run(context, annotations, source.config, author),
        training_version=source.training_version,
        transformer_path=source.transformer_path,
        source_run_number=source.source_run_number or source.number,
    )
    return _store_run(context, run, result, context.runs.read_model_arrays(source), cause)


def find_run_to_reapply(context: ProjectContext) -> Run | None:
    """Return the run that an erasure or a restored version displaced, if its ranker stays in use.

    It stays if it is approved or automatic retraining is off. Otherwise a new run replaces it.
    """
    record = context.get_record()
    if (
        context.version.action not in ("erasure", "revert")
        or record.current_run_number is None
        or context.runs.get_current_run()
    ):
        return None
    run = context.runs.get_run(record.current_run_number)
    source = context.runs.get_run(run.source_run_number or run.number)
    is_pinned = run.is_approved or source.is_approved or not record.preferences.auto_retrain
    return run if run.directory and is_pinned else None


def _build_run(
    context: ProjectContext, annotations: AnnotationState, config: TrainingConfig, author: str
) -> Run:
    return Run(
        version=context.version.number,
        revision=annotations.revision,
        config=config,
        group_count=len(annotations.groups),
        verdict_count=len(annotations.training_verdicts),
        training_version=context.version.number,
        transformer_path=get_transformer_path(context.version.number),
        ignored_columns=list(context.dataset.schema.ignore),
        author=author,
    )


def _store_run(
    context: ProjectContext,
    run: Run,
    result: RankingResult,
    model_arrays: Mapping[str, np.ndarray],
    cause: str,
) -> Run:
    run = replace(run, held_out_columns=result.held_out_columns)
    write_ids(context.file_store, context.study, context.version.number)
    # A page that sees the commit waits on this lock, and so never reads the result from disk.
    with context.result_build_lock:
        run = context.runs.add_run(run, result.raw_ranking, result.labels, model_arrays, cause)
        context.cache_result(run.number, result)
    return run
