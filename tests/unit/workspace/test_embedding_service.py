import numpy as np
import pytest

from wedge_core.analysis.embedding import Embedding
from wedge_core.analysis.study import Study
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.labels import Group
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.errors import WedgeError
from wedge_core.store import run_repository
from wedge_core.workspace.embedding_request import DEFAULT_EMBEDDING

CONFIGS = [EmbeddingConfig("walk"), EmbeddingConfig(detector="groups"), EmbeddingConfig("wedge")]


@pytest.fixture
def failing_losses(labeled_project, monkeypatch):
    """Replace embedding training and layout. The losses in the returned set fail."""
    losses = set()

    def build_embedding(vectors, *_):
        return Embedding(vectors, vectors[:, :2], np.zeros(len(vectors), int))

    def compute_embedding(study, config, groups, progress):
        if config.loss in losses:
            raise WedgeError(f"{config.loss} failed.")
        return build_embedding(np.zeros((len(study.dataset.accounts), 2)))

    monkeypatch.setattr(Study, "compute_embedding", compute_embedding)
    monkeypatch.setattr(Embedding, "from_vectors", build_embedding)
    return losses


def compute_embeddings(project, *configs):
    requests = [project.desk().create_embedding_request(config) for config in configs]
    project.embeddings.start_embeddings(requests)
    project.jobs.wait_for_jobs()
    return requests


def test_training_does_not_move_the_map(labeled_project):
    expected = labeled_project.desk().get_embedding().points.copy()
    labeled_project.train()
    assert np.array_equal(labeled_project.desk().get_embedding().points, expected)


def test_failed_embedding_does_not_block_later_ones(labeled_project, failing_losses):
    failing_losses.add("walk")
    (failed,) = compute_embeddings(labeled_project, CONFIGS[0])
    (later,) = compute_embeddings(labeled_project, CONFIGS[1])
    snapshot = labeled_project.desk()
    assert snapshot.get_job_status(failed.job_key).error == "walk failed."
    assert snapshot.get_embedding(later) is not None


def test_failed_embedding_runs_again_only_on_retry(labeled_project, failing_losses):
    failing_losses.add("walk")
    compute_embeddings(labeled_project, CONFIGS[0])
    failing_losses.clear()
    (request,) = compute_embeddings(labeled_project, CONFIGS[0])
    assert labeled_project.desk().get_embedding(request) is None
    labeled_project.jobs.retry_job(request.job_key)
    labeled_project.jobs.wait_for_jobs()
    assert labeled_project.desk().get_embedding(request) is not None


@pytest.mark.parametrize("config", CONFIGS, ids=str)
def test_selected_map_carries_over_to_a_new_version(
    labeled_project, sqlite_workspace, failing_losses, config
):
    labeled_project.train()
    labeled_project.embeddings.select_embedding(*compute_embeddings(labeled_project, config))
    muted_id = labeled_project.dataset.accounts[-1]
    project = sqlite_workspace.versions.set_filter("small", DatasetFilter(mute=[muted_id]))
    project.jobs.start_preparation()
    project.jobs.wait_for_jobs()
    snapshot = project.desk()
    assert (snapshot.selected_embedding.config, snapshot.job_statuses) == (config, ())
    assert len(snapshot.get_embedding(snapshot.selected_embedding).points) == len(
        project.dataset.accounts
    )


def test_selected_map_keeps_the_groups_it_was_chosen_with(labeled_project, failing_losses):
    (request,) = compute_embeddings(labeled_project, CONFIGS[1])
    labeled_project.embeddings.select_embedding(request)
    labeled_project.labelling.add_groups([Group("b", (labeled_project.dataset.accounts[50],))])
    assert labeled_project.desk().selected_embedding == request


@pytest.mark.parametrize("is_dismissed", [False, True])
def test_default_map_replaces_a_selected_one_that_failed(
    labeled_project, failing_losses, is_dismissed
):
    failing_losses.add("walk")
    labeled_project.embeddings.select_embedding(*compute_embeddings(labeled_project, CONFIGS[0]))
    if is_dismissed:
        labeled_project.jobs.dismiss_job(labeled_project.desk().selected_embedding.job_key)
    snapshot = labeled_project.desk()
    assert snapshot.get_embedding() is snapshot.get_embedding(DEFAULT_EMBEDDING) is not None


def test_run_of_the_selected_map_is_not_pruned(labeled_project, failing_losses, monkeypatch):
    monkeypatch.setattr(run_repository, "MIN_RETAINED_RUNS", 1)
    monkeypatch.setattr(run_repository, "MAX_RETAINED_BYTES", 0)
    labeled_project.train()
    labeled_project.embeddings.select_embedding(*compute_embeddings(labeled_project, CONFIGS[2]))
    for _ in range(2):
        labeled_project.train()
    assert [run.number for run in labeled_project.desk().list_runs() if run.directory] == [3, 1]
