"""Open the workspace for the duration of a command, and wait for its background jobs."""

from typing import TYPE_CHECKING

import click

from wedge_core.cli.output import print_held_out_columns, print_message

if TYPE_CHECKING:
    from wedge_core.workspace.project import Project
    from wedge_core.workspace.workspace import Workspace


def open_workspace(cluster: str | None = None, scratch: str | None = None) -> Workspace:
    """Open the default workspace as its owner. It is closed when the command ends."""
    from wedge_core.executors import BlockExecutor
    from wedge_core.workspace.workspace import Workspace

    workspace = Workspace(executor=BlockExecutor.from_environment(cluster, scratch))
    click.get_current_context().call_on_close(workspace.close)
    return workspace


def wait_for_training(project: Project) -> None:
    """Wait for the run that new labels may have started, which the command's end would cancel."""
    project.jobs.wait_for_jobs()
    statuses = project.get_job_statuses()
    errors = [status.error for status in statuses if status.kind == "training" and status.error]
    if errors:
        print_message(f"The labels are saved, but retraining failed. {errors[-1]}")
    elif (snapshot := project.desk()).run:
        print_message(f"The current run is {snapshot.run.number}.")
        print_held_out_columns(snapshot)
