import json
import threading

import pandas as pd
import pytest

from tests.support.pages import click_button, find_button, get_page_text
from wedge_core.data.labels import Group
from wedge_core.models.config import TrainingConfig


@pytest.fixture
def ids(app_project):
    return app_project.dataset.accounts


@pytest.fixture
def labeled_project(app_project, ids):
    app_project.labelling.add_groups([Group("Ring", tuple(ids[:6]))])
    return app_project


@pytest.fixture
def trained_project(labeled_project):
    labeled_project.train()
    return labeled_project


def select_view(app, view):
    return app.segmented_control("training-view").set_value(view).run()


def get_metrics(app):
    return {metric.label: metric.value for metric in app.metric}


def list_loss_traces(app):
    return json.loads(app.get("plotly_chart")[0].proto.spec)["data"]


def test_training_is_disabled_without_labels(app_project, open_page):
    app = open_page("training")
    assert "No run yet" in get_page_text(app)
    assert find_button(app, "Train once with these").disabled


def test_run_shows_its_labels_and_losses(trained_project, open_page):
    app = open_page("training")
    assert "The default model, from 1 group and 0 verdicts" in get_page_text(app)
    assert [trace["name"] for trace in list_loss_traces(app)] == ["deviation", "contrastive"]


def test_active_job_shows_its_losses(labeled_project, fake_ranker, open_page):
    has_reported = threading.Event()
    may_finish = threading.Event()

    def block_training(labels, config, on_step):
        on_step(0.5, [[1.0, 0.5]])
        has_reported.set()
        may_finish.wait()

    fake_ranker.on_fit = block_training
    labeled_project.runs.start_training()
    try:
        assert has_reported.wait(60)
        assert len(list_loss_traces(open_page("training"))) == 2
    finally:
        may_finish.set()


def test_settings_that_arrive_with_the_click_are_used(labeled_project, open_page):
    app = open_page("training")
    app.selectbox("config-model").set_value("paper").run()
    app.number_input("config-epochs").set_value(37)
    app.number_input("config-seed").set_value(5)
    app.selectbox("config-encoder").set_value("gat")
    app.checkbox("config-attention").uncheck()
    click_button(app, "Train once with these")
    labeled_project.jobs.wait_for_jobs()
    expected = TrainingConfig("paper", seed=5, encoder="gat", epochs=37, attention=False)
    assert labeled_project.desk().run.config == expected


def test_history_shows_the_settings_of_each_run(trained_project, open_page):
    trained_project.train(TrainingConfig("paper", seed=5, epochs=37, contrastive=False))
    table = select_view(open_page("training"), "History").dataframe[0].value
    assert table["settings"].tolist() == ["37 steps, GCN, no contrastive loss, seed 5", "seed 0"]


def test_history_compares_and_restores_a_run(trained_project, open_page):
    trained_project.train(TrainingConfig(seed=1))
    app = select_view(open_page("training"), "History")
    assert "entered** the top 50" in get_page_text(app)
    click_button(app, "Go back to run 1")
    assert trained_project.desk().run.number == 1


def test_approval_and_withdrawal_are_separate_buttons(trained_project, open_page):
    app = open_page("training")
    approve_key = find_button(app, "Approve this run").key
    click_button(app, "Approve this run")
    assert trained_project.desk().run.is_approved
    assert approve_key not in [button.key for button in app.button]
    click_button(app, "Withdraw approval")
    assert not trained_project.desk().run.is_approved


def test_applied_run_reports_drift(trained_project, open_page):
    trained_project.apply(1)
    text = get_page_text(open_page("training"))
    assert "The model of run 1, unchanged" in text
    assert "Features that have drifted since it was trained: 0." in text


def test_quality_check_lists_the_held_out_groups(app_project, ids, open_page):
    groups = [Group(f"g{start}", tuple(ids[start : start + 4])) for start in range(0, 24, 4)]
    app_project.labelling.add_groups(groups)
    app_project.train()
    app = open_page("training")
    assert get_metrics(app)["Held-out groups"] == "Not tested"
    click_button(app, "Test this run")
    app_project.jobs.wait_for_jobs()
    app.run()
    assert get_metrics(app)["Held-out groups"] == app_project.desk().run.quality.grade.capitalize()
    assert set(app.dataframe[0].value["group"]) == {group.name for group in groups}


def test_verdict_precision_is_shown(app_project, ids, open_page):
    verdicts = dict.fromkeys(ids[:6], "fraud") | dict.fromkeys(ids[6:10], "cleared")
    app_project.labelling.give_verdicts(verdicts, dict.fromkeys(verdicts, 1))
    assert get_metrics(open_page("training"))["Verdicts that were fraud"] == "60%"


def test_truth_view_shows_metrics(app_project, ids, open_page):
    is_top_ranked = app_project.desk().ranking.ranks <= 50
    app_project.labelling.set_truth(pd.Series(is_top_ranked, ids))
    metrics = get_metrics(select_view(open_page("training"), "Against truth"))
    assert metrics == dict.fromkeys(["AUC-ROC", "AUC-PR", "Precision at 50"], "1.000")


def test_uploaded_truth_is_saved(app_project, ids, open_page):
    app = select_view(open_page("training"), "Against truth")
    content = f"id,is_fraud\n{ids[0]},1\n{ids[1]},0\n".encode()
    app.file_uploader[0].upload("truth.csv", content).run()
    click_button(app, "Use as truth")
    assert app_project.desk().get_truth().to_dict() == {ids[0]: True, ids[1]: False}


def test_backtest_error_stays_after_a_rerun(app_project, open_page):
    app = select_view(open_page("training"), "Backtest")
    click_button(app, "Run the backtest")
    assert "needs a date" in get_page_text(app.run())


@pytest.mark.slow
def test_backtest_result_is_discarded_with_its_data_version(
    app_workspace, app_project, ids, open_page
):
    app_project.labelling.give_verdicts(dict.fromkeys(ids[:10], "fraud"))
    app = select_view(open_page("training"), "Backtest")
    app.text_input("backtest-until").set_value("2025-05-31")
    click_button(app, "Run the backtest")
    assert "later proved to be fraud" in get_page_text(app.run())
    dataset_filter = app_workspace.versions.parse_filter(app_project.id, [], [ids[0]], None, None)
    project = app_workspace.versions.set_filter(app_project.id, dataset_filter)
    app.run()
    project.jobs.wait_for_jobs()
    assert "Would it have worked?" in get_page_text(app.run())
    assert "later proved to be fraud" not in get_page_text(app)


@pytest.mark.parametrize("label", ["Approve this run", "Train once with these", "Test this run"])
def test_viewer_cannot_change_runs(trained_project, open_page, label):
    assert find_button(open_page("training", role="viewer"), label).disabled
