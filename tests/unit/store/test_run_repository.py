import numpy as np
import pytest

from tests.support.samples import load_inline_dataset
from tests.support.stores import create_version
from wedge_core.errors import ConflictError, WedgeError
from wedge_core.models.config import TrainingConfig
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranking import Ranking
from wedge_core.store import audit, run_repository
from wedge_core.store.records import Run
from wedge_core.store.run_repository import RunRepository, compute_ranking_digest

RANKING = Ranking(np.array([3.0, 2.0, 1.0]), np.zeros(3))
MODEL_ARRAYS = {"weights": np.ones(2)}


@pytest.fixture
def database_url():
    return None


@pytest.fixture(scope="module")
def labels():
    """The last of the three accounts is fraud."""
    return LabelSet.from_annotations(load_inline_dataset("a,b / b,c"), [], {"c": "fraud"})


@pytest.fixture
def runs(database, dataset_id, file_store):
    return RunRepository(database, dataset_id, file_store)


@pytest.fixture
def add_run(runs, labels):
    def add_run(revision=1, cause=""):
        run = Run(1, revision, TrainingConfig(), 0, 1, 1, "scales/1", [], "ana")
        return runs.add_run(run, RANKING, labels, MODEL_ARRAYS, cause)

    return add_run


@pytest.fixture
def retain_one_run(monkeypatch):
    monkeypatch.setattr(run_repository, "MIN_RETAINED_RUNS", 1)
    monkeypatch.setattr(run_repository, "MAX_RETAINED_BYTES", 0)


def test_added_run_is_returned_as_stored(runs, add_run):
    assert add_run() == runs.get_run(1) == runs.get_current_run()


def test_scores_are_stored_raw_and_the_digest_includes_verdicts(runs, add_run):
    run = add_run()
    assert runs.read_ranking(run).scores.tolist() == [3, 2, 1]
    assert run.digest == compute_ranking_digest(Ranking(np.array([3.0, 2.0, 9.0]), np.zeros(3)))


def test_cause_is_in_the_audit_trail(database, add_run):
    add_run(cause="because labels changed")
    assert audit.query_trail(database)["what"][0].endswith(", because labels changed")


def test_run_on_older_labels_does_not_become_current(runs, add_run):
    add_run(revision=2)
    add_run(revision=1)
    assert runs.get_current_run().number == 1


def test_run_on_an_outdated_version_is_rejected(catalog, dataset_id, add_run):
    catalog.add_version(dataset_id, create_version(2), "ana", "import", "Added")
    with pytest.raises(ConflictError, match="data changed during the run"):
        add_run()


@pytest.mark.parametrize(("revision", "is_cleared"), [(None, True), (2, True), (1, False)])
def test_current_run_is_cleared_unless_it_has_a_later_revision(runs, add_run, revision, is_cleared):
    add_run(revision=2)
    runs.clear_current_run("ana", revision)
    assert (runs.get_current_run() is None) == is_cleared


def test_repeated_approval_is_audited_once(database, runs, add_run):
    run = add_run()
    runs.set_approval(run, True, "bo")
    runs.set_approval(run, True, "bo")
    assert audit.query_trail(database, author="bo")["what"].tolist() == ["Approved run 1"]


@pytest.mark.usefixtures("retain_one_run")
def test_pruning_keeps_approved_current_and_newest_runs(runs, add_run, file_store):
    runs.set_approval(add_run(), True, "ana")
    add_run()
    add_run(revision=2)
    add_run()
    retained_runs = runs.list_runs(with_files=True)
    assert [run.number for run in retained_runs] == [4, 3, 1]
    assert set(file_store.directory.glob("runs/*")) == {
        file_store.directory / run.directory for run in retained_runs
    }


@pytest.mark.usefixtures("retain_one_run")
def test_pruned_run_cannot_become_current(runs, add_run):
    run = add_run()
    add_run()
    with pytest.raises(WedgeError, match="wedge reproduce"):
        runs.set_current_run(run, "ana")


@pytest.mark.usefixtures("retain_one_run")
def test_replacing_the_files_of_a_pruned_run_approves_it(runs, add_run):
    add_run()
    add_run()
    run = runs.replace_files(runs.get_run(1), RANKING, MODEL_ARRAYS, "ana")
    assert run.is_approved
    assert runs.read_model_arrays(run)["weights"].tolist() == [1, 1]


def test_replacing_damaged_files_removes_them_and_does_not_approve(runs, add_run, file_store):
    run = runs.replace_files(add_run(), RANKING, MODEL_ARRAYS, "ana")
    assert not run.is_approved
    assert list(file_store.directory.glob("runs/*")) == [file_store.directory / run.directory]
