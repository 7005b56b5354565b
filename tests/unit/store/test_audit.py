import pytest
import sqlalchemy as sa

from tests.support.stores import add_dataset_row, read_notes, write_note
from wedge_core.errors import DatabaseUnavailableError, WedgeError
from wedge_core.store import audit
from wedge_core.store.user_repository import UserRepository


@pytest.mark.parametrize("statement", ["update audit set author = 'x'", "delete from audit"])
@pytest.mark.usefixtures("dataset_id")
def test_trail_is_append_only(database, statement):
    with pytest.raises(WedgeError, match="append-only"), database.write_transaction() as connection:
        connection.exec_driver_sql(statement)


def test_filters_select_rows(database, event_log):
    write_note(event_log, "a", "One", author="ana")
    write_note(event_log, "b", "One", author="bo")
    write_note(event_log, "c", "Two", author="bo")

    def query_ids(**filters):
        return audit.query_trail(database, **filters)["id"].tolist()

    assert query_ids() == [4, 3, 2, 1]
    assert query_ids(author="bo", action="note", summary_substring="WROTE ONE") == [3]
    assert query_ids(action="import") == [1]
    assert query_ids(max_rows=2) == [4, 3]
    assert query_ids(summary_substring="%") == query_ids(dataset_id=2) == query_ids(until=1) == []


def test_change_is_rolled_back_if_its_audit_row_fails(
    database, catalog, dataset_id, event_log, monkeypatch
):
    users = UserRepository(database)
    records = catalog.list_datasets()
    monkeypatch.setattr(
        audit, "record_action", lambda connection, *_: connection.execute(sa.text("nonsense"))
    )
    for write in (
        lambda: write_note(event_log, "a"),
        lambda: users.set_role("ana@example.org", "admin", "owner"),
        lambda: catalog.rename_dataset(dataset_id, "other", "owner"),
        lambda: add_dataset_row(catalog, "other"),
    ):
        with pytest.raises(DatabaseUnavailableError, match="nothing was saved"):
            write()
    assert (catalog.list_datasets(), users.list_roles(), read_notes(event_log)) == (records, {}, {})
