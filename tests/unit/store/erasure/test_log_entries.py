from typing import get_args

import pytest

from tests.support.stores import write_note
from wedge_core.store.codecs import ENTRY_FIELDS, EntryKind
from wedge_core.store.erasure.log_entries import EventLogRows
from wedge_core.store.erasure.mentions import MentionScrubber
from wedge_core.store.event_log import Change
from wedge_core.store.schema import entries

ACCOUNT = "account-100"
VALUE_BY_FIELD_TYPE = {
    "account": ACCOUNT,
    "subject": f"account:{ACCOUNT}",
    "ids": [ACCOUNT, "other"],
    "text": f"about {ACCOUNT}",
    "other": 0,
}


@pytest.fixture
def database_url():
    return None


@pytest.mark.parametrize("kind", get_args(EntryKind))
def test_id_is_erased_from_every_declared_field(database, dataset_id, event_log, kind):
    value = {name: VALUE_BY_FIELD_TYPE[type_] for name, type_ in ENTRY_FIELDS[kind].items()}
    event_log.write(lambda _: Change({(kind, "key"): value}, "Changed"), "ana")
    rows = EventLogRows(dataset_id)
    with database.write_transaction() as connection:
        rows.read_new_rows(connection)
        for statement in rows.plan_erasure(MentionScrubber(ACCOUNT, []), is_account=True):
            connection.execute(statement)
        assert ACCOUNT not in repr(connection.execute(entries.select()).all())


def test_each_row_is_read_once(database, dataset_id, event_log):
    rows = EventLogRows(dataset_id)
    for key in "ab":
        write_note(event_log, key)
        with database.read_transaction() as connection:
            assert rows.read_new_rows(connection)
            assert not rows.read_new_rows(connection)
    assert [row.key for row in rows.entry_rows] == ["a", "b"]
