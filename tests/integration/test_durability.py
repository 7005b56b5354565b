"""Concurrent and killed writers, a full disk, and a database outage."""

import resource
import signal
from contextlib import closing, contextmanager

import pytest
import sqlalchemy as sa

from benchmarks.durability import run_concurrent_writers, run_kill_trials
from tests.support.projects import add_project
from tests.support.samples import load_inline_dataset
from tests.support.servers import POSTGRES_PASSWORD
from wedge_core import WedgeError, Workspace
from wedge_core.store.database import Database

DISK_ERROR = r"(not save|not have been saved|nothing was saved).*disk"


@contextmanager
def simulate_full_disk():
    """Make every write that would extend a file of this process fail."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def add_tiny_project(workspace, name="tiny"):
    return add_project(workspace, load_inline_dataset("a,b,1 / b,c,2 / c,a,5 / d,a,3"), name)


@pytest.mark.slow
def test_concurrent_writers_lose_and_duplicate_nothing(tmp_path, database_url):
    result = run_concurrent_writers(tmp_path / "home", database_url, 6, 30)
    del result["seconds"]
    assert result == {
        "changes": 180,
        "in the trail": 180,
        "lost": 0,
        "doubled": 0,
        "failed writers": 0,
    }


@pytest.mark.slow
@pytest.mark.postgres
def test_writers_succeed_when_the_server_defaults_to_repeatable_read(tmp_path, postgres):
    url = postgres.create_database()
    with Database(tmp_path / "unused", url).engine.begin() as connection:
        name = sa.make_url(url).database
        connection.exec_driver_sql(
            f"alter database {name} set default_transaction_isolation = 'repeatable read'"
        )
    result = run_concurrent_writers(tmp_path / "home", url, writer_count=4, change_count=20)
    assert (result["changes"], result["failed writers"]) == (80, 0)


@pytest.mark.slow
def test_acknowledged_writes_survive_a_kill(tmp_path, database_url):
    result = run_kill_trials(tmp_path / "home", database_url, 3)
    assert [result[fault] for fault in ("lost", "half-written", "died by itself")] == [0, 0, 0]
    assert min(result[f"{kind}s acknowledged"] for kind in ("group", "event", "run")) > 0


@pytest.mark.slow
def test_full_disk_fails_each_file_write_with_a_message(fake_ranker, workspace):
    project = add_tiny_project(workspace)
    project.labelling.give_verdicts({"a": "fraud"})
    project.train()
    other_dataset = load_inline_dataset("x,y")
    for write in (
        lambda: workspace.add("other", other_dataset),
        project.train,
        lambda: workspace.admin.create_backup(workspace.directory / "backup.zip"),
    ):
        with pytest.raises(WedgeError, match=DISK_ERROR), simulate_full_disk():
            write()
    assert len(workspace.datasets.list_records()) == 1
    assert len(project.desk().list_runs()) == 1
    assert project.train().number == 2


def test_full_disk_fails_a_sqlite_write_with_a_message(sqlite_workspace):
    project = add_tiny_project(sqlite_workspace)
    with pytest.raises(WedgeError, match=DISK_ERROR), simulate_full_disk():
        project.labelling.add_note("case:x", "not saved")
    assert project.desk().annotations.get_notes("case:x") == []


@pytest.mark.slow
@pytest.mark.postgres
def test_writes_fail_during_an_outage_and_succeed_after_it(tmp_path, postgres):
    with closing(Workspace(tmp_path / "home", "ana", postgres.create_database())) as workspace:
        project = add_tiny_project(workspace)
        project.labelling.give_verdicts({"a": "fraud"})
        postgres.stop()
        try:
            with pytest.raises(WedgeError, match=r"database failed.*nothing was saved") as error:
                project.labelling.give_verdicts({"b": "fraud"})
        finally:
            postgres.start()
        assert POSTGRES_PASSWORD not in str(error.value)
        assert project.desk().verdicts == {"a": "fraud"}
        project.labelling.give_verdicts({"b": "cleared"})
        assert project.desk().verdicts == {"a": "fraud", "b": "cleared"}
