import pytest

from wedge_core.errors import WedgeError
from wedge_core.ui.commands import give_verdicts, undo_verdicts


@pytest.fixture
def account_id(project):
    return project.dataset.accounts[0]


def send_verdict(project, account_id, verdict="fraud"):
    arguments = {"verdict": verdict, "accounts": [{"id": account_id, "rank": 4}]}
    return give_verdicts(None, project, arguments)["revision"]


def send_undo(project, account_id, revision):
    return undo_verdicts(None, project, {"revision": revision, "account_ids": [account_id]})[
        "outcome"
    ]


def test_verdict_is_stored_with_its_rank(project, account_id):
    assert send_verdict(project, account_id) == project.desk().revision
    assert project.desk().annotations.decisions == [(True, 4)]


def test_retried_verdict_does_not_overwrite_a_later_one(project, account_id):
    revision = send_verdict(project.with_idempotency_key("first"), account_id)
    send_verdict(project, account_id, "cleared")
    assert send_verdict(project.with_idempotency_key("first"), account_id) == revision
    assert project.desk().verdicts == {account_id: "cleared"}


def test_undo_reverts_only_the_named_change(project, account_id):
    other_id = project.dataset.accounts[1]
    revision = send_verdict(project, account_id)
    send_verdict(project, other_id)
    assert send_undo(project, account_id, revision) == "undone"
    assert project.desk().verdicts == {other_id: "fraud"}


def test_retried_undo_has_the_same_outcome(project, account_id):
    revision = send_verdict(project, account_id)
    outcomes = [send_undo(project.with_idempotency_key(key), account_id, revision) for key in "aab"]
    assert outcomes == ["undone", "undone", "already_undone"]


def test_undo_of_a_repeated_verdict_changes_nothing(project, account_id):
    send_verdict(project, account_id)
    assert send_undo(project, account_id, send_verdict(project, account_id)) == "unchanged"
    assert project.desk().verdicts == {account_id: "fraud"}


def test_undo_after_erasure_reports_the_missing_account(sqlite_workspace, project, account_id):
    other_id = project.dataset.accounts[1]
    send_verdict(project, other_id)
    revision = send_verdict(project, account_id)
    sqlite_workspace.erasure.erase_account(account_id)
    reopened = sqlite_workspace.open(project.id)
    assert send_undo(reopened, account_id, revision) == "missing"
    assert reopened.desk().verdicts == {other_id: "fraud"}


@pytest.mark.parametrize(
    ("override", "error_type"),
    [
        ({"verdict": "guilty"}, WedgeError),
        ({"verdict": ["fraud"]}, TypeError),
        ({"accounts": []}, WedgeError),
        ({"accounts": [{"id": "no such id", "rank": 1}]}, WedgeError),
        ({"accounts": [{"id": 0, "rank": 1}]}, TypeError),
        ({"accounts": [{"id": "a", "rank": "1"}]}, TypeError),
        ({"accounts": [{"id": "a", "rank": 0}]}, TypeError),
        ({"accounts": [{"id": "a"}]}, KeyError),
    ],
)
def test_invalid_arguments_store_nothing(project, account_id, override, error_type):
    arguments = {"verdict": "fraud", "accounts": [{"id": account_id, "rank": 1}]} | override
    with pytest.raises(error_type):
        give_verdicts(None, project, arguments)
    assert project.desk().verdicts == {}
