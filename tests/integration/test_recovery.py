"""Damaged files, killed commands, and a stalled database."""

import shutil
import signal
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from tests.stored.make import populate_workspace
from tests.support.commands import run_wedge
from tests.support.projects import prepare_project
from wedge_core import Workspace
from wedge_core.errors import DamagedFileError, DatabaseUnavailableError
from wedge_core.store import database as database_module
from wedge_core.store.database import Database

STORED_DIRECTORY = Path(__file__).parents[1] / "stored"

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("module_short_ranker")]


@pytest.fixture(scope="module")
def template_directory(module_short_ranker, tmp_path_factory):
    """A workspace with an approved earlier run, a current run and full caches."""
    directory = tmp_path_factory.mktemp("intact")
    with closing(Workspace(directory, "owner")) as workspace:
        prepare_project(populate_workspace(workspace))
    Database(directory / "wedge.db").reclaim_space()
    return directory


@pytest.fixture(scope="module")
def expected_results(template_directory):
    return read_results(template_directory)


@pytest.fixture
def workspace_directory(template_directory, tmp_path):
    """A copy of the template in `WEDGE_HOME`."""
    return shutil.copytree(template_directory, tmp_path / "home")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def truncate_files(directory, pattern):
    files = [file for file in directory.glob(f"datasets/*/{pattern}") if file.is_file()]
    assert files
    for file in files:
        file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def read_results(directory):
    """Return the current scores and reasons, the map's points, and the order of run 1."""
    with closing(Workspace(directory)) as workspace:
        snapshot = prepare_project(workspace.open("stored")).desk()
        return (
            snapshot.ranked.scores(explained=3).to_dict(),
            snapshot.get_embedding().points.tolist(),
            snapshot.get_earlier_ranking(1).order.tolist(),
        )


@pytest.mark.parametrize(
    "pattern",
    [
        "cache/**/*.npy",
        "cache/**/*.json",
        "cache/**/*.arrow",
        "runs/*/*.npz",
        "runs/*/ranking.npz",
        "scales/*/*.npz",
        "ids/*/*.arrow",
    ],
)
def test_damaged_caches_and_runs_are_rebuilt(expected_results, workspace_directory, pattern):
    truncate_files(workspace_directory, pattern)
    assert read_results(workspace_directory) == expected_results
    assert [run.is_approved for run in Workspace().open("stored").desk().list_runs()] == [
        False,
        True,
    ]


def test_missing_cache_file_is_rebuilt(expected_results, workspace_directory):
    next(workspace_directory.glob("datasets/*/cache/*/features-*/raw.npy")).unlink()
    assert read_results(workspace_directory) == expected_results


@pytest.mark.parametrize("command", ["reproduce stored 1", "backup backup.zip"])
def test_command_repairs_a_damaged_run(workspace_directory, command):
    truncate_files(workspace_directory, "runs/*/model.npz")
    run_wedge(command)
    assert "Rebuilt the damaged files of run 1" in set(Workspace().admin.get_audit_trail()["what"])


def test_ranking_is_rebuilt_from_its_model_after_an_erasure(workspace_directory):
    workspace = Workspace()
    workspace.erasure.erase_account("account-150")
    expected = workspace.open("stored").desk().get_earlier_ranking(1).scores
    truncate_files(workspace_directory, "runs/*/ranking.npz")
    actual = Workspace().open("stored").desk().get_earlier_ranking(1).scores
    assert np.corrcoef(actual, expected)[0, 1] > 0.9


def test_run_that_cannot_be_rebuilt_is_pruned_unless_it_is_approved(workspace_directory, tmp_path):
    workspace = Workspace()
    workspace.erasure.erase_account("account-150")
    truncate_files(workspace_directory, "scales/*/scales.npz")
    with pytest.raises(DamagedFileError, match=r"run 1 cannot be rebuilt.*approval"):
        workspace.admin.create_backup(tmp_path / "backup.zip")
    workspace.open("stored").runs.set_approval(1, False)
    workspace.admin.create_backup(tmp_path / "backup.zip")
    assert [run.directory for run in workspace.open("stored").desk().list_runs()] == [None] * 3


