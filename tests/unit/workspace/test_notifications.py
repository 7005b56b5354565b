import pytest

from tests.support.waiting import wait_until
from wedge_core import Workspace
from wedge_core.workspace.notifications import ChangeNotifier


@pytest.fixture
def notifications(project, sqlite_workspace):
    received = []
    unsubscribe = sqlite_workspace.subscribe(received.append)
    yield received
    unsubscribe()


def test_commit_notifies_before_the_command_returns(project, notifications):
    project.labelling.add_note("case:x", "text")
    assert notifications == ["database"]


def test_read_does_not_notify(project, notifications):
    project.desk()
    assert notifications == []


def test_job_notifies(project, notifications):
    project.runs.start_training()
    project.jobs.wait_for_jobs()
    assert set(notifications) == {"jobs"}


def test_commit_through_another_connection_notifies(sqlite_workspace, notifications):
    other = Workspace(sqlite_workspace.directory)
    other.admin.set_role("ana", "viewer")
    other.close()
    wait_until(lambda: "database" in notifications, "the commit's notification")


def test_unsubscribed_callback_is_not_called(tmp_path):
    notifier, received = ChangeNotifier(tmp_path / "signal"), []
    notifier.subscribe(received.append)()
    notifier.publish_commit()
    assert received == []


def test_unwritable_signal_file_does_not_fail_a_commit(tmp_path):
    notifier, received = ChangeNotifier(tmp_path / "missing" / "signal"), []
    unsubscribe = notifier.subscribe(received.append)
    notifier.publish_commit()
    unsubscribe()
    assert received == ["database"]
