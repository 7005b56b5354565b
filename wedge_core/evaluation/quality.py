"""Estimate a run's quality without truth, by cross-validation on the suspicious groups."""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from wedge_core.evaluation.estimates import MIN_LABEL_COUNT, Quality
from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.graph import Graph
from wedge_core.models.bags import (
    Bags,
    sample_background_bags,
    sample_unlabeled_accounts,
    split_groups,
)
from wedge_core.models.config import BagConfig, TrainingConfig
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranker import Ranker, StepCallback, ignore_step, train_ranker

_FOLD_COUNT = 3
_BACKGROUND_BAG_COUNT = 100
_BACKGROUND_SAMPLE_SIZE = 20_000
_MAX_OVERLAP_FRACTION = 0.8


def compute_held_out_quality(
    features: FeatureSet,
    labels: LabelSet,
    config: TrainingConfig,
    on_step: StepCallback = ignore_step,
) -> Quality:
    """Train once per fold, and compare each held-out group with background groups of its shape."""
    groups = labels.positive_groups
    percentiles: list[float | None] = [None] * len(groups)
    testable = _find_distinct_groups(groups)
    if len(testable) < MIN_LABEL_COUNT:
        return Quality(percentiles)
    rng = np.random.default_rng(config.seed)
    graph = features.graph
    candidates = sample_unlabeled_accounts(
        graph.account_count, np.zeros(0, int), _BACKGROUND_SAMPLE_SIZE, rng
    )
    for fold in np.array_split(rng.permutation(testable), _FOLD_COUNT):
        training_labels = _remove_fold(labels, fold)
        if training_labels.has_positives:
            ranker = train_ranker(features, training_labels, config, on_step)
            for index in fold:
                percentiles[index] = _compute_percentile(
                    graph, ranker, groups[index], candidates, config.ensemble.bags, rng
                )
    return Quality(percentiles)


def _find_distinct_groups(groups: list[np.ndarray]) -> list[int]:
    """Omit groups that mostly repeat earlier ones, as they are not independent observations."""
    distinct = []
    covered = np.zeros(0, int)
    for index, group in enumerate(groups):
        if len(group) and np.isin(group, covered).mean() < _MAX_OVERLAP_FRACTION:
            distinct.append(index)
            covered = np.union1d(covered, group)
    return distinct


def _remove_fold(labels: LabelSet, fold: np.ndarray) -> LabelSet:
    """Remove the fold's members from every positive label, or overlaps would leak them."""
    groups = labels.positive_groups
    held_out = np.concatenate([groups[index] for index in fold])
    remaining = [
        np.setdiff1d(group, held_out) for index, group in enumerate(groups) if index not in fold
    ]
    return replace(
        labels, suspicious=list(filter(len, remaining)), fraud=np.setdiff1d(labels.fraud, held_out)
    )


def _compute_percentile(
    graph: Graph,
    ranker: Ranker,
    group: np.ndarray,
    candidates: np.ndarray,
    bag_config: BagConfig,
    rng: np.random.Generator,
) -> float:
    """Return the fraction of background bags that `group` outscores, averaged over its bags.

    A bag's score is the log of the mean of its members' exponentiated scores.
    """
    from wedge_core.models.ensemble.graph_priors import GraphPriors  # imports numba

    bags = split_groups(graph, [group], bag_config, rng)
    templates = rng.integers(len(bags), size=_BACKGROUND_BAG_COUNT)
    is_connected = GraphPriors(graph, bags).is_connected
    background_bags = sample_background_bags(
        graph, bags.sizes[templates], is_connected[templates], candidates, rng
    )
    all_bags = Bags.from_groups(bags.groups + background_bags.groups)
    member_scores, _ = ranker.predict_scores(all_bags.flat_members)
    bag_scores = logsumexp(
        all_bags.pad_values(member_scores, -np.inf), b=all_bags.uniform_weights, axis=1
    )
    group_scores = bag_scores[: len(bags), None]
    background_scores = bag_scores[len(bags) :]
    wins = (group_scores > background_scores) + (group_scores == background_scores) / 2
    return float(wins.mean())
