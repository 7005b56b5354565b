"""`wedge inspect`: show how data is read, without training or storing it."""

import json
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from wedge_core.cli import inputs, options, output
from wedge_core.cli.workspace_access import open_workspace
from wedge_core.errors import WedgeError


@click.command("inspect")
@click.argument("events", nargs=-1)
@click.option("--dataset", help="A stored dataset, instead of EVENTS.")
@options.loading_options
@click.option(
    "--out", "output_path", type=options.PATH, help="Write the events as they were understood."
)
@click.option(
    "--save-schema", "schema_path", type=options.PATH, help="Write the reading, for --schema."
)
@click.option(
    "--profile", "with_profile", is_flag=True, help="Add busiest accounts, gaps and more."
)
@click.pass_context
def inspect_data(
    context: click.Context,
    /,
    dataset: str | None,
    output_path: Path | None,
    schema_path: Path | None,
    with_profile: bool,
    **load_options: Any,
) -> None:
    """Print how EVENTS are read, as JSON: the columns' roles, counts and totals."""
    from wedge_core.data.writers import write_table

    output.check_output_paths([output_path, schema_path], inputs.list_input_paths(load_options))
    has_load_options = any(
        context.get_parameter_source(name) is not ParameterSource.DEFAULT for name in load_options
    )
    if (dataset and has_load_options) or not (dataset or load_options["events"]):
        raise WedgeError("Give either EVENTS with any reading options, or --dataset alone.")
    if dataset:
        project = open_workspace().open(dataset)
        study = project.study
        output.print_message(f"{study.dataset.schema} {project.version.dataset_filter}".strip())
        if output_path:
            output.export_table(project, "all events", study.get_events(), output_path)
    else:
        with output.show_progress() as progress:
            study = inputs.load_study(load_options, progress)
        if output_path:
            write_table(study.get_events(), output_path)
    if schema_path:
        study.save_schema(schema_path)
    profile = {"profile": study.get_profile()} if with_profile else {}
    click.echo(json.dumps(study.get_summary() | profile, indent=2))
