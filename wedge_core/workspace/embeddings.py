"""Build, resolve and schedule the embeddings of a `ProjectContext`."""

import numpy as np

from wedge_core.analysis.embedding import Embedding
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.executors import ProgressCallback
from wedge_core.store.records import Preferences
from wedge_core.workspace.embedding_request import (
    ARTIFACT_PREFIX,
    DEFAULT_EMBEDDING,
    EmbeddingRequest,
)
from wedge_core.workspace.jobs import Job
from wedge_core.workspace.project_context import ProjectContext
from wedge_core.workspace.runs.inputs import score_with_run
from wedge_core.workspace.runs.recovery import repair_run
from wedge_core.workspace.runs.results import get_result

_MAX_CACHED_EMBEDDINGS = 12


def build_request(
    context: ProjectContext, config: EmbeddingConfig, revision: int, run_number: int | None
) -> EmbeddingRequest:
    """Return the request for `config`, keeping only the inputs that its loss uses."""
    if config.loss == "wedge":
        return EmbeddingRequest(EmbeddingConfig("wedge"), run_number=run_number)
    if config.loss == "walk":
        return EmbeddingRequest(EmbeddingConfig("walk", config.encoder))
    if config.detector != "groups":
        return EmbeddingRequest(config)
    groups = context.get_annotations(revision).labels.suspicious
    return EmbeddingRequest(config, tuple(tuple(g.tolist()) for g in groups), revision=revision)


def get_selected_request(context: ProjectContext, preferences: Preferences) -> EmbeddingRequest:
    """Return the request for the team's map on the context's version of the data."""
    if (selection := preferences.embedding) is None:
        return DEFAULT_EMBEDDING
    return build_request(context, selection.config, selection.revision, selection.run_number)


def schedule_embedding(context: ProjectContext, request: EmbeddingRequest) -> None:
    """Submit a job for the embedding, unless it is cached or has one, even a failed one."""
    cache = context.study.cache

    def compute_and_cache(job: Job) -> None:
        cache.get_or_compute(
            request.name,
            Embedding,
            lambda: _compute_embedding(context, request, job.report_progress),
            job.report_progress,
        )
        context.embedding_count += 1
        selected = get_selected_request(context, context.get_record().preferences)
        pinned_names = (DEFAULT_EMBEDDING.name, selected.name)
        cache.evict_oldest(ARTIFACT_PREFIX, _MAX_CACHED_EMBEDDINGS, pinned_names)

    has_job = any(status.key == request.job_key for status in context.scheduler.get_statuses())
    if not has_job and cache.get_if_ready(request.name, Embedding) is None:
        context.scheduler.submit_job("embedding", request.job_key, compute_and_cache)


def _compute_embedding(
    context: ProjectContext, request: EmbeddingRequest, progress: ProgressCallback
) -> Embedding:
    if request.config.loss != "wedge":
        groups = list(map(np.array, request.groups))
        return context.study.compute_embedding(request.config, groups, progress=progress)
    run = context.runs.get_run(request.run_number) if request.run_number else None
    if run and run.version != context.version.number:
        run = repair_run(context, run)
        result = score_with_run(context, run, context.study, context.get_annotations(), progress)
    else:
        result = get_result(context, request.run_number)
    progress("Drawing the map", 0.5)
    vectors = result.ranker.compute_embeddings()
    return Embedding.from_vectors(vectors, [], "auto", request.config.seed)
