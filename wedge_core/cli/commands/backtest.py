"""`wedge backtest`."""

import json

import click

from wedge_core.cli import options, outcome_options, output
from wedge_core.cli.output import print_message
from wedge_core.cli.workspace_access import open_workspace


@click.command("backtest")
@options.dataset_argument
@click.option("--until", required=True, metavar="DATE", help="The last day of the training period.")
@click.option("--top", "top_k", type=click.IntRange(1), default=50, show_default=True, metavar="K")
@click.option(
    "--verdicts-from", metavar="TABLE", help="A side table of outcomes, as more dated verdicts."
)
@click.option(
    "--include-undated",
    "undated_columns",
    metavar="COLUMN",
    multiple=True,
    help="Use this attribute or side table, though it has only today's values. Repeatable.",
)
@click.option("--include-all-undated", is_flag=True, help="Use all of them.")
@outcome_options.known_before_option
def run_backtest(
    dataset: str,
    until: str,
    top_k: int,
    verdicts_from: str | None,
    undated_columns: tuple[str, ...],
    include_all_undated: bool,
    known_before: tuple[str, ...],
) -> None:
    """Train on DATASET up to a date, and measure against the fraud confirmed after it."""
    from wedge_core.analysis.leakage.columns import describe_held_out

    project = open_workspace().open(dataset)
    with output.show_progress() as progress:
        result = project.backtest(
            until,
            top_k,
            progress,
            verdicts_from=verdicts_from,
            include_undated=include_all_undated or undated_columns,
            known_before=known_before,
        )
    hint = " Use --include-undated COLUMN for one that never changes." if result.undated else ""
    print_message(f"{result}{hint}")
    for column, evidence in result.held_out.items():
        advice = "If it was known before the outcome, say so (--known-before)."
        print_message(f"{describe_held_out(column, evidence)} {advice}")
    for doubt in result.evaluation.doubts:
        print_message(doubt)
    click.echo(json.dumps(result.figures(), indent=2))
