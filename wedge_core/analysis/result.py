"""A ranking together with the study, labels and ranker that produced it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wedge_core.analysis.leakage.detection import find_leaks, find_truth_leaks
from wedge_core.data.labels import Group, Verdict, parse_truth_table
from wedge_core.data.outcomes import NamedValues, OutcomeValues
from wedge_core.data.sources import TableSource, read_table
from wedge_core.evaluation.estimates import Quality
from wedge_core.evaluation.metrics import Evaluation, evaluate_scores
from wedge_core.evaluation.quality import compute_held_out_quality
from wedge_core.evidence.networks import NetworkExplorer
from wedge_core.evidence.reasons import (
    Reason,
    explain_anomaly_signals,
    explain_contributions,
    join_reasons,
)
from wedge_core.executors import ProgressCallback, ignore_progress
from wedge_core.models.config import TrainingConfig
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranker import Ranker, StepCallback, fit_ranker, ignore_step, load_ranker
from wedge_core.models.ranking import Ranking, get_critical_mask
from wedge_core.models.unsupervised import UnsupervisedRanker

if TYPE_CHECKING:
    from wedge_core.analysis.study import Study

_ATTRIBUTION_BATCH_SIZE = 256


@dataclass(frozen=True, eq=False)
class RankingResult:
    """The outcome of one run. Build one with `train_result` or `load_result`.

    Attributes:
        raw_ranking: The ranker's scores, before `verdicts` are applied.
        get_ranker: Called on the first use of `ranker`, so that stored scores can be shown
            without importing torch.
        held_out_columns: The columns that the ranker does not read, as they gave the labels away.
    """

    study: "Study"
    groups: Sequence[Group]
    verdicts: Mapping[str, Verdict]
    config: TrainingConfig
    raw_ranking: Ranking
    get_ranker: Callable[[], Ranker]
    is_supervised: bool = True
    held_out_columns: tuple[str, ...] = ()
    _reason_cache: dict[int, list[Reason]] = field(default_factory=dict, repr=False)

    @cached_property
    def ranker(self) -> Ranker:
        return self.get_ranker()

    @cached_property
    def labels(self) -> LabelSet:
        return LabelSet.from_annotations(self.study.dataset, self.groups, self.verdicts)

    @cached_property
    def ranking(self) -> Ranking:
        """The ranking with confirmed accounts first and cleared accounts last."""
        return self.raw_ranking.with_verdicts(self.labels)

    @property
    def suspicious_groups(self) -> list[Group]:
        """The suspicious groups, in the order in which `quality` lists them."""
        return [group for group in self.groups if group.label == "suspicious"]

    @cached_property
    def explorer(self) -> NetworkExplorer:
        study = self.study
        return NetworkExplorer(
            study.event_index,
            study.get_features().graph,
            study.shared_values,
            self.ranking.color_intensity,
        )

    @cached_property
    def critical_indices(self) -> np.ndarray:
        """The sorted union, over suspicious groups, of the members that hold half the attention."""
        critical_members = [
            members[
                get_critical_mask(
                    self.ranking.compute_attention(members, "suspicious", self.labels)
                )
            ]
            for members in self.labels.suspicious
        ]
        return np.unique(np.concatenate([np.zeros(0, int), *critical_members]))

    def precompute_evidence(self) -> None:
        """Build the indexes that the first account card needs."""
        top_account = self.ranking.order[:1]
        self.explorer.build_network(self.explorer.select_neighborhood(top_account))
        self.get_reasons(top_account)

    def get_reasons(self, indices: np.ndarray) -> list[list[Reason]]:
        """Return the reasons for the score of each account in `indices`."""
        if uncached := [index for index in indices.tolist() if index not in self._reason_cache]:
            reasons = self._compute_reasons(np.array(uncached))
            self._reason_cache.update(zip(uncached, reasons, strict=True))
        return [self._reason_cache[index] for index in indices.tolist()]

    def get_group_attention(self, group: Group, labels: LabelSet) -> pd.DataFrame:
        """Return `id`, `attention` and `rank` by account index, highest attention first.

        `labels` decide which members can hold attention, and may be newer than the run's own.
        """
        dataset = self.study.dataset
        members = np.sort(dataset.require_account_indices(group.members, f"Group {group.name!r}"))
        table = pd.DataFrame(
            {
                "id": dataset.accounts[members],
                "attention": self.ranking.compute_attention(members, group.label, labels),
                "rank": self.ranking.ranks[members],
            },
            index=members,
        )
        return table.sort_values("attention", ascending=False, kind="stable")

    def get_attention_table(self, groups: Sequence[Group], labels: LabelSet) -> pd.DataFrame:
        """Return `get_group_attention` of all `groups`, with their `group`, `label` and `note`."""
        tables = [
            self.get_group_attention(group, labels).assign(
                group=group.name, label=group.label, note=group.note
            )
            for group in groups
        ]
        table = pd.concat(tables or [pd.DataFrame()], ignore_index=True)
        return table.reindex(columns=["group", "id", "label", "attention", "rank", "note"])

    def _compute_reasons(self, indices: np.ndarray) -> list[list[Reason]]:
        statistics = self.study.get_masked_statistics(self.held_out_columns)
        if not self.is_supervised:
            detections = self.study.get_detections()
            return [explain_anomaly_signals(detections, statistics, index) for index in indices]
        positive_indices = np.union1d(self.critical_indices, self.labels.fraud)
        return [
            explain_contributions(
                self.study.dataset, statistics, index, attributions, positive_indices
            )
            for batch in np.array_split(indices, 1 + len(indices) // _ATTRIBUTION_BATCH_SIZE)
            for index, attributions in zip(
                batch, self.ranker.compute_attributions(batch), strict=True
            )
        ]

    # The interface of docs/python.md

    @cached_property
    def held_out(self) -> dict[str, str]:
        """For each column that was held out, a sentence with the evidence."""
        leaks = find_leaks(self.study, self.labels) if self.held_out_columns else []
        evidence = {leak.column: str(leak) for leak in leaks}
        # A ranker that is applied to other data or labels keeps its columns.
        default = "It did so when the model was trained."
        return {column: evidence.get(column, default) for column in self.held_out_columns}

    def scores(self, explained: int = 0) -> pd.DataFrame:
        """Return `id`, `score` and `rank`, highest first, with `reasons` for `explained` rows."""
        order = self.ranking.order
        table = pd.DataFrame(
            {
                "id": self.study.dataset.accounts[order],
                "score": self.ranking.scores[order],
                "rank": np.arange(1, len(order) + 1),
            }
        )
        if explained:
            reasons = pd.Series(map(join_reasons, self.get_reasons(order[:explained])), dtype="str")
            table["reasons"] = reasons.reindex(table.index, fill_value="")
        return table

    def attention(self) -> pd.DataFrame:
        """Return `group`, `id` and `attention` for every member of every group."""
        return self.get_attention_table(self.groups, self.labels)[["group", "id", "attention"]]

    def quality(self, on_step: StepCallback = ignore_step) -> Quality:
        """Cross-validate over three folds of the groups, which takes three times the run's time."""
        if not self.is_supervised:
            return Quality([])
        features = self.study.get_masked_statistics(self.held_out_columns).feature_set
        return compute_held_out_quality(features, self.labels, self.config, on_step)

    def evaluate(
        self,
        truth: pd.Series | TableSource,
        k: int = 50,
        *,
        bad_value: NamedValues = None,
        good_value: NamedValues = None,
    ) -> Evaluation:
        """Evaluate on the unlabeled accounts. `truth` says whether each id is bad.

        `bad_value` and `good_value` are the fields of `OutcomeValues`.
        """
        if isinstance(truth, pd.Series):
            truth = pd.DataFrame({"id": truth.index, "bad": truth.array})
        ids = self.study.dataset.accounts
        named_values = OutcomeValues(bad_value, good_value)
        is_bad = parse_truth_table(read_table(truth), ids, named_values=named_values)
        scores = pd.Series(self.ranking.scores, ids)
        evaluation = evaluate_scores(scores, is_bad, ids[self.labels.labeled_indices], k)
        return replace(
            evaluation, leaks=find_truth_leaks(self.study, is_bad, self.held_out_columns)
        )


