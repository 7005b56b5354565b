"""Recompute a stored run, to verify it or to rebuild files that were pruned or damaged."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from wedge_core.analysis.result import RankingResult, train_result
from wedge_core.data.id_index import find_indices
from wedge_core.errors import DamagedFileError
from wedge_core.executors import ProgressCallback, ignore_progress
from wedge_core.models.ranking import Ranking
from wedge_core.store.file_store import DatasetFileStore
from wedge_core.store.records import Run, get_ids_path
from wedge_core.store.run_repository import compute_ranking_digest
from wedge_core.workspace.annotations import AnnotationState
from wedge_core.workspace.permissions import SYSTEM_AUTHOR
from wedge_core.workspace.project_context import ProjectContext
from wedge_core.workspace.runs.inputs import (
    read_account_ids,
    score_with_run,
    write_ids,
    write_transformer,
)


def reproduce_run(
    context: ProjectContext, run: Run, author: str, progress: ProgressCallback
) -> tuple[RankingResult, bool]:
    """Recompute `run` from its data, labels and config; also return whether it ranks the same.

    A pruned run that ranks the same gets its files back.
    """
    context.file_store.verify_parts(context.get_version(run.version).parts, verify_checksums=True)
    repair_run(context, run)
    result, model_arrays = _recompute_run(context, run, progress)
    is_identical = compute_ranking_digest(result.ranking) == run.digest
    if is_identical and run.directory is None:
        _write_missing_inputs(context, run)
        context.runs.replace_files(run, result.raw_ranking, model_arrays, author)
    return result, is_identical


def find_damaged_run_files(file_store: DatasetFileStore, run: Run) -> dict[str, Path]:
    """Map each damaged directory in `run.required_paths` to one of its damaged files."""
    return {
        path: file
        for path in run.required_paths
        if (file := file_store.find_damaged_file(path, verify_checksums=True))
    }


def repair_run(context: ProjectContext, run: Run) -> Run:
    """Rebuild the damaged files of `run`, if it has any, and return it as it is then stored.

    Raises:
        DamagedFileError: If they cannot be rebuilt. Unless it is approved, the run is then pruned.
    """
    damaged_files = find_damaged_run_files(context.file_store, run)
    if not damaged_files:
        return run
    if repaired_run := _rebuild_files(context, run, set(damaged_files)):
        return repaired_run
    remedy = "Copy the file from a backup, or withdraw the run's approval under Training."
    if not run.is_approved:
        context.runs.discard_files(run, SYSTEM_AUTHOR)
        remedy = "The run was removed; retrain."
    file = next(iter(damaged_files.values()))
    raise DamagedFileError(f"{file} is damaged, and run {run.number} cannot be rebuilt. {remedy}")


def _rebuild_files(context: ProjectContext, run: Run, damaged_paths: set[str]) -> Run | None:
    """Return `run` with `damaged_paths` rebuilt, or None if they would differ from before."""
    # An erasure rewrites all earlier versions, so files derived from them cannot be reproduced.
    first_intact_version = context.get_record().preferences.erasure_version
    input_paths = damaged_paths - {run.directory}
    for path in input_paths:
        version = run.version if path == get_ids_path(run.version) else run.training_version
        if version < first_intact_version:
            return None
    for path in input_paths:
        context.file_store.remove_directory(path)
    _write_missing_inputs(context, run)
    if run.directory not in damaged_paths:
        return run
    has_model = context.runs.has_intact_model(run)
    if not has_model and run.version < first_intact_version:
        return None
    result, model_arrays = _recompute_run(context, run, ignore_progress, reuse_model=has_model)
    if not has_model and compute_ranking_digest(result.ranking) != run.digest:
        return None
    raw_ranking = _align_ranking(result, read_account_ids(context.file_store, run.version))
    return context.runs.replace_files(run, raw_ranking, model_arrays, SYSTEM_AUTHOR)


def _recompute_run(
    context: ProjectContext, run: Run, progress: ProgressCallback, reuse_model: bool = False
) -> tuple[RankingResult, Mapping[str, np.ndarray]]:
    """Return the result and the model arrays. `reuse_model` scores with the stored arrays."""
    study = context.open_study(run.version)
    annotations = AnnotationState(
        study.dataset,
        context.get_version(run.version).dataset_filter,
        context.event_log.get_state(run.revision),
    )
    if reuse_model:
        source = run
    elif run.source_run_number:
        source = repair_run(context, context.runs.get_run(run.source_run_number))
        if source.directory is None:  # its approval was withdrawn, and it was pruned too
            reproduce_run(context, source, SYSTEM_AUTHOR, progress)
            source = context.runs.get_run(source.number)
    else:
        groups = list(annotations.groups.values())
        result = train_result(
            study,
            groups,
            annotations.training_verdicts,
            run.config,
            progress,
            held_out_columns=run.held_out_columns,
        )
        return result, result.ranker.to_arrays()
    result = score_with_run(context, source, study, annotations, progress)
    return result, context.runs.read_model_arrays(source)


def _align_ranking(result: RankingResult, ids: pd.Index) -> Ranking:
    """Return the raw ranking with one entry for each of `ids`, some of which may be erased."""
    indices = find_indices(result.study.dataset.accounts, ids)
    scores, logits = (
        np.where(indices >= 0, values[indices], values.min())
        for values in (result.raw_ranking.scores, result.raw_ranking.logits)
    )
    return replace(result.raw_ranking, scores=scores, logits=logits)


def _write_missing_inputs(context: ProjectContext, run: Run) -> None:
    training_study = context.open_study(run.training_version)
    write_transformer(context.file_store, training_study, run.transformer_path)
    write_ids(context.file_store, training_study, run.training_version)
    write_ids(context.file_store, context.open_study(run.version), run.version)
