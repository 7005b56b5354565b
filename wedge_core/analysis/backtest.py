"""Train on what was known up to a date, and evaluate against the fraud confirmed after it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import pandas as pd

from wedge_core.analysis.label_restriction import restrict_labels
from wedge_core.analysis.leakage.columns import resolve_columns
from wedge_core.analysis.leakage.detection import find_leaks
from wedge_core.analysis.result import train_result
from wedge_core.data.dataset import Dataset
from wedge_core.data.filters import DatasetFilter, apply_filter
from wedge_core.data.labels import Group, Verdict
from wedge_core.data.periods import parse_period
from wedge_core.data.side_tables.joins import list_undated
from wedge_core.errors import WedgeError, format_examples
from wedge_core.evaluation.metrics import Evaluation
from wedge_core.executors import ProgressCallback, ignore_progress
from wedge_core.formatting import format_count
from wedge_core.models.config import TrainingConfig
from wedge_core.models.label_set import LabelSet

if TYPE_CHECKING:
    from wedge_core.analysis.study import Study

# The name under which `Dataset.vectors` is listed and included.
_VECTORS_NAME = "attribute matrix"


@dataclass(frozen=True, eq=False)
class BacktestResult:
    """The outcome of `run_backtest`.

    Attributes:
        unseen_count: The number of later frauds that had no event yet, and so were not ranked.
        undated: The undated attributes and side tables that were left out.
        held_out: For each column that gave the known labels away, the evidence.
    """

    evaluation: Evaluation
    group_count: int
    verdict_count: int
    unseen_count: int
    is_supervised: bool
    undated: Sequence[str] = ()
    held_out: Mapping[str, str] = field(default_factory=dict)

    def figures(self) -> dict[str, float]:
        return self.evaluation.figures() | {
            "groups": self.group_count,
            "verdicts": self.verdict_count,
            "unseen": self.unseen_count,
            "supervised": self.is_supervised,
        }

    def __str__(self) -> str:
        evaluation = self.evaluation
        training = "Nothing accused anyone by then, so the ranking is unsupervised"
        if self.is_supervised:
            training = (
                f"Trained on {format_count(self.group_count, 'group')} and "
                f"{format_count(self.verdict_count, 'verdict')} from that time"
            )
        hit_count = round(evaluation.precision_at_k * evaluation.k)
        chance_hit_count = evaluation.k * evaluation.bad_count / evaluation.account_count
        undated = ""
        if self.undated:
            undated = f" Left out, as they have no date: {format_examples(self.undated, 12)}."
        return (
            f"{training}. Of its top {evaluation.k:,} outside the labels, {hit_count:,} later "
            f"proved to be fraud; chance would give {chance_hit_count:.1f}. "
            f"{format_count(evaluation.bad_count, 'such account')} could have been found, and "
            f"{self.unseen_count:,} more had no event yet.{undated}"
        )


def parse_cutoff(until: object, dataset: Dataset) -> float:
    """Return the last time of the period `until`."""
    _, cutoff = parse_period(until, dataset.has_dates)
    if cutoff is None:
        raise WedgeError(f"A backtest needs a date, but until={until!r}.")
    return cutoff


def select_known_verdicts(
    verdicts: Mapping[str, Verdict], dates: Mapping[str, float], cutoff: float
) -> dict[str, Verdict]:
    """Return the `verdicts` whose date is up to `cutoff`. Each must have one."""
    if undated_ids := [account for account in verdicts if account not in dates]:
        raise WedgeError(
            "A backtest needs a date, and one for every verdict. "
            f"{format_examples(undated_ids)} have none."
        )
    return {account: verdict for account, verdict in verdicts.items() if dates[account] <= cutoff}


def list_undated_columns(dataset: Dataset) -> list[str]:
    """Return the attributes and side tables that have only today's value. A date dates itself."""
    attributes = dataset.list_columns(dataset.profiles, "number", "category", "link", "text")
    vectors = [] if dataset.vectors is None else [_VECTORS_NAME]
    return [*attributes, *vectors, *list_undated(dataset)]


def run_backtest(
    study: "Study",
    cutoff: float,
    known_groups: Sequence[Group],
    known_verdicts: Mapping[str, Verdict],
    final_verdicts: Mapping[str, Verdict],
    k: int = 50,
    progress: ProgressCallback = ignore_progress,
    *,
    include_undated: Sequence[str] | str | bool = (),
    known_before: Collection[str] = (),
) -> BacktestResult:
    """Train on the events and labels known at `cutoff`.

    The test set is the frauds in `final_verdicts` that are not frauds in `known_verdicts`.

    Args:
        include_undated: The names from `list_undated_columns` to use; True for all.
        known_before: The columns to use even if they give the known labels away.
    """
    undated = list_undated_columns(study.dataset)
    included = set(undated)
    if include_undated is not True:
        included = resolve_columns(include_undated or (), undated, "undated column")
    undated = [name for name in undated if name not in included]
    past_data = apply_filter(_drop_undated(study.dataset, undated), DatasetFilter(until=cutoff))
    test_indices = past_data.find_account_indices(
        [
            account
            for account, verdict in final_verdicts.items()
            if verdict == "fraud" and known_verdicts.get(account) != "fraud"
        ]
    )
    is_seen = test_indices >= 0
    if not is_seen.any():
        raise WedgeError(
            "No account with an event by that date was confirmed as fraud after it. Choose another "
            "date, or import verdicts with a column for the date on which each was confirmed."
        )
    groups, verdicts = restrict_labels(past_data, known_groups, known_verdicts, DatasetFilter())
    # A column that is filled in later may mark the known frauds mostly after the cutoff. So the
    # labels up to the cutoff are also compared with the whole period. That only removes columns.
    past_study = type(study)(past_data, executor=study.executor)
    used_columns = {indicator.column for indicator in past_study.column_indicators.indicators}
    held_out: dict[str, str] = {}
    for each in (past_study, study):
        labels = LabelSet.from_annotations(each.dataset, groups, verdicts)
        for leak in find_leaks(each, labels, known_before):
            if leak.column in used_columns:
                held_out.setdefault(leak.column, str(leak))
    result = train_result(
        past_study, groups, verdicts, TrainingConfig(), progress, held_out_columns=sorted(held_out)
    )
    evaluation = result.evaluate(pd.Series(True, past_data.accounts[test_indices[is_seen]]), k)
    return BacktestResult(
        evaluation,
        len(groups),
        len(verdicts),
        int((~is_seen).sum()),
        result.is_supervised,
        undated,
        held_out,
    )


def _drop_undated(dataset: Dataset, names: Collection[str]) -> Dataset:
    """Unlike a filter, this keeps the columns of the same name in dated tables."""
    tables = [table for table in dataset.side_tables.values() if table.name not in names]
    return replace(
        dataset.with_side_tables(tables) if dataset.side_tables else dataset,
        profiles=dataset.profiles.drop(columns=list(names), errors="ignore"),
        vectors=None if _VECTORS_NAME in names else dataset.vectors,
    )
