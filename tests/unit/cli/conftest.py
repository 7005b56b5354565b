import shutil

import pytest

from tests.support.commands import run_wedge


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def sample_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("sample")
    run_wedge(f"sample marketplace --accounts 1500 --out {directory}")
    return directory


@pytest.fixture
def sample_files(sample_directory, tmp_path):
    """Put events.csv, accounts.csv, groups.csv and truth.csv in the working directory."""
    shutil.copytree(sample_directory, tmp_path, dirs_exist_ok=True)
