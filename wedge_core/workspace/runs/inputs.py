"""The account ids and fitted feature transformer that let a stored run score other data."""

from pathlib import Path

import pandas as pd

from wedge_core.analysis.result import RankingResult, load_result
from wedge_core.analysis.study import Study
from wedge_core.data.dataset import read_saved_ids
from wedge_core.data.id_index import find_indices
from wedge_core.executors import ProgressCallback
from wedge_core.features.drift import attach_drift_baseline
from wedge_core.features.feature_set import VERSION as FEATURE_VERSION
from wedge_core.features.transformer import FeatureTransformer
from wedge_core.store.file_store import DatasetFileStore
from wedge_core.store.records import Run, get_ids_path
from wedge_core.workspace.annotations import AnnotationState
from wedge_core.workspace.project_context import ProjectContext


def get_transformer_path(version_number: int) -> str:
    """Return the file store path of the transformer that is fitted on that dataset version."""
    return f"scales/{version_number}-{FEATURE_VERSION}"


def write_ids(file_store: DatasetFileStore, study: Study, version_number: int) -> None:
    file_store.write_if_absent(get_ids_path(version_number), study.dataset.save_ids)


def write_transformer(file_store: DatasetFileStore, study: Study, path: str) -> None:
    file_store.write_if_absent(
        path, lambda directory: attach_drift_baseline(study.get_features()).save(directory)
    )


def read_account_ids(file_store: DatasetFileStore, version_number: int) -> pd.Index:
    """Return the ids that a run on that version scored. An erased id is blank."""
    return read_saved_ids(file_store.directory / get_ids_path(version_number))[0]


def load_transformer(file_store: DatasetFileStore, run: Run) -> FeatureTransformer:
    return FeatureTransformer.load(file_store.directory / run.transformer_path)


def get_study_for_run(context: ProjectContext, run: Run, study: Study) -> Study:
    """Return `study` with its features transformed as they were when `run` was trained."""
    own_path = get_transformer_path(context.version.number)
    if study is context.study and run.transformer_path == own_path:
        return study
    file_store = context.file_store

    def load_reindexed_transformer() -> FeatureTransformer:
        accounts, items = read_saved_ids(file_store.directory / get_ids_path(run.training_version))
        training_targets = items if study.dataset.bipartite else accounts
        indices = find_indices(study.dataset.targets, training_targets)
        return load_transformer(file_store, run).reindex_landmarks(indices)

    return study.with_transformer(Path(run.transformer_path).name, load_reindexed_transformer)


def score_with_run(
    context: ProjectContext,
    run: Run,
    study: Study,
    annotations: AnnotationState,
    progress: ProgressCallback,
) -> RankingResult:
    """Score the accounts of `study` with the stored ranker of `run`."""
    model_arrays = context.runs.read_model_arrays(run)
    study = get_study_for_run(context, run, study)
    study.get_features(progress)
    progress("Scoring", 1)
    groups = list(annotations.groups.values())
    return load_result(
        study,
        groups,
        annotations.training_verdicts,
        run.config,
        model_arrays,
        held_out_columns=run.held_out_columns,
    )
