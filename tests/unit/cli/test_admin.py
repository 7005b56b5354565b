"""`wedge role`, `audit` and `reproduce`."""

import shutil

import pytest

from tests.support.commands import run_wedge, write_csv
from wedge_core.store import run_repository


@pytest.fixture
def load_events(fake_ranker, use_temporary_directory):
    """Store the dataset `pay`, whose one verdict trains run 1."""
    write_csv("events.csv", "from,to,amount,is_fraud / a,b,1,0 / b,c,2,1 / c,d,7,0 / d,a,4,0")
    run_wedge("load pay events.csv --verdicts-from is_fraud")


def test_role_is_assigned_listed_and_revoked():
    assert run_wedge("role Ana@example.org analyst").stdout == "analyst ana@example.org\n"
    assert run_wedge("role ana@example.org none").stdout == ""


@pytest.mark.slow
@pytest.mark.usefixtures("load_events")
def test_audit_prints_the_matching_rows():
    (_, row) = run_wedge("audit --dataset pay --action import").stdout.splitlines()
    assert "Loaded pay" in row
    assert "Nothing in the trail matches" in run_wedge("audit --author nobody").stderr


@pytest.mark.slow
@pytest.mark.usefixtures("load_events")
@pytest.mark.parametrize("is_source_pruned", [False, True])
def test_reproduce_restores_a_pruned_run_that_applied_another(
    sqlite_workspace, monkeypatch, is_source_pruned
):
    monkeypatch.setattr(run_repository, "MIN_RETAINED_RUNS", 1)
    monkeypatch.setattr(run_repository, "MAX_RETAINED_BYTES", 0)
    write_csv("more.csv", "from,to,amount / e,b,3")
    run_wedge("refresh pay more.csv --run 1")
    project = sqlite_workspace.open("pay")
    expected_ids = project.desk().ranked.scores()["id"].tolist()
    project.runs.set_approval(1, not is_source_pruned)
    project.train()
    assert project.runs.get_run(2).directory is None
    if is_source_pruned:  # Garbage collection removes these after the grace period.
        for pattern in ("scales/1-*", "ids/1"):
            shutil.rmtree(next(sqlite_workspace.directory.glob(f"datasets/*/{pattern}")))

    assert "identical to run 2's" in run_wedge("reproduce pay 2").stderr

    project.runs.restore_run(2)
    assert project.desk().ranked.scores(explained=1)["id"].tolist() == expected_ids
