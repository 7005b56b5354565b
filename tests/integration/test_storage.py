"""What a workspace records, keeps and removes while it is used."""

import stat
from contextlib import closing

import pytest
import sqlalchemy as sa

from tests.stored.make import populate_workspace
from tests.support.commands import parse_table
from tests.support.projects import add_project
from tests.support.samples import load_inline_dataset
from wedge_core import WedgeError, Workspace
from wedge_core.store import audit, run_repository
from wedge_core.store.catalog import Catalog
from wedge_core.store.database import Database


def add_event(workspace, row):
    source = workspace.delivery(parse_table(f"source,target / {row}"))
    return workspace.add_events("small", [source])[0]


def list_version_caches(workspace):
    return list(workspace.directory.glob("datasets/*/cache/version-*"))


@pytest.fixture
def tiny_workspace(sqlite_workspace):
    add_project(sqlite_workspace, load_inline_dataset("a,b / b,c / c,d"))
    return sqlite_workspace


@pytest.mark.slow
def test_audit_trail_records_every_kind_of_action(fake_ranker, workspace):
    populate_workspace(workspace)
    trail = workspace.admin.get_audit_trail()
    assert set(trail["action"]) == set(audit.AUDIT_ACTIONS) - {"backup", "erasure"}
    assert trail["id"].tolist() == list(range(len(trail), 0, -1))
    filters = {"author": "bo@example.org", "action": "verdict", "summary_substring": "AS CLEARED"}
    assert len(workspace.admin.get_audit_trail(**filters)) == 1


def test_export_fails_if_it_cannot_be_audited(tiny_workspace, monkeypatch):
    monkeypatch.setattr(
        audit, "record_action", lambda connection, *_: connection.execute(sa.text("nonsense"))
    )
    with pytest.raises(WedgeError, match="nothing was saved"):
        tiny_workspace.open("small").export_content("scores", lambda: b"secret")


@pytest.mark.slow
def test_pruned_run_can_be_restored_after_it_is_reproduced(
    workspace, database_url, monkeypatch, request
):
    # The SQLite case covers the real ranker.
    request.getfixturevalue("fake_ranker" if database_url else "short_ranker")
    monkeypatch.setattr(run_repository, "MIN_RETAINED_RUNS", 1)
    monkeypatch.setattr(run_repository, "MAX_RETAINED_BYTES", 0)
    project = populate_workspace(workspace)
    project.train()
    assert [run.number for run in project.desk().list_runs() if run.directory] == [3, 1]
    assert len(list(workspace.directory.glob("datasets/*/runs/*"))) == 2
    assert len(list_version_caches(workspace)) == 1
    with pytest.raises(WedgeError, match="wedge reproduce"):
        project.runs.restore_run(2)
    assert project.runs.reproduce_run(2)[1]
    project.runs.restore_run(2)
    assert project.desk().run.number == 2


@pytest.mark.slow
def test_refresh_keeps_the_cache_of_an_export_until_it_ends(tiny_workspace):
    exporting_project = add_event(tiny_workspace, "d,e")
    exporting_project.study.get_features()
    (cache_directory,) = list_version_caches(tiny_workspace)
    files = sorted(cache_directory.rglob("*"))
    with closing(Workspace(tiny_workspace.directory)) as other_workspace:
        add_event(other_workspace, "e,f")
        assert sorted(cache_directory.rglob("*")) == files
        assert len(exporting_project.desk().ranked.scores(explained=5)) == 5

        del exporting_project
        tiny_workspace.open("small")
        add_event(other_workspace, "f,g")
    assert not cache_directory.exists()


def test_erasure_during_an_import_keeps_the_imported_files(tiny_workspace, monkeypatch):
    add_dataset = Catalog.add_dataset

    def erase_then_add_dataset(*arguments):
        with closing(Workspace(tiny_workspace.directory)) as other_workspace:
            other_workspace.erasure.erase_account("a")
        return add_dataset(*arguments)

    monkeypatch.setattr(Catalog, "add_dataset", erase_then_add_dataset)
    project = tiny_workspace.add("new", load_inline_dataset("x,y"))
    assert project.dataset.accounts.tolist() == ["x", "y"]
    assert not tiny_workspace.datasets.has_damaged_data("new")


@pytest.mark.slow
def test_erasure_elsewhere_during_a_refresh_keeps_its_files(tiny_workspace, monkeypatch):
    """Each erasure also cleans the datasets whose earlier erasure may have been interrupted."""
    add_project(tiny_workspace, load_inline_dataset("x,y / y,z"), "other")
    tiny_workspace.erasure.erase_account("a")
    add_version = Catalog.add_version

    def erase_then_add_version(*arguments):
        with closing(Workspace(tiny_workspace.directory)) as other_workspace:
            other_workspace.erasure.erase_account("x")
        add_version(*arguments)

    # File times are coarser than the clock, so the first erasure is dated back.
    with Database(tiny_workspace.directory / "wedge.db").write_transaction() as connection:
        connection.exec_driver_sql("update versions set time = time - 10")
    monkeypatch.setattr(Catalog, "add_version", erase_then_add_version)
    assert add_event(tiny_workspace, "d,e").dataset.has_account("e")
    assert not tiny_workspace.datasets.has_damaged_data("small")


def test_files_are_private_to_their_owner(tmp_path):
    directory = tmp_path / "public"
    directory.mkdir(mode=0o755)
    with closing(Workspace(directory)) as workspace:
        add_project(workspace, load_inline_dataset("a,b"))
        workspace.admin.create_backup(directory / "backup.zip")
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in directory.iterdir()}
    assert {"wedge.db", "wedge.db-wal", "datasets", "backup.zip"} <= set(modes)
    assert [name for name, mode in modes.items() if mode & 0o077] == []
