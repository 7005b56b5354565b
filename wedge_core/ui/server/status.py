"""The status of a project or workspace, as both a render and the change socket report it.

The listener reruns a page when a token in the pushed status differs from the rendered one.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, TypedDict

from wedge_core.formatting import format_count
from wedge_core.review.statistics import format_recent_hit_rate
from wedge_core.workspace.jobs import JobKind, JobStatus
from wedge_core.workspace.snapshot import ProjectSnapshot
from wedge_core.workspace.workspace import Workspace

# The jobs that the status bar shows, in order of precedence.
PROGRESS_JOB_KINDS: tuple[JobKind, ...] = ("training", "preparation", "embedding")


class JobProgress(TypedDict):
    stage: str
    fraction: float


class UndoStatus(TypedDict, total=False):
    """The user's `UndoableChange` as of `revision`. A command's response has it too."""

    revision: int
    undoableChange: dict[str, Any] | None


class Status(UndoStatus, total=False):
    """JSON for the browser's components. A workspace's status has only `tokens`."""

    tokens: dict[str, str]
    summary: str
    runDescription: str
    isStale: bool
    latestVerdicts: list[tuple[str, str]]
    progress: JobProgress | None


def build_workspace_status(workspace: Workspace) -> Status:
    role = workspace.user.get_role()
    datasets = [(r.id, r.name, r.version) for r in workspace.datasets.list_records()]
    roles = workspace.admin.list_roles() if role == "admin" else None
    return {"tokens": {"workspace": _compute_token(role, datasets, roles)}}


def build_project_status(snapshot: ProjectSnapshot) -> Status:
    controls_token = _compute_token(snapshot.can_retrain, snapshot.is_stale, snapshot.auto_retrain)
    status: Status = {
        **build_undo_status(snapshot),
        "tokens": {**snapshot.change_tokens, "controls": controls_token},  # type: ignore[dict-item]
        "summary": _format_summary(snapshot),
        "runDescription": _format_run(snapshot),
        "isStale": snapshot.run is not None and snapshot.is_stale,
        "latestVerdicts": list(snapshot.annotations.latest_verdicts.items()),
    }
    return update_progress(status, snapshot.job_statuses)


def build_undo_status(snapshot: ProjectSnapshot) -> UndoStatus:
    change = snapshot.undoable_change
    return {"revision": snapshot.revision, "undoableChange": asdict(change) if change else None}


def update_progress(status: Status, job_statuses: Iterable[JobStatus]) -> Status:
    """Return a copy of `status` with the progress of `job_statuses`, which takes no query."""
    active_jobs = [job for job in job_statuses if job.is_active]
    shown_jobs = (job for kind in PROGRESS_JOB_KINDS for job in active_jobs if job.kind == kind)
    shown_job = next(shown_jobs, None)
    token = _compute_token([(job.key, job.stage, job.progress) for job in active_jobs])
    return {
        **status,
        "tokens": {**status["tokens"], "progress": token},
        "progress": (
            {"stage": shown_job.stage, "fraction": float(shown_job.progress)} if shown_job else None
        ),
    }


def _compute_token(*values: object) -> str:
    return hashlib.blake2b(repr(values).encode(), digest_size=8).hexdigest()


def _format_summary(snapshot: ProjectSnapshot) -> str:
    annotations = snapshot.annotations
    parts = [
        snapshot.name,
        format_count(len(annotations.groups), "group"),
        format_count(len(annotations.verdicts), "verdict"),
    ]
    if annotations.current_session:
        _, session_entry = annotations.current_session
        parts.append(session_entry.value["name"])
    return " · ".join(parts)


def _format_run(snapshot: ProjectSnapshot) -> str:
    run = snapshot.run
    if run is None:
        return "No run yet: the ranking is unsupervised."
    parts = [f"Run {run.number}", run.device, f"{sum(run.stage_seconds.values()):.1f} s"]
    if run.quality:
        parts.append(f"quality: {run.quality.grade}")
    if hit_rate := format_recent_hit_rate(snapshot.annotations):
        parts.append(hit_rate)
    return " · ".join(parts)
