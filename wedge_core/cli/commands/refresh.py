"""`wedge refresh`, the command for scheduled jobs."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wedge_core.cli import inputs, options, outcome_options, output
from wedge_core.cli.options import PATH
from wedge_core.cli.output import print_message
from wedge_core.cli.workspace_access import open_workspace
from wedge_core.errors import WedgeError
from wedge_core.formatting import format_count

if TYPE_CHECKING:
    import pandas as pd

    from wedge_core.data.loading import DataSource
    from wedge_core.data.reconciliation import ConflictPolicy
    from wedge_core.executors import ProgressCallback
    from wedge_core.store.records import Run
    from wedge_core.workspace.project import Project
    from wedge_core.workspace.refresh_plan import RefreshPlan
    from wedge_core.workspace.workspace import Workspace

_MAX_PRINTED_FEATURES = 15
_MAX_PRINTED_EVENTS = 100


@click.command("refresh")
@options.dataset_argument
@click.argument("events", nargs=-1)
@options.source_options
@click.option(
    "--out",
    "output_path",
    type=PATH,
    help="Write id,score,rank,reasons,verdict,new for every account.",
)
@click.option(
    "--replace",
    "is_replacement",
    is_flag=True,
    help="The events and side tables given are whole; drop their earlier rows.",
)
@click.option(
    "--remove-side-table",
    "removed_side_tables",
    metavar="NAME",
    multiple=True,
    help="Remove this side table. Repeatable.",
)
@click.option(
    "--verdicts-from", metavar="NAME", help="Take this side table's outcomes as dated verdicts."
)
@options.yes_option
@click.option(
    "--on-conflict",
    type=click.Choice(["replace", "append"]),
    help="If a new row may be a stored event or another one: keep the new row, or both.",
)
@click.option(
    "--run",
    "source_run_number",
    type=click.IntRange(1),
    metavar="ID",
    help="Score with this run, unchanged.",
)
@click.option(
    "--drift", "drift_path", type=PATH, help="With --run: write the features that have drifted."
)
@outcome_options.known_before_option
@options.top_option
@options.device_option
@options.executor_options
def refresh_dataset(
    dataset: str,
    output_path: Path | None,
    is_replacement: bool,
    removed_side_tables: tuple[str, ...],
    verdicts_from: str | None,
    is_confirmed: bool,
    on_conflict: ConflictPolicy | None,
    source_run_number: int | None,
    drift_path: Path | None,
    known_before: tuple[str, ...],
    top_k: int,
    device: str,
    **load_options: Any,
) -> None:
    """Add EVENTS or side tables to DATASET, retrain on its labels, and export the ranking."""
    from wedge_core.data.side_tables.outcomes import read_side_outcomes
    from wedge_core.data.writers import write_table
    from wedge_core.review.tables import build_score_table

    output.check_output_paths([output_path, drift_path], inputs.list_input_paths(load_options))
    if drift_path and not source_run_number:
        raise WedgeError("--drift compares with an approved run. Name it with --run.")
    workspace = open_workspace(load_options["cluster"], load_options["scratch"])
    previous_run_number = _find_previous_run_number(workspace.open(dataset))
    if source_run_number:  # An invalid number must fail before the data is changed.
        workspace.open(dataset).runs.require_model(source_run_number)

    plan = workspace.versions.plan_refresh(
        dataset,
        _list_deliveries(workspace, load_options, bool(removed_side_tables or verdicts_from)),
        is_replacement,
        on_conflict,
        remove_side_tables=removed_side_tables,
        side_schema=_get_side_schema(load_options, verdicts_from),
        **inputs.get_value_options(load_options),
    )
    if verdicts_from:  # An invalid name must fail before the data is changed.
        read_side_outcomes(plan.result, verdicts_from)
    if known_before:
        workspace.open(dataset).labelling.set_known_before(known_before, True, retrain=False)
    if is_replacement and plan.is_replacement and not is_confirmed:
        _confirm_replacement(plan)
    project = workspace.versions.commit_refresh(plan)
    summary = (
        f"{format_count(len(project.dataset.accounts), 'account')} now. {plan.base.dataset_filter}"
    )
    output.print_import_report(plan.report, summary)
    if plan.has_changes:
        _print_next_steps(workspace, project, plan)
    if verdicts_from:
        print_message(workspace.datasets.import_outcomes(project.id, verdicts_from))
        # This command makes the run, so the automatic one that new labels start must not follow it.
        project.jobs.cancel_jobs()
        project.jobs.wait_for_jobs()

    with output.show_progress() as progress:
        run = _create_run(project, source_run_number, device, progress)
        # Not the current run: a running app may have trained another on the new data meanwhile.
        snapshot = project.desk().with_run(run.number if run else None)
        previous_ranking = snapshot.get_earlier_ranking(previous_run_number)
        table = build_score_table(snapshot, previous_ranking, top_k)
    output.print_held_out_columns(snapshot)
    if output_path:
        output.export_table(project, "all scores", table, output_path)
    else:
        output.print_table(table.head(top_k)[["rank", "id", "score", "verdict", "new"]])
    if source_run_number and run:
        drift = project.drift(run)
        _print_drift(drift, source_run_number)
        if drift_path:
            write_table(drift, drift_path)


def _find_previous_run_number(project: Project) -> int | None:
    """Return the number of the current run or, if there is none, of the newest."""
    snapshot = project.desk()
    run = snapshot.run or next(iter(snapshot.list_runs()), None)
    return run.number if run else None


def _list_deliveries(
    workspace: Workspace, load_options: inputs.LoadOptions, may_be_empty: bool
) -> list[DataSource]:
    """Each events file is a source of its own; the other tables go with the first."""
    side_tables = inputs.get_side_options(load_options)["side_tables"]
    if load_options["events"]:
        event_sources, nodes = inputs.get_table_sources(load_options)
    elif any(load_options[name] for name in ("query", "nodes", "nodes_query", "node_sheet")):
        raise WedgeError("EVENTS is missing. --query and an account table need it.")
    elif side_tables or may_be_empty:
        event_sources, nodes = [], None
    else:
        raise WedgeError("There is nothing to add. Give EVENTS, or --side-table.")
    reader_options = inputs.get_reader_options(load_options)
    first_events = event_sources[0] if event_sources else None
    return [
        workspace.delivery(first_events, nodes, side_tables=side_tables, **reader_options),
        *(workspace.delivery(events, **reader_options) for events in event_sources[1:]),
    ]


def _get_side_schema(load_options: inputs.LoadOptions, verdicts_from: str | None) -> dict[str, str]:
    """Return the options of the side tables. A new one that gives the verdicts has outcomes."""
    side_options = inputs.get_side_options(load_options)
    side_schema: dict[str, str] = side_options["side_schema"]
    if verdicts_from in side_options["side_tables"]:
        side_schema.setdefault(f"{verdicts_from}.purpose", "outcomes")
    return side_schema


def _confirm_replacement(plan: RefreshPlan) -> None:
    """Require confirmation on a terminal, and elsewhere if most rows would be lost."""
    if sys.stdin.isatty() or plan.is_large_loss:
        output.require_confirmation(f"{plan.describe_replacement()} (--yes skips this question.)")


def _print_next_steps(workspace: Workspace, project: Project, plan: RefreshPlan) -> None:
    """List the replaced events, and give the commands that reverse or complete the refresh."""
    from wedge_core.data.summary import describe_event

    name = shlex.quote(project.name)
    version_number = project.version.number
    replaced_events = workspace.versions.get_replaced_events(project.id, version_number)
    for _, event in replaced_events.head(_MAX_PRINTED_EVENTS).iterrows():
        print_message(f"  replaced: {describe_event(event)}")
    if len(replaced_events) > _MAX_PRINTED_EVENTS:
        print_message(f"  To list them all: wedge versions {name} --replaced {version_number}")
    if plan.is_replacement:
        rows = "events" if plan.action == "replace" else "rows"
        print_message(f"To get the earlier {rows} back: wedge revert {name} {plan.base.number}")
    if len(plan.hidden_times):
        widened_filter = plan.get_widened_filter()
        command = f"wedge scope {name}"
        if widened_filter.since != plan.base.dataset_filter.since:
            command += " --since ''"
        if widened_filter.until != plan.base.dataset_filter.until:
            command += " --until ''"
        print_message(f"To widen the period and rank the hidden events: {command}")


def _create_run(
    project: Project, source_run_number: int | None, device: str, progress: ProgressCallback
) -> Run | None:
    """Apply the source run or train a new one. Return None if the ranking is unsupervised."""
    from wedge_core.models.config import TrainingConfig

    if source_run_number:
        run = project.apply(source_run_number, progress)
        print_message(f"Run {run.number} applies the model of run {source_run_number}.")
        return run
    if project.desk().labels.has_positives:
        run = project.train(TrainingConfig(device=device), progress)
        print_message(
            f"Run {run.number} learned from {format_count(run.group_count, 'group')} and "
            f"{format_count(run.verdict_count, 'verdict')}."
        )
        return run
    project.study.get_detections(progress)
    print_message("No label accuses anyone, so the ranking is unsupervised.")
    return None


def _print_drift(drift: pd.DataFrame, source_run_number: int) -> None:
    print_message(f"Features that have drifted since run {source_run_number}: {len(drift)}.")
    for name, shift, old_median, new_median in drift.head(_MAX_PRINTED_FEATURES).to_numpy():
        if old_median == new_median:
            change = f"still typically {new_median}, but spread differently"
        else:
            change = f"typically {old_median}, now {new_median}"
        print_message(f"  {name}: {change} (shift {shift})")
    if len(drift) > _MAX_PRINTED_FEATURES:
        omitted_count = len(drift) - _MAX_PRINTED_FEATURES
        print_message(f"  and {omitted_count} more; --drift FILE writes them all")
