"""Workspaces and backups that earlier schema revisions stored. `first` is release 0.1.0."""

import json
import zipfile
from contextlib import closing
from itertools import product

import numpy as np
import pytest

from tests.stored.make import STORED_DIRECTORY, describe_workspace
from tests.support.commands import parse_table
from wedge_core import Workspace
from wedge_core.data.summary import get_event_table

pytestmark = pytest.mark.slow


def open_stored_workspace(revision, form, directory):
    archive = STORED_DIRECTORY / f"{revision}-{form}.zip"
    if form == "backup":
        return closing(Workspace.from_backup(archive, directory))
    zipfile.ZipFile(archive).extractall(directory)
    return closing(Workspace(directory))


@pytest.fixture(params=product(["first", "second"], ["workspace", "backup"]), ids="-".join)
def revision_and_form(request):
    return request.param


@pytest.fixture
def stored_workspace(revision_and_form, tmp_path):
    with open_stored_workspace(*revision_and_form, tmp_path / "home") as workspace:
        yield workspace


def read_description(revision):
    return json.loads((STORED_DIRECTORY / f"{revision}.json").read_text())


def test_stored_workspace_has_its_recorded_contents(stored_workspace, revision_and_form):
    assert describe_workspace(stored_workspace) == read_description(revision_and_form[0])
    result = stored_workspace.open(1).desk().ranked
    assert all(result.get_reasons(result.ranking.order[:3]))


def test_released_workspace_reads_new_files_as_its_release_did(tmp_path):
    """A first import would merge ids, drop `N/A`, or ask about signs and currencies."""
    new_events = parse_table(
        "from,to,amount,time,currency,type"
        " / 1001.0,1001,-€5,2026-01-01 10:00:00,USD,debit"
        " / ACCOUNT-100 x,N/A,€7,2026-01-02 10:00:00,EUR,credit"
        " / account-100 X,N/A,€9,2026-01-03 10:00:00,USD,debit"
    )
    with open_stored_workspace("first", "workspace", tmp_path) as workspace:
        project, _ = workspace.add_events("stored", [workspace.delivery(new_events)])
        events = get_event_table(project.dataset)[["source", "target", "amount"]]
    assert events.tail(3).to_numpy().tolist() == [
        ["1001.0", "1001", -5],
        ["ACCOUNT-100 x", "N/A", 7],
        ["account-100 X", "N/A", 9],
    ]


@pytest.mark.postgres
def test_released_backup_restores_into_postgresql(tmp_path, postgres):
    backup = STORED_DIRECTORY / "first-backup.zip"
    with closing(Workspace.from_backup(backup, tmp_path, postgres.create_database())) as workspace:
        assert describe_workspace(workspace) == read_description("first")


@pytest.mark.parametrize("run_number", [1, 2], ids=["approved", "current"])
def test_stored_model_gives_its_stored_ranking(stored_workspace, run_number):
    """A feature that was renamed or redefined since would shift the scores."""
    run = stored_workspace.open(1).runs.get_run(run_number)
    project = stored_workspace.versions.restore_version(1, run.version)
    expected_scores = project.desk().get_earlier_ranking(run_number).scores
    project.apply(run_number)
    snapshot = project.desk()
    # Verdicts that were given after the run change the scores of their own accounts.
    has_no_verdict = ~project.dataset.accounts.isin(snapshot.verdicts)
    expected = expected_scores[has_no_verdict]
    actual = snapshot.ranking.scores[has_no_verdict]
    assert snapshot.run.source_run_number == run_number
    assert np.abs(actual - expected).max() < 1e-3
    assert np.argsort(-actual)[:20].tolist() == np.argsort(-expected)[:20].tolist()
