"""`wedge evaluate`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wedge_core.cli import inputs, options, outcome_inputs, outcome_options, output
from wedge_core.cli.options import PATH
from wedge_core.errors import WedgeError

if TYPE_CHECKING:
    import pandas as pd

    from wedge_core.analysis.study import Study
    from wedge_core.data.labels import Group, Verdict


@click.command("evaluate")
@click.argument("scores_path", metavar="SCORES", type=PATH)
@click.argument("events", nargs=-1)
@click.option(
    "--truth",
    "truth_path",
    type=PATH,
    help="Columns id and an outcome (1 or 0), or only the ids of the bad.",
)
@click.option(
    "--truth-from",
    metavar="COLUMN",
    help="An outcome column of EVENTS, or a side table of outcomes.",
)
@click.option("--column", "outcome_column", help="The truth's outcome column, if it has several.")
@click.option("--id", "id_column", help="The truth's id column.")
@outcome_options.outcome_value_options
@options.groups_option
@options.verdict_options
@options.verdicts_from_option
@outcome_options.known_before_option
@click.option(
    "--top",
    "top_k",
    type=click.IntRange(1),
    default=50,
    show_default=True,
    metavar="K",
    help="For precision at K.",
)
@click.option(
    "--curves",
    "curves_path",
    type=PATH,
    help="Write the points of the ROC and precision-recall curves.",
)
@options.loading_options
def evaluate_score_file(
    scores_path: Path,
    truth_path: Path | None,
    truth_from: str | None,
    outcome_column: str | None,
    id_column: str | None,
    bad_values: tuple[str, ...],
    good_values: tuple[str, ...],
    groups_path: Path | None,
    verdicts_path: Path | None,
    verdict_id: str | None,
    verdict_column: str | None,
    verdicts_from: str | None,
    known_before: tuple[str, ...],
    top_k: int,
    curves_path: Path | None,
    **load_options: Any,
) -> None:
    """Measure SCORES from `wedge rank` against truth, and print the figures as JSON.

    Give the run's --groups and --verdicts, so that their accounts are left out. Give its EVENTS
    and their options too, to be told if one column alone matches the truth.
    """
    import pandas as pd

    from wedge_core.data.labels import parse_group_table, parse_score_table, parse_truth_table
    from wedge_core.data.outcomes import OutcomeValues, UnnamedOutcomeError
    from wedge_core.data.sources import read_table
    from wedge_core.data.writers import unescape_formulas, write_table
    from wedge_core.evaluation.metrics import evaluate_scores

    if bool(truth_path) == bool(truth_from):
        raise WedgeError("Give either --truth, or EVENTS with --truth-from.")
    if (truth_from or verdicts_from) and not load_options["events"]:
        raise WedgeError("--truth-from and --verdicts-from need EVENTS, after SCORES.")
    output.check_output_paths(
        [curves_path],
        [
            scores_path,
            truth_path,
            groups_path,
            verdicts_path,
            *inputs.list_input_paths(load_options),
        ],
    )
    encoding = load_options["encoding"]
    named_values = OutcomeValues(bad_values, good_values)
    scores = parse_score_table(read_table(scores_path))
    accounts = scores.index = unescape_formulas(scores.index)
    study = None
    verdicts: dict[str, Verdict] = {}
    if load_options["events"]:
        load_options |= outcome_inputs.ignore_outcomes(load_options, truth_from, verdicts_from)
        with output.show_progress() as progress:
            study = inputs.load_study(load_options, progress)
        if truth_from:
            truth = study.outcome(truth_from, bad_value=bad_values, good_value=good_values)
        if verdicts_from:
            verdicts = outcome_inputs.read_outcome_verdicts(study, verdicts_from, named_values)
    if truth_path:
        table = read_table(truth_path, encoding)
        truth = parse_truth_table(table, accounts, outcome_column, id_column, named_values)
        truth.index = unescape_formulas(truth.index)
    if verdicts_path:
        arguments = verdicts_path, encoding, accounts, verdict_id, verdict_column
        try:
            verdicts |= inputs.read_verdict_file(*arguments)
        except UnnamedOutcomeError:  # they are coded like the truth
            verdicts |= inputs.read_verdict_file(*arguments, named_values)
    groups = parse_group_table(read_table(groups_path, encoding), accounts) if groups_path else []
    labeled_ids = [*verdicts, *(member for group in groups for member in group.members)]
    excluded_ids = unescape_formulas(pd.Index(labeled_ids, dtype="str"))
    evaluation = evaluate_scores(scores, truth, excluded_ids, top_k)
    if study:
        leaks = _find_used_leaks(study, truth, groups, verdicts, known_before)
        evaluation = replace(evaluation, leaks=leaks)
    for warning in evaluation.doubts:
        output.print_message(warning)
    if curves_path:
        write_table(evaluation.curves, curves_path)
    click.echo(json.dumps(evaluation.figures(), indent=2))


def _find_used_leaks(
    study: Study,
    truth: pd.Series,
    groups: list[Group],
    verdicts: dict[str, Verdict],
    known_before: tuple[str, ...],
) -> dict[str, str]:
    """Return the columns that match `truth`, and print those that `wedge rank` has held out."""
    from wedge_core.analysis.label_restriction import restrict_labels
    from wedge_core.analysis.leakage.columns import describe_held_out, resolve_known_before
    from wedge_core.analysis.leakage.detection import find_leaks, find_truth_leaks
    from wedge_core.models.label_set import LabelSet

    present_labels = restrict_labels(study.dataset, groups, verdicts, study.dataset_filter)
    labels = LabelSet.from_annotations(study.dataset, *present_labels)
    held_out = find_leaks(study, labels, resolve_known_before(study.loaded, known_before))
    for leak in held_out:
        output.print_message(describe_held_out(leak.column, str(leak)))
    return find_truth_leaks(study, truth, [leak.column for leak in held_out])
