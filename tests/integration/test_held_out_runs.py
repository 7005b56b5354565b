"""A stored run keeps its held-out columns, and a confirmation is a change like a label."""

import numpy as np
import pytest

from tests.support.datasets import load_dataset
from tests.support.projects import add_project
from tests.unit.analysis.leakage.ledger import VERDICTS, build_accounts, build_events, build_status
from wedge_core.errors import CancelledError
from wedge_core.workspace.workspace import Workspace


@pytest.fixture
def project(fake_ranker, sqlite_workspace):
    dataset = load_dataset(build_events(), build_accounts(x1=build_status()))
    project = add_project(sqlite_workspace, dataset)
    project.labelling.import_verdicts(VERDICTS)
    project.train()
    return project


def test_confirmation_makes_the_run_stale_until_it_is_undone(project):
    assert list(project.desk().undecided_columns) == ["x1"]
    project.labelling.set_known_before("x1")
    snapshot = project.desk()
    assert (snapshot.is_stale, snapshot.undecided_columns) == (True, {})
    assert snapshot.undoable_change.summary == "Confirmed x1 as known before the outcome"
    project.labelling.undo_change()
    assert not project.desk().is_stale


def test_stored_run_keeps_its_columns_after_a_confirmation(project):
    project.labelling.set_known_before("x1")
    assert project.train().held_out_columns == ()
    assert project.runs.reproduce_run(1)[1]
    applied = project.apply(1)
    assert applied.held_out_columns == ("x1",)
    assert applied.digest == project.runs.get_run(1).digest


def test_another_process_explains_the_run_alike(project, sqlite_workspace):
    other_workspace = Workspace(sqlite_workspace.directory)
    try:
        results = [each.desk().ranked for each in (project, other_workspace.open(project.id))]
        np.testing.assert_array_equal(*(result.scores(5)["reasons"] for result in results))
        assert results[0].held_out == results[1].held_out
    finally:
        other_workspace.close()


def test_failed_application_leaves_the_run_unapproved(project):
    def cancel_job(stage, fraction):
        raise CancelledError

    with pytest.raises(CancelledError):
        project.apply(1, cancel_job)
    assert not project.runs.get_run(1).is_approved
