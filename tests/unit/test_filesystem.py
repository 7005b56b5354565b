import fcntl
import os
import shutil
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest

from wedge_core import filesystem
from wedge_core.filesystem import (
    remove_directory,
    write_directory_atomically,
    write_file_atomically,
)


def test_atomic_writes_follow_the_file_rules_of_windows(tmp_path, monkeypatch):
    open_descriptor = os.open
    synced_descriptors = []

    def open_as_on_windows(path, *arguments, **options):
        if Path(path).is_dir():
            raise PermissionError(path)
        return open_descriptor(path, *arguments, **options)

    def sync_as_on_windows(descriptor):
        assert fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY
        synced_descriptors.append(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(filesystem, "sys", SimpleNamespace(platform="win32"))
        patch.setattr(os, "open", open_as_on_windows)
        patch.setattr(os, "fsync", sync_as_on_windows)
        with write_directory_atomically(tmp_path / "directory") as directory:
            (directory / "file").write_text("first")
        with write_file_atomically(tmp_path / "directory/file") as file:
            file.write_text("second")
    assert (tmp_path / "directory/file").read_text() == "second"
    assert len(synced_descriptors) >= 2


def test_failed_file_write_keeps_the_previous_content(tmp_path):
    destination = tmp_path / "file"
    destination.write_text("first")
    with pytest.raises(RuntimeError), write_file_atomically(destination) as file:
        file.write_text("second")
        raise RuntimeError
    assert destination.read_text() == "first"
    assert list(tmp_path.iterdir()) == [destination]


@pytest.mark.parametrize(
    ("is_private", "existing_mode", "expected"),
    [(True, None, 0o600), (True, 0o644, 0o600), (False, None, 0o644), (False, 0o640, 0o640)],
)
def test_file_mode(tmp_path, is_private, existing_mode, expected):
    destination = tmp_path / "file"
    original_umask = os.umask(0o022)
    try:
        if existing_mode:
            destination.touch(existing_mode)
        with write_file_atomically(destination, is_private) as file:
            file.write_text("content")
    finally:
        os.umask(original_umask)
    assert stat.S_IMODE(destination.stat().st_mode) == expected


def test_directory_of_a_concurrent_writer_is_kept(tmp_path):
    destination = tmp_path / "directory"
    with write_directory_atomically(destination) as slower:
        (slower / "file").write_text("slower")
        with write_directory_atomically(destination) as faster:
            (faster / "file").write_text("faster")
    assert (destination / "file").read_text() == "faster"
    assert list(tmp_path.iterdir()) == [destination]


def test_remove_directory_deletes_the_tree(tmp_path):
    (tmp_path / "directory/child").mkdir(parents=True)
    remove_directory(tmp_path / "directory")
    assert not any(tmp_path.iterdir())


def test_remove_directory_accepts_a_missing_path(tmp_path):
    remove_directory(tmp_path / "missing")
    assert not any(tmp_path.iterdir())


def test_interrupted_removal_leaves_nothing_at_the_path(tmp_path, monkeypatch):
    (tmp_path / "directory/child").mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", lambda *arguments, **options: None)
        remove_directory(tmp_path / "directory")
    assert not (tmp_path / "directory").exists()