def train_result(
    study: "Study",
    groups: Sequence[Group],
    verdicts: Mapping[str, Verdict],
    config: TrainingConfig,
    progress: ProgressCallback = ignore_progress,
    on_step: StepCallback | None = None,
    *,
    known_before: Collection[str] = (),
    held_out_columns: Sequence[str] | None = None,
) -> RankingResult:
    """Fit a ranker, or use the unsupervised one without an active suspicious group or a fraud.

    Args:
        on_step: Receives the training progress with the losses, in place of `progress`.
        known_before: The columns to use even if they give the labels away.
        held_out_columns: The columns to hold out, to reproduce a run. By default they are detected.
    """
    # Invalid labels raise here, before any feature is computed.
    labels = LabelSet.from_annotations(study.dataset, groups, verdicts)
    study.get_features(progress)
    if held_out_columns is None:
        held_out_columns = [leak.column for leak in find_leaks(study, labels, known_before)]
    held_out_columns = tuple(held_out_columns)
    ranker: Ranker
    if len(labels.fraud) or any(map(labels.is_active, labels.suspicious)):
        progress("Training", 0)
        on_step = on_step or (lambda fraction, _losses: progress("Training", fraction))
        features = study.get_masked_statistics(held_out_columns).feature_set
        ranker = fit_ranker(features, labels, config, on_step)
    else:
        ranker = UnsupervisedRanker(study.get_detections(progress))
    return RankingResult(
        study,
        groups,
        verdicts,
        config,
        ranker.ranking,
        lambda: ranker,
        ranker.is_supervised,
        held_out_columns,
    )


def load_result(
    study: "Study",
    groups: Sequence[Group],
    verdicts: Mapping[str, Verdict],
    config: TrainingConfig,
    model_arrays: Mapping[str, np.ndarray],
    raw_ranking: Ranking | None = None,
    held_out_columns: tuple[str, ...] = (),
) -> RankingResult:
    """Restore a stored ranker. Without its stored `raw_ranking`, it scores `study` now."""

    @cache
    def get_ranker() -> Ranker:
        features = study.get_masked_statistics(held_out_columns).feature_set
        return load_ranker(features, config, model_arrays)

    raw_ranking = raw_ranking or get_ranker().ranking
    return RankingResult(
        study, groups, verdicts, config, raw_ranking, get_ranker, held_out_columns=held_out_columns
    )
