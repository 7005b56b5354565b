from contextlib import closing

import pytest

from tests.support.stores import add_dataset_row, copy_migrated_database
from wedge_core.store.catalog import Catalog
from wedge_core.store.database import Database
from wedge_core.store.event_log import EventLog
from wedge_core.store.file_store import DatasetFileStore


@pytest.fixture
def database(tmp_path, database_url):
    if database_url is None:
        copy_migrated_database(tmp_path)
    with closing(Database(tmp_path / "wedge.db", database_url)) as opened:
        yield opened


@pytest.fixture
def catalog(database):
    return Catalog(database)


@pytest.fixture
def dataset_id(catalog):
    return add_dataset_row(catalog)


@pytest.fixture
def event_log(database, dataset_id):
    return EventLog(database, dataset_id, version_number=1)


@pytest.fixture
def file_store(tmp_path):
    (tmp_path / "files").mkdir()
    return DatasetFileStore(tmp_path / "files")
