import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.support.stores import add_dataset_row, read_notes, write_note
from wedge_core.errors import DatabaseUnavailableError, WedgeError
from wedge_core.store.database import Database, get_schema_revision
from wedge_core.store.schema import metadata, people
from wedge_core.store.user_repository import UserRepository

USER_ROW = {"name": "ana", "role": "admin"}


def run_in_other_thread(function, *arguments):
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(function, *arguments).result()


def test_migrations_create_the_declared_schema(database):
    with database.read_transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_unknown_schema_revision_is_rejected_and_unchanged(database, database_url, tmp_path):
    with database.write_transaction() as connection:
        connection.exec_driver_sql("update alembic_version set version_num = 'future'")
    with pytest.raises(WedgeError, match="newer Wedge"):
        Database(tmp_path / "wedge.db", database_url)
    with database.read_transaction() as connection:
        assert get_schema_revision(connection) == "future"


def test_url_of_another_backend_is_rejected(tmp_path):
    with pytest.raises(WedgeError, match="must start with postgresql://"):
        Database(tmp_path / "wedge.db", f"sqlite:///{tmp_path}/other.db")


def test_postgresql_url_without_the_driver_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(WedgeError, match=r"wedge-workbench\[postgres\]"):
        Database(tmp_path / "wedge.db", f"postgresql:///wedge?host={tmp_path}")


def test_repository_reads_in_a_block_share_one_snapshot(database, catalog, dataset_id, event_log):
    write_note(event_log, "a")
    with database.read_transaction():
        assert catalog.get_dataset(dataset_id).revision == 1
        run_in_other_thread(write_note, event_log, "b")
        run_in_other_thread(add_dataset_row, catalog, "other")
        # This also puts the later state in the log's cache.
        assert list(run_in_other_thread(read_notes, event_log)) == ["a", "b"]
        assert list(read_notes(event_log)) == ["a"]
        assert [record.revision for record in catalog.list_datasets()] == [1]
    assert list(read_notes(event_log)) == ["a", "b"]


def test_write_inside_a_read_block_commits_outside_its_snapshot(database, event_log):
    with database.read_transaction():
        assert read_notes(event_log) == {}
        write_note(event_log, "a")
        assert read_notes(event_log) == {}
    assert list(read_notes(event_log)) == ["a"]


def test_read_inside_a_write_sees_its_uncommitted_rows(database):
    with database.write_transaction() as connection:
        connection.execute(people.insert(), USER_ROW)
        assert UserRepository(database).get_role("ana") == "admin"
        assert run_in_other_thread(UserRepository(database).get_role, "ana") is None


class TestCommitListener:
    @pytest.fixture
    def database_url(self):
        return None

    @pytest.fixture
    def calls(self, database):
        """The roles that another thread could read at each notification."""
        calls = []
        users = UserRepository(database)
        database.add_commit_listener(lambda: calls.append(run_in_other_thread(users.list_roles)))
        return calls

    def test_is_called_once_after_the_commit(self, database, calls):
        UserRepository(database).set_role("ana", "admin", "owner")
        assert calls == [{"ana": "admin"}]

    def test_is_not_called_after_a_rollback(self, database, calls):
        with pytest.raises(DatabaseUnavailableError), database.write_transaction() as connection:
            connection.execute(people.insert(), USER_ROW)
            connection.execute(people.insert(), USER_ROW)
        assert calls == []

    def test_is_not_called_if_no_row_was_modified(self, database, calls):
        UserRepository(database).set_role("ana", None, "owner")
        assert calls == []

    def test_is_not_called_after_its_removal(self, database):
        calls = []
        remove_listener = database.add_commit_listener(lambda: calls.append(None))
        remove_listener()
        UserRepository(database).set_role("ana", "admin", "owner")
        assert calls == []

    def test_exception_is_logged_and_does_not_fail_the_write(self, database, caplog):
        database.add_commit_listener(lambda: 1 / 0)
        UserRepository(database).set_role("ana", "admin", "owner")
        assert "ZeroDivisionError" in caplog.text
