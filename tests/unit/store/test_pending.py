import pytest

from tests.support.stores import add_dataset_row, run_until_killed
from wedge_core.errors import DatabaseUnavailableError, WedgeError
from wedge_core.store import pending


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "datasets").mkdir()
    return tmp_path / "datasets" / "new"


def test_directory_of_a_running_import_is_kept_and_then_unmarked(tmp_path, directory, catalog):
    with pending.create_pending_directory(directory):
        (directory / "parts").mkdir()
        pending.resolve_pending_directories(tmp_path, catalog)
        assert pending.is_pending(directory)
    assert [path.name for path in directory.iterdir()] == ["parts"]


def test_directory_of_a_failed_import_is_removed(directory):
    with pytest.raises(WedgeError), pending.create_pending_directory(directory):
        raise WedgeError("Invalid data.")
    assert not directory.exists()


@pytest.mark.parametrize("is_committed", [False, True])
def test_unknown_commit_outcome_is_resolved_by_the_catalog(
    tmp_path, directory, catalog, is_committed
):
    with pytest.raises(DatabaseUnavailableError), pending.create_pending_directory(directory):
        (directory / "parts").mkdir()
        if is_committed:
            add_dataset_row(catalog, directory_name=directory.name)
        raise DatabaseUnavailableError("The connection was lost.")
    pending.resolve_pending_directories(tmp_path, catalog)
    assert (directory.exists(), pending.is_pending(directory)) == (is_committed, False)


def test_unmarked_directory_is_never_removed(tmp_path, directory, catalog):
    (directory / "parts").mkdir(parents=True)
    pending.resolve_pending_directories(tmp_path, catalog)
    assert directory.is_dir()


@pytest.mark.slow
def test_directory_is_removed_as_soon_as_its_process_is_killed(tmp_path, directory, catalog):
    script = f"""
from pathlib import Path
from wedge_core.store.pending import create_locked_directory
lease = create_locked_directory(Path({str(directory)!r}))
"""
    with run_until_killed(script):
        pending.resolve_pending_directories(tmp_path, catalog)
        assert directory.is_dir()
    pending.resolve_pending_directories(tmp_path, catalog)
    assert not directory.exists()
