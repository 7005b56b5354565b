"""`wedge role`, `audit`, `reproduce`, `backup` and `restore`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from wedge_core.cli import output
from wedge_core.cli.options import PATH, dataset_argument
from wedge_core.cli.output import print_message
from wedge_core.cli.workspace_access import open_workspace
from wedge_core.errors import WedgeError

if TYPE_CHECKING:
    from wedge_core.store.user_repository import Role

_MAX_PRINTED_AUDIT_ROWS = 50


@click.command("role")
@click.argument("person", required=False)
@click.argument("role", type=click.Choice(["viewer", "analyst", "admin", "none"]), required=False)
def manage_roles(person: str | None, role: Role | Literal["none"] | None) -> None:
    """Give PERSON, an e-mail address, a role. With no arguments, list who has which."""
    if person and not role:
        raise WedgeError("Name the role too: viewer, analyst, admin or none.")
    admin = open_workspace().admin
    if person:
        admin.set_role(person, None if role == "none" else role)
    for name, assigned_role in admin.list_roles().items():
        click.echo(f"{assigned_role:8}{output.escape_control_characters(name)}")


@click.command("audit")
@click.option("--dataset")
@click.option("--author", metavar="PERSON")
@click.option("--action", help="Such as import, verdict, run, export or role.")
@click.option(
    "--out",
    "output_path",
    type=PATH,
    help=f"Write all of it; otherwise the latest {_MAX_PRINTED_AUDIT_ROWS} are printed.",
)
def show_audit_trail(
    dataset: str | None, author: str | None, action: str | None, output_path: Path | None
) -> None:
    """Show the audit trail, newest first."""
    output.check_output_paths([output_path])
    workspace = open_workspace()
    table = workspace.admin.get_audit_trail(
        dataset_id=workspace.datasets.get_record(dataset).id if dataset else None,
        author=author,
        action=action,
        max_rows=None if output_path else _MAX_PRINTED_AUDIT_ROWS,
    )
    if output_path:
        output.export_table(workspace.admin, "the audit trail", table, output_path)
    elif len(table):
        output.print_table(table)
    else:
        print_message("Nothing in the trail matches.")


@click.command("reproduce")
@dataset_argument
@click.argument("run_number", metavar="RUN", type=click.IntRange(1))
@click.option("--out", "output_path", type=PATH, help="Write id,score,rank.")
def reproduce_run(dataset: str, run_number: int, output_path: Path | None) -> None:
    """Make RUN of DATASET again from its data, labels and settings, and compare the rankings."""
    output.check_output_paths([output_path])
    project = open_workspace().open(dataset)
    with output.show_progress() as progress:
        result, is_identical = project.runs.reproduce_run(run_number, progress)
    if output_path:
        description = f"the scores of run {run_number}"
        output.export_table(project, description, result.scores(), output_path)
    if not is_identical:
        print_message(
            f"The ranking differs from run {run_number}'s. An erasure, another version of Wedge, "
            "or other hardware can cause that."
        )
        raise SystemExit(1)
    print_message(f"The ranking is identical to run {run_number}'s.")


@click.command("backup")
@click.argument("file", type=PATH)
def create_backup(file: Path) -> None:
    """Write the whole workspace to FILE, a zip. It may be in use meanwhile."""
    workspace = open_workspace()
    output.check_output_paths([file], [workspace.directory / "wedge.db"])
    workspace.admin.create_backup(file)
    print_message(f"Wrote {file}.")


@click.command("restore")
@click.argument("file", type=PATH)
def restore_backup(file: Path) -> None:
    """Fill an empty workspace from FILE, on SQLite or PostgreSQL."""
    from wedge_core.workspace.workspace import Workspace

    with closing(Workspace.from_backup(file)) as workspace:
        print_message(f"Datasets restored: {len(workspace.datasets.list_records())}.")
