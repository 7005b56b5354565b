"""Read stored runs as results and rankings of a context's accounts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wedge_core.analysis.result import RankingResult, load_result, train_result
from wedge_core.data.id_index import find_indices
from wedge_core.errors import WedgeError
from wedge_core.features.drift import compute_drift
from wedge_core.formatting import capitalize_first
from wedge_core.models.config import TrainingConfig
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranking import Ranking
from wedge_core.store.records import Run
from wedge_core.workspace.project_context import ProjectContext
from wedge_core.workspace.runs.inputs import get_study_for_run, load_transformer, read_account_ids
from wedge_core.workspace.runs.recovery import repair_run


def get_result(context: ProjectContext, run_number: int | None) -> RankingResult:
    """Return the result of a run on the context's version, or with None the unsupervised one."""
    if result := context.get_cached_result(run_number):
        return result
    if run_number is None:
        context.study.get_detections()  # may take long, so it is computed outside the lock
    with context.result_build_lock:
        result = context.get_cached_result(run_number)
        if result is None:
            result = (
                train_result(context.study, [], {}, TrainingConfig())
                if run_number is None
                else _load_stored_result(context, context.runs.get_run(run_number))
            )
            context.cache_result(run_number, result)
        return result


def get_current_result(context: ProjectContext) -> RankingResult:
    run = context.runs.get_current_run()
    return get_result(context, run.number if run else None)


def is_run_stale(context: ProjectContext, run: Run | None, labels: LabelSet) -> bool:
    """Return whether `labels` would train another ranker than that of `run`."""
    trained_labels = context.get_annotations(run.revision if run else 0).labels
    return labels.fingerprint != trained_labels.fingerprint


def read_aligned_ranking(context: ProjectContext, run: Run) -> Ranking:
    """Return the ranking of a run on any version, by id. Accounts that it did not see are last."""
    ranking = context.runs.read_ranking(repair_run(context, run))
    labels = context.get_annotations(run.revision).labels
    if run.version == context.version.number:
        return ranking.with_verdicts(labels)
    run_ids = read_account_ids(context.file_store, run.version)
    run_indices = find_indices(run_ids, context.dataset.accounts)
    is_seen = run_indices >= 0
    scores = np.where(is_seen, ranking.scores[run_indices], ranking.scores.min())
    scores = replace(ranking, scores=scores).with_verdicts(labels).scores
    scores = np.where(is_seen, scores, scores.min() - 1)
    return Ranking(scores, scores)


def compute_drift_table(context: ProjectContext, run: Run) -> pd.DataFrame:
    """Return the features whose distribution shifted since `run` was trained, largest first."""
    study = get_result(context, run.number).study
    drift = compute_drift(study.get_features(), load_transformer(context.file_store, run))
    format_value = study.feature_statistics.format_value
    rows = [
        (
            capitalize_first(feature.name),
            round(shift, 2),
            format_value(feature, training_median),
            format_value(feature, current_median),
        )
        for feature, shift, training_median, current_median in drift.to_numpy()
    ]
    return pd.DataFrame(rows, columns=["feature", "shift", "typical then", "typical now"])


def _load_stored_result(context: ProjectContext, run: Run) -> RankingResult:
    if run.version != context.version.number:
        raise WedgeError(
            f"Run {run.number} ranked an earlier version of the data: version {run.version}, not "
            f"{context.version.number}."
        )
    run = repair_run(context, run)
    annotations = context.get_annotations(run.revision)
    return load_result(
        get_study_for_run(context, run, context.study),
        list(annotations.groups.values()),
        annotations.training_verdicts,
        run.config,
        context.runs.read_model_arrays(run),
        context.runs.read_ranking(run),
        run.held_out_columns,
    )
