import threading
import zipfile
from contextlib import closing

import pytest

from tests.stored.make import STORED_DIRECTORY, describe_workspace, populate_workspace
from tests.support.servers import POSTGRES_PASSWORD
from wedge_core import WedgeError, Workspace
from wedge_core.store.pending import create_pending_directory

RELEASED_BACKUP = STORED_DIRECTORY / "first-backup.zip"


def create_backup_during_writes(workspace, file):
    project = workspace.open("stored")
    is_finished = threading.Event()

    def write_notes():
        while not is_finished.is_set():
            project.labelling.add_note("case:busy", "still here")

    writer = threading.Thread(target=write_notes)
    writer.start()
    try:
        workspace.admin.create_backup(file)
    finally:
        is_finished.set()
        writer.join()


@pytest.mark.slow
@pytest.mark.postgres
def test_backup_during_writes_moves_to_postgresql_and_back(
    fake_ranker, sqlite_workspace, postgres, tmp_path
):
    populate_workspace(sqlite_workspace)
    expected = describe_workspace(sqlite_workspace)
    create_backup_during_writes(sqlite_workspace, tmp_path / "sqlite.zip")

    url = postgres.create_database()
    with closing(Workspace.from_backup(tmp_path / "sqlite.zip", tmp_path / "pg", url)) as moved:
        assert describe_workspace(moved) == expected
        moved.admin.create_backup(tmp_path / "pg.zip")
        assert moved.open(1).train().number == len(expected["runs"]) + 1
    rows_json = zipfile.ZipFile(tmp_path / "pg.zip").read("workspace.json")
    assert POSTGRES_PASSWORD.encode() not in rows_json

    with closing(Workspace.from_backup(tmp_path / "pg.zip", tmp_path / "back")) as restored:
        assert describe_workspace(restored) == expected
        note_count = len(restored.open(1).desk().annotations.state["note"])
        assert note_count == len(restored.admin.get_audit_trail(action="note"))


def test_idempotency_keys_survive_a_backup(project, sqlite_workspace, tmp_path):
    project.with_idempotency_key("key").labelling.add_note("case:1", "once")
    sqlite_workspace.admin.create_backup(tmp_path / "backup.zip")
    Workspace.from_backup(tmp_path / "backup.zip", tmp_path / "restored").close()
    with closing(Workspace(tmp_path / "restored", "owner")) as restored:
        project = restored.open(project.id)
        project.with_idempotency_key("key").labelling.add_note("case:1", "once")
        assert len(project.desk().annotations.get_notes("case:1")) == 1


def test_restore_accepts_a_workspace_that_was_only_opened(sqlite_workspace):
    with closing(Workspace.from_backup(RELEASED_BACKUP)) as restored:
        assert [record.name for record in restored.datasets.list_records()] == ["stored"]


def test_restore_leaves_a_used_workspace_unchanged(project, sqlite_workspace):
    files = sorted(sqlite_workspace.directory.glob("datasets/**/*"))
    records = sqlite_workspace.datasets.list_records()
    with pytest.raises(WedgeError, match="in use, so nothing was restored"):
        Workspace.from_backup(RELEASED_BACKUP)
    assert sorted(sqlite_workspace.directory.glob("datasets/**/*")) == files
    assert sqlite_workspace.datasets.list_records() == records


def test_restore_is_rejected_during_the_first_import(sqlite_workspace):
    directory = sqlite_workspace.directory / "datasets" / "new"
    with create_pending_directory(directory), pytest.raises(WedgeError, match="in use"):
        Workspace.from_backup(RELEASED_BACKUP)
    assert directory.is_dir()


@pytest.mark.parametrize(
    ("name", "message"),
    [("newer.zip", "newer Wedge"), ("truncated.zip", "not a whole Wedge backup")],
)
def test_invalid_backup_leaves_the_workspace_empty(tmp_path, name, message):
    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as archive:
        archive.writestr("workspace.json", '{"format": "future", "rows": {}}')
    (tmp_path / "truncated.zip").write_bytes(RELEASED_BACKUP.read_bytes()[:-100])
    with pytest.raises(WedgeError, match=message):
        Workspace.from_backup(tmp_path / name)
    with closing(Workspace.from_backup(RELEASED_BACKUP)) as restored:
        assert restored.datasets.list_records()
