import io
import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from tests.support.map_page import get_map_message
from tests.support.pages import click_button, find_button, get_download, get_page_text
from wedge_core.analysis.embedding import Embedding
from wedge_core.analysis.study import Study
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.samples import SAMPLES
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.workspace.embedding_request import DEFAULT_EMBEDDING


@pytest.fixture
def fake_embedder(app_project, monkeypatch):
    """Compute random embeddings. The losses in `failing_losses` raise instead."""
    embedder = SimpleNamespace(failing_losses=set())

    def compute_embedding(study, config, *args, **kwargs):
        if config.loss in embedder.failing_losses:
            raise MemoryError("out of memory")
        points = np.random.default_rng(0).random((len(study.dataset.accounts), 2), np.float32)
        return Embedding(points, points, np.zeros(len(points), bool))

    monkeypatch.setattr(Study, "compute_embedding", compute_embedding)
    return embedder


@pytest.fixture
def walk_request(app_project):
    return app_project.desk().create_embedding_request(EmbeddingConfig("walk"))


def run_after_jobs(app, project):
    project.jobs.wait_for_jobs()
    return app.run()


def list_trace_names(app):
    """Return the legend of each panel."""
    specs = [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]
    return [[trace["name"] for trace in spec["data"]] for spec in specs]


def select_walk_embedding(project, request):
    project.embeddings.start_embeddings([request])
    project.jobs.wait_for_jobs()
    project.embeddings.select_embedding(request)


def narrow_dataset(workspace, project):
    dataset_filter = DatasetFilter(mute=(project.dataset.accounts[0],))
    return workspace.versions.set_filter(project.id, dataset_filter)


def test_default_panels_are_computed(fake_embedder, app_project, open_page):
    app = run_after_jobs(open_page("embeddings"), app_project)
    assert "Separation here is not evidence" in get_page_text(app)
    assert list_trace_names(app) == [["not marked", "pseudo-labelled"]] * 2


def test_at_most_eight_panels_are_shown(fake_embedder, app_project, open_page):
    app = open_page("embeddings")
    app.multiselect("embedding-encoders").set_value(["fast", "sage", "gcn"])
    app.multiselect("embedding-detectors").set_value(["all", "fraudar"]).run()
    run_after_jobs(app, app_project)
    assert "Showing the first 8 of 9 combinations." in get_page_text(app)
    assert len(list_trace_names(app)) == 8


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("score", ["low", "middle", "ranks high (unsupervised)"]),
        ("truth", ["good or unknown", "known bad"]),
    ],
)
def test_color_option_sets_the_legend(fake_embedder, app_project, open_page, option, expected):
    app_project.labelling.set_truth(pd.Series([True, False], app_project.dataset.accounts[:2]))
    app = open_page("embeddings")
    app.selectbox("embedding-color").set_value(option).run()
    assert list_trace_names(app)[0] == expected


def test_viewer_starts_no_job(fake_embedder, app_project, walk_request, open_page):
    app = run_after_jobs(open_page("embeddings", role="viewer"), app_project)
    assert "No analyst has drawn this one yet." in get_page_text(app)
    assert app_project.desk().get_embedding(walk_request) is None


def test_embedding_is_exported(fake_embedder, app_project, open_page):
    app = open_page("embeddings")
    app.button(f"download-embedding-{DEFAULT_EMBEDDING.name}-parquet").click().run()
    _, content = get_download(app)
    table = pd.read_parquet(io.BytesIO(content))
    assert table["id"].tolist() == app_project.dataset.accounts.tolist()


def test_selected_embedding_becomes_the_map(fake_embedder, app_project, walk_request, open_page):
    app = run_after_jobs(open_page("embeddings"), app_project)
    assert app_project.desk().selected_embedding == DEFAULT_EMBEDDING
    click_button(app, "Use as the map")
    assert find_button(app, "This is the map").key == f"use-{walk_request.name}"
    assert get_map_message(open_page("map"))["mapId"].endswith(walk_request.name)


def test_failed_job_shows_its_error_and_can_be_retried(fake_embedder, app_project, open_page):
    fake_embedder.failing_losses = {"walk"}
    app = run_after_jobs(open_page("embeddings"), app_project)
    assert "out of memory" in get_page_text(app)
    assert "Being drawn" not in get_page_text(app)
    fake_embedder.failing_losses = set()
    click_button(app, "Try again")
    run_after_jobs(app, app_project)
    assert "out of memory" not in get_page_text(app)
    assert len(list_trace_names(app)) == 2


def test_failed_job_does_not_block_later_ones(fake_embedder, app_project, open_page):
    fake_embedder.failing_losses = {"walk"}
    app = run_after_jobs(open_page("embeddings"), app_project)
    app.multiselect("embedding-detectors").set_value(["all", "fraudar"]).run()
    assert len(list_trace_names(run_after_jobs(app, app_project))) == 2


@pytest.mark.slow
@pytest.mark.parametrize("change", ["narrow", "refresh"])
def test_selected_map_survives_a_new_version(
    fake_embedder, app_workspace, app_project, walk_request, open_page, change
):
    select_walk_embedding(app_project, walk_request)
    if change == "narrow":
        project = narrow_dataset(app_workspace, app_project)
    else:
        events = SAMPLES["payments"](1000).events.head(1)
        events["from"] = "new-account"
        project, _ = app_workspace.add_events(app_project.id, [app_workspace.delivery(events)])
    app = run_after_jobs(open_page("map"), project)
    assert get_map_message(app)["mapId"] == f"{project.id}/2/{walk_request.name}"


@pytest.mark.slow
@pytest.mark.parametrize("buttons", [["Retry"], ["Dismiss", "Try again"]])
def test_default_map_is_shown_until_the_selected_one_is_retried(
    fake_embedder, app_workspace, app_project, walk_request, open_page, buttons
):
    select_walk_embedding(app_project, walk_request)
    fake_embedder.failing_losses = {"walk"}
    project = narrow_dataset(app_workspace, app_project)
    app = run_after_jobs(open_page("map"), project)
    assert "out of memory" in get_page_text(app)
    assert get_map_message(app)["mapId"].endswith(DEFAULT_EMBEDDING.name)
    fake_embedder.failing_losses = set()
    for label in buttons:
        click_button(app, label)
    assert get_map_message(run_after_jobs(app, project))["mapId"].endswith(walk_request.name)