@pytest.mark.parametrize(
    "command", ["backup backup.zip", "reproduce stored 2", "inspect --dataset stored"]
)
@pytest.mark.parametrize("name", ["events.arrow", "dataset.json"])
def test_damaged_data_is_reported_by_file_name(workspace_directory, command, name):
    truncate_files(workspace_directory, f"parts/*/{name}")
    assert f"{name} is damaged" in run_wedge(command, 2).stderr
    assert not Path("backup.zip").exists()


def test_altered_byte_fails_the_backup(workspace_directory, tmp_path):
    file = max(
        workspace_directory.glob("datasets/*/parts/*/events.arrow"),
        key=lambda path: path.stat().st_size,
    )
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    with pytest.raises(DamagedFileError, match=r"events\.arrow"):
        Workspace().admin.create_backup(tmp_path / "backup.zip")


def test_damage_in_the_first_format_fails_the_backup(tmp_path):
    zipfile.ZipFile(STORED_DIRECTORY / "first-workspace.zip").extractall(tmp_path / "home")
    truncate_files(tmp_path / "home", "truth/*/truth.parquet")
    with pytest.raises(DamagedFileError, match=r"truth\.parquet"):
        Workspace().admin.create_backup(tmp_path / "backup.zip")


@pytest.mark.parametrize("pattern", ["parts/*/events.arrow", "truth/*/truth.parquet"])
def test_reimport_repairs_damaged_data_and_keeps_the_labels(tmp_path, pattern):
    Path("events.csv").write_text("from,to,is_fraud\na,b,0\nb,a,1\n")
    run_wedge("load pay events.csv --truth-from is_fraud")
    Workspace().open("pay").labelling.give_verdicts({"a": "cleared"})
    truncate_files(tmp_path / "home", pattern)
    run_wedge("load pay events.csv --truth-from is_fraud")
    run_wedge("backup backup.zip")
    assert Workspace().open("pay").desk().verdicts == {"a": "cleared"}


def test_repair_does_not_restore_an_erased_account(tmp_path):
    Path("events.csv").write_text("from,to\n1,2\n12,2\n")
    run_wedge("load pay events.csv")
    run_wedge("erase 12 --yes")
    truncate_files(tmp_path / "home", "parts/*/events.arrow")
    run_wedge("load pay events.csv")
    (record,) = Workspace().datasets.list_records()
    assert Workspace().open(record.id).dataset.accounts.tolist() == ["1", "2"]


def kill_command_at(function_path, *arguments):
    """Run `wedge` in a process that kills itself on calling the function at `function_path`."""
    script = f"""
import os, signal
from unittest import mock
from wedge_core.cli.main import main
with mock.patch({function_path!r}, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)):
    main()
"""
    process = subprocess.run([sys.executable, "-c", script, *map(str, arguments)], check=False)
    assert process.returncode == -signal.SIGKILL


@pytest.mark.parametrize(
    "function_path",
    [
        "pathlib.Path.chmod",
        "wedge_core.store.audit.record_action",
        "wedge_core.store.pending.resolve_pending_directories",
    ],
    ids=["while unpacking", "before the commit", "after the commit"],
)
def test_killed_restore_finishes_on_the_second_attempt(tmp_path, function_path):
    backup = STORED_DIRECTORY / "first-backup.zip"
    kill_command_at(function_path, "restore", backup)
    assert "Datasets restored: 1" in run_wedge(f"restore {backup}").stderr
    (record,) = Workspace().datasets.list_records()
    assert [path.name for path in tmp_path.glob("home/datasets/*")] == [record.directory_name]
    assert "in use" in run_wedge(f"restore {backup}", 2).stderr


def test_killed_backup_leaves_no_hidden_copy(workspace_directory, tmp_path):
    (directory := tmp_path / "backups").mkdir()
    kill_command_at("zipfile.ZipFile.write", "backup", directory / "backup.zip")
    run_wedge(f"backup {directory / 'backup.zip'}")
    assert [path.name for path in directory.iterdir()] == ["backup.zip"]


@pytest.mark.parametrize("is_same_process", [False, True])
def test_stalled_writer_makes_others_time_out(tmp_path, database_url, is_same_process, monkeypatch):
    monkeypatch.setattr(database_module, "LOCK_TIMEOUT_SECONDS", 1)
    stalled, other = (Database(tmp_path / "wedge.db", database_url) for _ in range(2))
    with (
        stalled.write_transaction(),
        pytest.raises(DatabaseUnavailableError, match="nothing was saved"),
        (stalled if is_same_process else other).write_transaction(),
    ):
        pass
