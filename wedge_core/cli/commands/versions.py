"""`wedge scope`, `versions` and `revert`."""

from dataclasses import replace
from pathlib import Path

import click

from wedge_core.cli import options, output
from wedge_core.cli.workspace_access import open_workspace
from wedge_core.formatting import format_count


@click.command("scope")
@options.dataset_argument
@options.filter_options
@click.option("--clear", is_flag=True, help="Start from all events and columns.")
def set_filter(
    dataset: str,
    ignore: tuple[str, ...],
    mute: tuple[str, ...],
    since: str | None,
    until: str | None,
    clear: bool,
) -> None:
    """Limit DATASET to a period, leave out columns, or mute hubs. Nothing is deleted."""
    from wedge_core.data.filters import DatasetFilter

    workspace = open_workspace()
    base_filter = DatasetFilter() if clear else workspace.open(dataset).version.dataset_filter
    new_filter = workspace.versions.parse_filter(
        dataset, [*base_filter.ignore, *ignore], [*base_filter.mute, *mute], since, until
    )
    # An omitted bound keeps its value; an empty one removes it.
    if since is None:
        new_filter = replace(new_filter, since=base_filter.since)
    if until is None:
        new_filter = replace(new_filter, until=base_filter.until)
    description = str(workspace.versions.set_filter(dataset, new_filter).version.dataset_filter)
    click.echo(output.escape_control_characters(description or "All events and columns."))


@click.command("versions")
@options.dataset_argument
@click.option(
    "--replaced",
    "replacing_version",
    type=click.IntRange(1),
    metavar="VERSION",
    help="List instead the events that corrections replaced in VERSION.",
)
@click.option(
    "--out", "output_path", type=options.PATH, help="Write the list rather than print it."
)
def list_versions(dataset: str, replacing_version: int | None, output_path: Path | None) -> None:
    """List the versions of DATASET's data, newest first."""
    output.check_output_paths([output_path])
    workspace = open_workspace()
    if replacing_version:
        table = workspace.versions.get_replaced_events(dataset, replacing_version)
        description = "replaced events"
    else:
        table = workspace.versions.list_versions(dataset)
        description = "the data versions"
    if output_path:
        output.export_table(workspace.admin, description, table, output_path)
    elif len(table):
        output.print_table(table)
    else:
        output.print_message(f"Version {replacing_version} replaced no event.")


@click.command("revert")
@options.dataset_argument
@click.argument("version", type=click.IntRange(1))
def restore_version(dataset: str, version: int) -> None:
    """Restore DATASET's events, other tables and scope to those of VERSION. Labels stay."""
    project = open_workspace().versions.restore_version(dataset, version)
    events = format_count(len(project.dataset.event_store), "event")
    accounts = format_count(len(project.dataset.accounts), "account")
    output.print_message(
        f"Version {project.version.number} has the data of version {version}: "
        f"{events} and {accounts}."
    )
