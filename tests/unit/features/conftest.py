import shutil
import zipfile
from pathlib import Path

import pytest

from tests.support.features import compute_feature_set
from tests.support.samples import get_small_payments

_STORED_WORKSPACE = Path(__file__).parents[2] / "stored" / "first-workspace.zip"


@pytest.fixture(scope="session")
def small_features(tmp_path_factory):
    """The features of `get_small_payments()`."""
    return compute_feature_set(get_small_payments(), tmp_path_factory.mktemp("features"))


@pytest.fixture
def transformer_directory(small_features, tmp_path):
    """A copy of the transformer of `small_features`, in the current format."""
    directory = tmp_path / "transformer"
    directory.mkdir()
    small_features.transformer.save(directory)
    return directory


@pytest.fixture
def released_workspace_directory(tmp_path):
    """A workspace that the first release wrote."""
    with zipfile.ZipFile(_STORED_WORKSPACE) as archive:
        archive.extractall(tmp_path / "released")
    return tmp_path / "released"


@pytest.fixture
def format_1_directory(released_workspace_directory, tmp_path):
    """A transformer of format 1, with the category column `channel`."""
    (directory,) = released_workspace_directory.glob("datasets/*/scales/1-3")
    return shutil.copytree(directory, tmp_path / "format-1")
