import threading

import pytest

from wedge_core.errors import WedgeError
from wedge_core.workspace.jobs import JobScheduler


@pytest.fixture
def scheduler():
    scheduler = JobScheduler(lambda: None)
    yield scheduler
    scheduler.close()
    scheduler.wait_for_jobs()


def start_blocked_job(scheduler, kind="training", key="blocked"):
    """Start a job that reports progress until the returned event is set."""
    started, release = threading.Event(), threading.Event()

    def block(job):
        job.report_progress("Blocked", 0.5)
        started.set()
        while not release.wait(0.005):
            job.report_progress("Blocked", 0.5)

    scheduler.submit_job(kind, key, block)
    assert started.wait(30)
    return release


def raise_error(error):
    raise error


def get_states(scheduler):
    return [(status.key, status.state) for status in scheduler.get_statuses()]


@pytest.mark.parametrize(("keys", "expected"), [("aaa", [2]), ("abc", [0, 1, 2]), ("aba", [2, 1])])
def test_only_equal_keys_coalesce(scheduler, keys, expected):
    release, executed = start_blocked_job(scheduler), []
    for index, key in enumerate(keys):
        scheduler.submit_job("training", key, lambda _, index=index: executed.append(index))
    release.set()
    scheduler.wait_for_jobs()
    assert executed == expected


@pytest.mark.parametrize(("join_running", "expected"), [(True, []), (False, ["again"])])
def test_request_joins_a_running_job_only_if_allowed(scheduler, join_running, expected):
    release, executed = start_blocked_job(scheduler), []
    scheduler.submit_job(
        "training", "blocked", lambda _: executed.append("again"), join_running=join_running
    )
    release.set()
    scheduler.wait_for_jobs()
    assert executed == expected


def test_kinds_run_concurrently(scheduler):
    start_blocked_job(scheduler, "training", "a")
    start_blocked_job(scheduler, "embedding", "b")
    assert get_states(scheduler) == [("a", "running"), ("b", "running")]


def test_status_is_a_snapshot(scheduler):
    release = start_blocked_job(scheduler)
    (status,) = scheduler.get_statuses()
    release.set()
    scheduler.wait_for_jobs()
    assert (status.state, status.stage, status.progress) == ("running", "Blocked", 0.5)
    assert scheduler.get_statuses() == ()


@pytest.mark.parametrize(
    ("error", "expected"),
    [(WedgeError("No data."), "No data."), (KeyError("x"), "Unexpected KeyError: 'x'")],
)
def test_failure_stays_while_later_jobs_succeed(scheduler, error, expected):
    executed = []
    scheduler.submit_job("embedding", "a", lambda _: raise_error(error))
    scheduler.submit_job("embedding", "b", executed.append)
    scheduler.wait_for_jobs()
    (status,) = scheduler.get_statuses()
    assert (status.key, status.state, len(executed)) == ("a", "failed", 1)
    assert status.error.startswith(expected)


def test_failed_job_can_be_retried(scheduler):
    divisors = [1, 0]
    scheduler.submit_job("embedding", "a", lambda _: 1 / divisors.pop())
    scheduler.wait_for_jobs()
    scheduler.retry_job("a")
    scheduler.wait_for_jobs()
    assert (divisors, scheduler.get_statuses()) == ([], ())


def test_failed_job_can_be_dismissed(scheduler):
    scheduler.submit_job("embedding", "a", lambda _: raise_error(WedgeError("No data.")))
    scheduler.wait_for_jobs()
    scheduler.dismiss_job("a")
    assert scheduler.get_statuses() == ()


@pytest.mark.parametrize(
    ("kind", "expected"), [("training", []), ("preparation", [("blocked", "cancelled")])]
)
def test_only_a_cancelled_preparation_keeps_its_status(scheduler, kind, expected):
    start_blocked_job(scheduler, kind)
    scheduler.cancel_jobs(kind)
    scheduler.wait_for_jobs()
    assert get_states(scheduler) == expected


def test_cancellation_covers_queued_jobs_but_not_later_requests(scheduler):
    executed = []
    start_blocked_job(scheduler)
    scheduler.submit_job("training", "a", lambda _: executed.append("before"))
    scheduler.cancel_jobs("training")
    scheduler.submit_job("training", "a", lambda _: executed.append("after"))
    scheduler.wait_for_jobs()
    assert executed == ["after"]


def test_closed_scheduler_ignores_requests(scheduler):
    executed = []
    scheduler.close()
    scheduler.submit_job("training", "a", executed.append)
    scheduler.wait_for_jobs()
    assert executed == []
