"""`wedge rank`."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

import click

from wedge_core.cli import inputs, options, outcome_inputs, outcome_options, output
from wedge_core.cli.options import PATH
from wedge_core.cli.output import print_message
from wedge_core.formatting import format_count

if TYPE_CHECKING:
    import pandas as pd

    from wedge_core.analysis.result import RankingResult
    from wedge_core.data.labels import Verdict

# The parameters that are passed on to `Study.train`.
_TRAINING_OPTIONS = (
    "known_before",
    "model",
    "seed",
    "device",
    "encoder",
    "epochs",
    "batch",
    "attention",
    "contrastive",
)


@click.command("rank")
@options.events_argument
@options.loading_options
@options.groups_option
@options.verdict_options
@options.verdicts_from_option
@outcome_options.outcome_value_options
@outcome_options.known_before_option
@click.option(
    "--out",
    "output_path",
    type=PATH,
    help="Write id,score,rank,reasons for every account (.csv, .xlsx or .parquet).",
)
@click.option("--attention", "attention_path", type=PATH, help="Write group,id,attention.")
@options.top_option
@click.option(
    "--report", "report_path", type=PATH, help="Write a printable HTML report on the top K."
)
@click.option(
    "--timings",
    "timings_path",
    type=PATH,
    help="Write the seconds for load, prepare, train and score as JSON.",
)
@click.option(
    "--quality/--no-quality",
    "check_quality",
    default=None,
    help=(
        "Test on held-out groups once the ranking is written.  [default: on, but off for the "
        "paper's model]"
    ),
)
@options.seed_option
@options.device_option
@click.option(
    "--model", type=click.Choice(["default", "paper"]), default="default", show_default=True
)
@click.option(
    "--encoder",
    type=click.Choice(["gcn", "sage", "gat"]),
    default="gcn",
    help="Paper's model: its encoder.",
)
@click.option("--epochs", type=int, default=1000, help="Paper's model: training steps.")
@click.option("--batch", type=int, default=16, help="Paper's model: groups in a step.")
@click.option(
    "--no-attention",
    "attention",
    flag_value=False,
    default=True,
    help="Paper's model: weigh a group's members equally.",
)
@click.option(
    "--no-contrastive",
    "contrastive",
    flag_value=False,
    default=True,
    help="Paper's model: leave out the contrastive loss.",
)
def rank_accounts(
    groups_path: Path | None,
    verdicts_path: Path | None,
    verdict_id: str | None,
    verdict_column: str | None,
    verdicts_from: str | None,
    bad_values: tuple[str, ...],
    good_values: tuple[str, ...],
    output_path: Path | None,
    attention_path: Path | None,
    top_k: int,
    report_path: Path | None,
    timings_path: Path | None,
    check_quality: bool | None,
    **load_options: Any,
) -> None:
    """Rank the accounts in EVENTS: files, a folder, a graph file or a database URL.

    Without --groups or --verdicts the ranking is unsupervised.
    """
    from wedge_core.data.outcomes import OutcomeValues
    from wedge_core.data.writers import write_file, write_table

    training_options = {name: load_options.pop(name) for name in _TRAINING_OPTIONS}
    output.check_output_paths(
        [output_path, attention_path, report_path, timings_path],
        [*inputs.list_input_paths(load_options), groups_path, verdicts_path],
    )
    load_options |= outcome_inputs.ignore_outcomes(load_options, verdicts_from)
    named_values = OutcomeValues(bad_values, good_values)
    with output.show_progress() as progress:
        start_time = perf_counter()
        study = inputs.load_study(load_options, progress)
        verdicts: dict[str, Verdict] = {}
        if verdicts_from:
            verdicts = outcome_inputs.read_outcome_verdicts(study, verdicts_from, named_values)
        if verdicts_path:
            encoding = load_options["encoding"]
            verdicts |= inputs.read_verdict_file(
                verdicts_path,
                encoding,
                study.loaded.accounts,
                verdict_id,
                verdict_column,
                None if verdicts_from else named_values,
            )
        loaded_time = perf_counter()
        result = study.train(
            groups_path or (), verdicts=verdicts, progress=progress, **training_options
        )
        timings = _compute_timings(
            loaded_time - start_time, perf_counter() - loaded_time, result.ranking.stage_seconds
        )
        progress("Writing", 1)
        scores = result.scores(explained=top_k)
        if output_path:
            write_table(scores, output_path)
        if attention_path:
            write_table(result.attention(), attention_path)
        if timings_path:
            write_file(json.dumps(timings).encode(), timings_path)
        if report_path:
            write_file(_render_report(result, top_k, load_options), report_path)
    if not output_path:
        _print_scores(scores.head(top_k))
    if check_quality is None:
        check_quality = training_options["model"] == "default"
    _print_training_summary(result, check_quality)


def _compute_timings(
    load_seconds: float, rank_seconds: float, stage_seconds: Mapping[str, float]
) -> dict[str, float]:
    """Return the seconds by stage; "prepare" is `rank_seconds` minus all `stage_seconds`."""
    return {
        "load": load_seconds,
        "prepare": rank_seconds - sum(stage_seconds.values()),
        "train": 0.0,
        "score": 0.0,
        **stage_seconds,
    }


def _render_report(result: RankingResult, top_k: int, load_options: inputs.LoadOptions) -> bytes:
    from wedge_core.review.reports import render_report_html
    from wedge_core.workspace.snapshot import ReviewSnapshot

    return render_report_html(
        ReviewSnapshot.from_result(result),
        f"The top {format_count(top_k, 'account')}",
        result.ranking.order[:top_k],
        "A query" if load_options["query"] else Path(load_options["events"][0]).name,
        dataset_filter=replace(result.study.dataset_filter, ignore=load_options["ignore"]),
    )


def _print_scores(scores: pd.DataFrame) -> None:
    main_reasons = [reasons.partition(" | ")[0] for reasons in scores.get("reasons", [])]
    output.print_table(scores[["rank", "id", "score"]].assign(**{"main reason": main_reasons}))


def _print_training_summary(result: RankingResult, check_quality: bool) -> None:
    if not result.is_supervised:
        print_message(
            "This ranking is unsupervised: no label accuses anyone. Add --groups to train."
        )
        return
    seconds = sum(result.ranking.stage_seconds.values())
    print_message(f"Trained on the {result.ranking.device} in {seconds:.1f} s.")
    if check_quality:
        quality = result.quality()
        print_message(f"Quality: {quality}.")
        if names := [result.suspicious_groups[index].name for index in quality.misfits]:
            print_message(f"Groups that the others do not explain: {', '.join(names)}.")
