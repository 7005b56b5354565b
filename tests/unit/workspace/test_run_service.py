import numpy as np
import pytest

from tests.support.projects import add_prepared_project, add_project
from wedge_core import Workspace
from wedge_core.analysis import result as result_module
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.labels import Group
from wedge_core.data.samples import SAMPLES
from wedge_core.models.config import TrainingConfig


def train_in_background(project, config=None):
    project.runs.start_training(config)
    project.jobs.wait_for_jobs()
    return project.desk().run


def add_group(project, name, first_index):
    members = tuple(project.dataset.accounts[first_index : first_index + 8])
    project.labelling.add_groups([Group(name, members)])


def list_run_audit(workspace):
    return workspace.admin.get_audit_trail(action="run")


def test_new_label_makes_the_run_stale(labeled_project):
    labeled_project.train()
    assert not labeled_project.desk().is_stale
    add_group(labeled_project, "b", 50)
    assert labeled_project.desk().is_stale


def test_undone_label_makes_the_run_current_again(labeled_project):
    labeled_project.train()
    add_group(labeled_project, "b", 50)
    labeled_project.labelling.undo_change()
    assert not labeled_project.desk().is_stale


def test_trained_result_is_not_read_back_from_disk(labeled_project, monkeypatch):
    labeled_project.train()
    monkeypatch.delattr(result_module, "load_ranker")
    assert labeled_project.desk().ranked.ranker.is_supervised


def test_reopened_run_has_its_own_labels_and_verdicts(labeled_project, sqlite_workspace):
    last_id = labeled_project.dataset.accounts[-1]
    labeled_project.labelling.give_verdicts({last_id: "fraud"})
    labeled_project.train()
    expected = labeled_project.desk().ranked
    add_group(labeled_project, "b", 50)
    labeled_project.train()
    actual = Workspace(sqlite_workspace.directory).open("small").desk().get_result(1)
    assert [group.name for group in actual.groups] == ["a"]
    assert actual.scores().equals(expected.scores())
    assert actual.scores()["id"][0] == last_id


@pytest.mark.slow
def test_stored_default_ranker_reproduces_its_scores_without_pickles(
    sqlite_workspace, short_ranker
):
    project = add_project(sqlite_workspace)
    add_group(project, "a", 0)
    project.train()
    result = Workspace(sqlite_workspace.directory).open("small").desk().ranked
    scores, _ = result.ranker.predict_scores(slice(None))
    assert scores == pytest.approx(result.ranking.scores, abs=1e-4)
    files = list(sqlite_workspace.directory.rglob("*.np[yz]"))
    assert {file.suffix for file in files} == {".npy", ".npz"}
    for file in files:
        loaded = np.load(file, allow_pickle=False)
        arrays = dict(loaded).values() if file.suffix == ".npz" else [loaded]
        assert all(array.dtype != object for array in arrays)


def test_restore_makes_an_earlier_run_current(labeled_project):
    for seed in (0, 1):
        labeled_project.train(TrainingConfig(seed=seed))
    labeled_project.runs.restore_run(1)
    assert labeled_project.desk().run.number == 1


def test_earlier_ranking_follows_ids_into_a_new_version(labeled_project, sqlite_workspace):
    ids = labeled_project.dataset.accounts
    labeled_project.labelling.give_verdicts({ids[-1]: "fraud"})
    labeled_project.train()
    expected = labeled_project.desk().ranked.scores()["id"].tolist()
    project = sqlite_workspace.versions.set_filter("small", DatasetFilter(mute=[ids[0]]))
    actual = project.dataset.accounts[project.desk().get_earlier_ranking(1).order].tolist()
    assert actual == [account for account in expected if project.dataset.has_account(account)]


def test_cancelled_run_leaves_the_previous_one(labeled_project, barrier):
    barrier.release.set()
    labeled_project.train()
    barrier.release.clear()
    barrier.started.clear()
    labeled_project.runs.start_training()
    assert barrier.started.wait(30)
    assert labeled_project.desk().get_active_job("training").losses == ([1.0, 2.0],)
    labeled_project.jobs.cancel_jobs()
    labeled_project.jobs.wait_for_jobs()
    assert (labeled_project.desk().run.number, labeled_project.get_job_statuses()) == (1, ())


