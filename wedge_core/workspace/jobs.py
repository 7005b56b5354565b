"""Background jobs, which outlive a page render and can be observed, cancelled and retried."""

import logging
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from typing import Literal

from wedge_core.errors import CancelledError, WedgeError

JobKind = Literal["preparation", "training", "quality", "embedding"]
JobState = Literal["queued", "running", "failed", "cancelled"]
type JobKey = Hashable
type JobFunction = Callable[["Job"], object]

_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobStatus:
    """The state of one job at one instant.

    Attributes:
        key: Identifies the work: requests with equal keys coalesce.
        progress: The completed fraction of `stage`, from 0 to 1.
        losses: For a training job, one `[deviation, contrastive]` pair per completed step.
        error: The message of a failed job.
    """

    key: JobKey
    kind: JobKind
    state: JobState = "queued"
    stage: str = "Starting"
    progress: float = 0.0
    losses: tuple[list[float], ...] = ()
    error: str | None = None

    @property
    def is_active(self) -> bool:
        return self.state in ("queued", "running")


@dataclass(eq=False)
class Job:
    """One submitted function. It receives this object, through which it reports progress."""

    status: JobStatus
    function: JobFunction
    on_change: Callable[[], None]
    future: Future[None] = field(default_factory=Future)
    is_cancelled: bool = False

    def report_progress(self, stage: str, progress: float) -> None:
        """Publish progress, or raise `CancelledError` after a cancellation or at process exit."""
        if self.is_cancelled or not threading.main_thread().is_alive():
            raise CancelledError
        self.status = replace(self.status, stage=stage, progress=progress)
        self.on_change()

    def report_losses(self, progress: float, losses: list[list[float]]) -> None:
        self.status = replace(self.status, losses=tuple(losses))
        self.report_progress("Training", progress)


class JobScheduler:
    """Runs jobs of one kind in submission order, and different kinds concurrently.

    Each kind has its own thread. A `ThreadPoolExecutor` would finish every queued job before the
    process could exit.

    Args:
        on_change: Called, from any thread, whenever `get_statuses` may have changed.
    """

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._jobs: list[Job] = []
        self._busy_kinds: set[JobKind] = set()
        self._is_closed = False
        self._lock = threading.RLock()

    @property
    def is_idle(self) -> bool:
        return not self._get_pending_futures()

    def get_statuses(self) -> tuple[JobStatus, ...]:
        """Return the active and failed jobs, and a cancelled preparation, oldest first."""
        with self._lock:
            return tuple(job.status for job in self._jobs)

    def has_job(self, kind: JobKind, *states: JobState) -> bool:
        return any(status.kind == kind and status.state in states for status in self.get_statuses())

    def submit_job(
        self, kind: JobKind, key: JobKey, function: JobFunction, *, join_running: bool = True
    ) -> None:
        """Queue `function`, replacing a queued, failed or cancelled job with the same `key`.

        Args:
            join_running: Whether a running job with this `key` makes the request redundant. Pass
                False if `function` reads state that may have changed since that job started.
        """
        joinable_states = ("queued", "running") if join_running else ("queued",)
        with self._lock:
            if self._is_closed:
                return
            for job in self._jobs:
                is_joinable = job.status.state in joinable_states and not job.is_cancelled
                if job.status.key == key and is_joinable:
                    job.function = function
                    return
            self._remove_stopped_job(key)
            self._jobs.append(Job(JobStatus(key, kind), function, self._on_change))
            if kind not in self._busy_kinds:
                self._busy_kinds.add(kind)
                threading.Thread(target=self._run_jobs, args=(kind,), name=f"wedge-{kind}").start()
        self._on_change()

    def retry_job(self, key: JobKey) -> None:
        """Submit the failed or cancelled job `key` again, if there is one."""
        with self._lock:
            if job := self._remove_stopped_job(key):
                self.submit_job(job.status.kind, key, job.function)

    def dismiss_job(self, key: JobKey) -> None:
        """Remove the failed or cancelled job `key`, if there is one."""
        self.dismiss_jobs(lambda other_key: other_key == key)

    def dismiss_jobs(self, is_match: Callable[[JobKey], bool]) -> None:
        """Remove each failed or cancelled job whose key satisfies `is_match`."""
        with self._lock:
            self._jobs = [j for j in self._jobs if j.status.is_active or not is_match(j.status.key)]
        self._on_change()

    def cancel_jobs(self, *kinds: JobKind) -> None:
        """Cancel the active jobs of `kinds`. A running one stops at its next progress report."""
        with self._lock:
            for job in self._jobs:
                job.is_cancelled |= job.status.is_active and job.status.kind in kinds

    def wait_for_jobs(self) -> None:
        """Block until no job is active, including those that other jobs submit."""
        while futures := self._get_pending_futures():
            wait(futures)

    def close(self) -> None:
        """Cancel every job and ignore later submissions, without waiting."""
        with self._lock:
            self._is_closed = True
            self.cancel_jobs(*self._busy_kinds)

    def _get_pending_futures(self) -> list[Future[None]]:
        with self._lock:
            return [job.future for job in self._jobs if job.status.is_active]

    def _remove_stopped_job(self, key: JobKey) -> Job | None:
        job = next((j for j in self._jobs if j.status.key == key and not j.status.is_active), None)
        if job:
            self._jobs.remove(job)
        return job

    def _run_jobs(self, kind: JobKind) -> None:
        while job := self._start_next_job(kind):
            stopped_status = _execute_job(job)
            with self._lock:
                self._remove_stopped_job(job.status.key)
                if stopped_status:
                    job.status = stopped_status
                else:
                    self._jobs.remove(job)
            job.future.set_result(None)
            self._on_change()

    def _start_next_job(self, kind: JobKind) -> Job | None:
        with self._lock:
            for job in self._jobs:
                if (job.status.kind, job.status.state) == (kind, "queued"):
                    job.status = replace(job.status, state="running")
                    return job
            self._busy_kinds.remove(kind)
            return None


def _execute_job(job: Job) -> JobStatus | None:
    """Call the job's function. Return the status to retain, or None if there is none to show."""
    try:
        job.report_progress("Starting", 0)
        job.function(job)
    except CancelledError:
        # No page works without preparation, so its status remains for `retry_job`.
        return replace(job.status, state="cancelled") if job.status.kind == "preparation" else None
    except WedgeError as error:
        return replace(job.status, state="failed", error=str(error))
    except Exception as error:  # a background thread has no caller to raise to
        _logger.exception("Job %s failed", job.status.key)
        message = f"Unexpected {type(error).__name__}: {error}. The server's log has the traceback."
        return replace(job.status, state="failed", error=message)
    return None
