"""`wedge load`, `datasets`, `rename` and `delete`."""

from dataclasses import replace
from typing import Any

import click

from wedge_core.cli import inputs, options, outcome_options, output
from wedge_core.cli.output import print_message
from wedge_core.cli.workspace_access import open_workspace, wait_for_training
from wedge_core.errors import WedgeError
from wedge_core.formatting import format_count


@click.command("load")
@click.argument("name")
@options.events_argument
@options.loading_options
@options.verdicts_from_option
@click.option(
    "--truth-from", metavar="COLUMN", help="An outcome column or side table, for evaluation only."
)
@outcome_options.outcome_value_options
@outcome_options.known_before_option
def load_dataset(
    name: str,
    verdicts_from: str | None,
    truth_from: str | None,
    bad_values: tuple[str, ...],
    good_values: tuple[str, ...],
    known_before: tuple[str, ...],
    **load_options: Any,
) -> None:
    """Store EVENTS in the workspace as the dataset NAME."""
    from wedge_core.data.outcomes import OutcomeValues
    from wedge_core.data.schema_file import build_schema
    from wedge_core.data.side_tables.schema import apply_side_options
    from wedge_core.data.side_tables.summary import describe_side_table
    from wedge_core.workspace.services.datasets import OutcomeOption

    workspace = open_workspace(load_options["cluster"], load_options["scratch"])
    is_stored = any(record.name == name.strip() for record in workspace.datasets.list_records())
    # Loading the same data again repairs a damaged dataset.
    if is_stored and not workspace.datasets.has_damaged_data(name):
        raise WedgeError(f"There is a dataset {name!r} already. Add to it with `wedge refresh`.")
    if verdicts_from and truth_from:
        raise WedgeError(
            "Give --verdicts-from or --truth-from: truth must stay unseen in training."
        )
    outcome = None
    if truth_from:
        outcome = OutcomeOption(truth_from, "truth", OutcomeValues(bad_values, good_values))
    elif verdicts_from:
        outcome = OutcomeOption(verdicts_from, "fraud", OutcomeValues(bad_values, good_values))
    events, nodes = inputs.get_table_sources(load_options)
    side_options = inputs.get_side_options(load_options)
    source = workspace.delivery(
        events if len(events) > 1 else events[0],
        nodes,
        side_tables=side_options["side_tables"],
        **inputs.get_reader_options(load_options),
    )
    schema = build_schema(load_options["schema"], **inputs.get_schema_options(load_options))
    side_schemas = apply_side_options(schema.side_tables, side_options["side_schema"])
    schema = replace(schema, side_tables=side_schemas)
    with output.show_progress() as progress:
        project = workspace.datasets.import_dataset(
            name, source, schema, inputs.get_filter_options(load_options), outcome, progress
        )
    dataset = project.dataset
    sentences = [f"{format_count(len(dataset.accounts), 'account')}. {dataset.schema}"]
    sentences += [describe_side_table(dataset, table) for table in dataset.side_tables.values()]
    output.print_import_report(project.version.report, " ".join(sentences))
    if known_before:
        project.labelling.set_known_before(known_before, True)
    wait_for_training(project)


@click.command("datasets")
@click.argument("dataset", required=False)
def list_datasets(dataset: str | None) -> None:
    """List the workspace's datasets, or the runs of DATASET."""
    import pandas as pd

    from wedge_core.formatting import format_local_time
    from wedge_core.review.tables import build_run_table

    workspace = open_workspace()
    if dataset:
        snapshot = workspace.open(dataset).desk()
        table = build_run_table(snapshot.list_runs(), snapshot.list_versions())
    else:
        rows = [
            (record.id, record.name, record.version, record.author, format_local_time(record.time))
            for record in workspace.datasets.list_records()
        ]
        table = pd.DataFrame(rows, columns=["id", "name", "version", "loaded by", "at"])
    if len(table):
        output.print_table(table)
    else:
        print_message("There are none yet.")


@click.command("rename")
@options.dataset_argument
@click.argument("name")
def rename_dataset(dataset: str, name: str) -> None:
    """Give DATASET another NAME."""
    open_workspace().datasets.rename_dataset(dataset, name)


@click.command("delete")
@options.dataset_argument
@options.yes_option
def delete_dataset(dataset: str, is_confirmed: bool) -> None:
    """Delete DATASET with its labels, runs and caches."""
    workspace = open_workspace()
    record = workspace.datasets.get_record(dataset)
    if not is_confirmed:
        output.require_confirmation(f"Delete {record.name}, with its labels and runs, for good?")
    workspace.datasets.delete_dataset(record.id)
