from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.support.stores import add_dataset_row, read_notes, write_note
from wedge_core.errors import ConflictError, WedgeError
from wedge_core.store import idempotency
from wedge_core.store.event_log import Change, Commit, EventLog
from wedge_core.store.schema import idempotency_keys


def read_key_rows(database):
    with database.read_transaction() as connection:
        return connection.execute(idempotency_keys.select()).all()


def test_repeated_write_returns_the_first_commit(database, dataset_id, event_log):
    first = write_note(event_log, "a", idempotency_key="key")
    other_handle = EventLog(database, dataset_id, 1)
    assert write_note(other_handle, "b", idempotency_key="key") == replace(first, is_replay=True)
    assert list(read_notes(event_log)) == ["a"]


def test_concurrent_writes_with_one_key_append_one_change(event_log):
    with ThreadPoolExecutor(4) as executor:
        commits = list(
            executor.map(lambda key: write_note(event_log, key, idempotency_key="key"), "abcd")
        )
    assert [commit.revision for commit in commits] == [1] * 4
    assert len(read_notes(event_log)) == 1


def test_repeated_undo_reverses_one_change(event_log):
    write_note(event_log, "a")
    write_note(event_log, "b")
    first = event_log.undo("ana", idempotency_key="key")
    assert first == Commit({("note", "b"): None}, 3)
    assert event_log.undo("ana", idempotency_key="key") == replace(first, is_replay=True)
    assert list(read_notes(event_log)) == ["a"]


class TestOnSqlite:
    @pytest.fixture
    def database_url(self):
        return None

    def test_state_at_each_revision(self, event_log):
        for revision in range(1, 9):
            write_note(event_log, "a", str(revision))
        revisions = [8, 1, 5, 2, 7]
        assert [read_notes(event_log, revision)["a"] for revision in revisions] == list("81527")
        assert read_notes(event_log, 0) == {}

    def test_unchanged_log_returns_the_same_state_object(self, event_log):
        write_note(event_log, "a")
        assert event_log.get_state() is event_log.get_state() is event_log.get_state(1)

    def test_undeclared_field_is_rejected(self, event_log):
        change = Change({("note", "a"): {"title": "x"}}, "Added a note")
        with pytest.raises(ValueError, match=r"\['title'\].*ENTRY_FIELDS"):
            event_log.write(lambda _: change, "ana")
        assert read_notes(event_log) == {}

    def test_key_of_an_empty_change_is_stored(self, event_log):
        event_log.write(lambda _: Change({}, ""), "ana", "key")
        assert write_note(event_log, "a", idempotency_key="key") == Commit({}, None, is_replay=True)

    def test_key_of_a_failed_write_can_be_used_again(self, event_log):
        with pytest.raises(ZeroDivisionError):
            event_log.write(lambda _: 1 / 0, "ana", "key")
        assert write_note(event_log, "a", idempotency_key="key").revision == 1

    def test_key_is_scoped_to_author_and_dataset(self, database, catalog, event_log):
        other_log = EventLog(database, add_dataset_row(catalog, "other"), 1)
        write_note(event_log, "a", idempotency_key="key")
        assert not write_note(event_log, "b", author="bo", idempotency_key="key").is_replay
        assert not write_note(other_log, "c", idempotency_key="key").is_replay

    def test_key_and_author_are_stored_only_as_a_hash(self, database, event_log):
        write_note(event_log, "a", author="someone", idempotency_key="account-100")
        (row,) = read_key_rows(database)
        assert "account-100" not in repr(row)
        assert "someone" not in repr(row)

    def test_expired_keys_are_pruned(self, database, event_log, monkeypatch):
        write_note(event_log, "a", idempotency_key="old")
        monkeypatch.setattr(idempotency, "RETENTION_SECONDS", -1)
        write_note(event_log, "b", idempotency_key="new")
        assert [row.revision for row in read_key_rows(database)] == [2]

    def test_keys_are_deleted_with_their_dataset(self, database, catalog, dataset_id, event_log):
        write_note(event_log, "a", idempotency_key="key")
        catalog.delete_dataset(dataset_id, "owner")
        assert read_key_rows(database) == []

    def test_undoable_change_is_the_authors_latest_that_is_not_undone(self, event_log):
        assert event_log.get_undoable_change("ana") is None
        write_note(event_log, "a", "first")
        write_note(event_log, "b", "second")
        write_note(event_log, "c", author="bo")
        event_log.undo("ana")
        change = event_log.get_undoable_change("ana")
        assert (change.revision, change.summary) == (1, "Wrote first")
        assert change.time == event_log.get_state()["note"]["a"].time

    def test_undo_restores_the_previous_value(self, event_log):
        write_note(event_log, "a", "first")
        write_note(event_log, "a", "second")
        event_log.undo("ana")
        assert read_notes(event_log) == {"a": "first"}

    def test_undo_of_an_undone_revision_changes_nothing(self, event_log):
        write_note(event_log, "a")
        write_note(event_log, "b")
        event_log.undo("ana", revision=2)
        assert event_log.undo("ana", revision=2) == Commit({}, None)
        assert list(read_notes(event_log)) == ["a"]

    def test_undo_without_a_change_raises(self, event_log):
        with pytest.raises(WedgeError, match="nothing left to undo"):
            event_log.undo("ana")

    def test_repeat_of_a_conflicting_undo_does_not_reach_the_earlier_change(self, event_log):
        write_note(event_log, "a")
        write_note(event_log, "b")
        write_note(event_log, "b", "edited", author="bo")
        for message in ("bo has changed that", "has been changed since"):
            with pytest.raises(ConflictError, match=message):
                event_log.undo("ana", idempotency_key="key")
        assert read_notes(event_log) == {"a": "text", "b": "edited"}
        assert event_log.get_undoable_change("ana").revision == 1