def test_failed_run_leaves_the_previous_one_and_can_be_retried(labeled_project, fake_ranker):
    labeled_project.train()
    fake_ranker.on_fit = lambda *_: 1 / 0
    assert train_in_background(labeled_project).number == 1
    (status,) = labeled_project.get_job_statuses()
    assert "ZeroDivisionError" in status.error
    fake_ranker.on_fit = None
    labeled_project.jobs.retry_job(status.key)
    labeled_project.jobs.wait_for_jobs()
    assert (labeled_project.desk().run.number, labeled_project.get_job_statuses()) == (2, ())


def test_repeated_request_joins_the_running_job(labeled_project, barrier):
    labeled_project.runs.start_training()
    assert barrier.started.wait(30)
    labeled_project.runs.start_training()
    barrier.release.set()
    labeled_project.jobs.wait_for_jobs()
    assert len(labeled_project.desk().list_runs()) == 1


def test_requested_run_is_not_dropped_by_automatic_retraining(prepared_project, barrier):
    ids = prepared_project.dataset.accounts
    prepared_project.set_auto_retrain(True)
    prepared_project.labelling.give_verdicts({ids[0]: "fraud"})
    assert barrier.started.wait(30)
    prepared_project.runs.start_training(TrainingConfig("paper"))
    prepared_project.labelling.give_verdicts({ids[1]: "fraud"})
    barrier.release.set()
    prepared_project.jobs.wait_for_jobs()
    assert [run.config.model for run in prepared_project.desk().list_runs()] == ["paper", "default"]


def test_notes_and_unsure_verdicts_do_not_retrain(prepared_project):
    prepared_project.set_auto_retrain(True)
    add_group(prepared_project, "a", 0)
    prepared_project.jobs.wait_for_jobs()
    prepared_project.labelling.add_note("account:x", "text")
    prepared_project.labelling.give_verdicts({prepared_project.dataset.accounts[90]: "unsure"})
    prepared_project.jobs.wait_for_jobs()
    assert [run.group_count for run in prepared_project.desk().list_runs()] == [1]


@pytest.mark.slow
def test_labels_given_during_a_run_cause_one_more_run(workspace, barrier):
    prepared_project = add_prepared_project(workspace)
    prepared_project.set_auto_retrain(True)
    for index, account in enumerate(prepared_project.dataset.accounts[:10]):
        workspace.admin.set_role(f"p{index}", "analyst")
        project = workspace.for_user(f"p{index}").open("small")
        project.labelling.give_verdicts({account: "fraud"})
        assert barrier.started.wait(30)
    barrier.release.set()
    prepared_project.jobs.wait_for_jobs()
    runs = prepared_project.desk().list_runs()
    assert [(run.verdict_count, run.author) for run in runs] == [(10, "p9"), (1, "p0")]


@pytest.mark.parametrize("auto_retrain", [True, False])
def test_undoing_the_last_label_returns_to_the_unsupervised_ranking(labeled_project, auto_retrain):
    expected = labeled_project.desk().ranked.scores()
    labeled_project.train()
    labeled_project.set_auto_retrain(auto_retrain)
    labeled_project.labelling.undo_change()
    if not auto_retrain:
        assert labeled_project.desk().can_retrain
        labeled_project.runs.start_training()
    labeled_project.jobs.wait_for_jobs()
    snapshot = labeled_project.desk()
    assert (snapshot.run, snapshot.is_stale, snapshot.can_retrain) == (None, False, False)
    assert snapshot.ranked.scores().equals(expected)


def test_run_started_by_a_page_load_is_audited_with_its_cause(labeled_project, sqlite_workspace):
    labeled_project.set_auto_retrain(True)
    sqlite_workspace.admin.set_role("viewer", "viewer")
    project = Workspace(sqlite_workspace.directory).for_user("viewer").open("small")
    project.jobs.start_preparation()
    project.jobs.wait_for_jobs()
    ((author, summary),) = list_run_audit(sqlite_workspace)[["author", "what"]].to_numpy()
    assert author == "Wedge"
    assert "data version 1 had no run" in summary


def test_background_run_gets_a_quality_check(labeled_project):
    assert train_in_background(labeled_project).quality is not None


@pytest.mark.slow
def test_background_quality_check_grades_planted_rings_as_strong(sqlite_workspace):
    sample = SAMPLES["payments"](2400)  # 1,000 accounts have too few rings for a grade.
    project = add_project(sqlite_workspace, sample.build_dataset())
    rings = sample.truth[sample.truth["pattern"].str.match("mule fan-in|structuring|cycle")]
    project.labelling.add_groups(
        [Group(name, tuple(ids)) for name, ids in rings.groupby("pattern")["id"]]
    )
    assert train_in_background(project).quality.grade == "strong"
