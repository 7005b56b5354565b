"""Fit the default model in two stages: estimate instance weights, then learn the weighted members.

The second stage takes its negatives from the population instead of from random walks, so that a
rare bad account ranks above its many victims even when both have some weight.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import torch

from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.graph import Graph
from wedge_core.models.bags import (
    Bags,
    compute_negative_bag_weights,
    sample_unlabeled_accounts,
    split_groups,
)
from wedge_core.models.config import EnsembleConfig, TrainingConfig
from wedge_core.models.devices import use_single_torch_thread
from wedge_core.models.ensemble.instance_weights import estimate_instance_weights
from wedge_core.models.ensemble.mlp import fit_mlp_ensemble
from wedge_core.models.ensemble.ranker import EnsembleRanker
from wedge_core.models.ensemble.training_set import TrainingSet
from wedge_core.models.ensemble.trees import (
    SubsetBooster,
    create_instance_objective,
    get_feature_subsets,
)
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranker import StepCallback


def fit_ensemble_ranker(
    features: FeatureSet,
    labels: LabelSet,
    training_config: TrainingConfig,
    device: torch.device,
    on_step: StepCallback,
) -> EnsembleRanker:
    config = training_config.ensemble
    seed = training_config.seed
    graph = features.graph
    rng = np.random.default_rng(seed)
    excluded_indices = labels.get_background_exclusions(graph.account_count)
    unlabeled_indices = sample_unlabeled_accounts(
        graph.account_count, excluded_indices, config.negative_sample_size, rng
    )
    positive_bags = _build_bags(graph, labels.positive_groups, labels.fraud, config, rng)
    negative_bags = _build_bags(graph, labels.negative_groups, labels.cleared, config, rng)
    population_indices, population_weights = _sample_population(
        graph, unlabeled_indices, excluded_indices, config, rng
    )
    negative_member_weights = (
        negative_bags.uniform_weights
        * compute_negative_bag_weights(negative_bags, positive_bags)[:, None]
    )
    row_indices = np.r_[positive_bags.flat_members, population_indices, negative_bags.flat_members]
    feature_subsets = get_feature_subsets(features)
    with ThreadPoolExecutor(2) as executor, use_single_torch_thread():
        instance_weights = estimate_instance_weights(
            features,
            positive_bags,
            negative_bags,
            unlabeled_indices,
            config.instance_weights,
            rng,
            executor,
        )
        training_set = TrainingSet(
            rows=features.matrix[row_indices],
            bag_mask=positive_bags.mask,
            positive_weights=instance_weights * positive_bags.weights[:, None],
            negative_weights=np.r_[population_weights, negative_member_weights[negative_bags.mask]],
        )
        # A large group may be bad throughout or only in part; one booster assumes each case.
        training_sets = (training_set, _smooth_split_groups(training_set, positive_bags))
        futures = [
            executor.submit(_fit_booster, booster_set, feature_indices, config, seed)
            for booster_set, feature_indices in zip(training_sets, feature_subsets, strict=True)
        ]
        generator = torch.Generator(device).manual_seed(seed)
        mlp, losses = fit_mlp_ensemble(
            training_set, feature_subsets, config.mlp, generator, on_step
        )
        boosters = [future.result() for future in futures]
    ranker = EnsembleRanker(features, config, mlp, boosters, losses)
    ranker.calibrate_components(unlabeled_indices)
    return ranker


def _build_bags(
    graph: Graph,
    groups: list[np.ndarray],
    verdict_indices: np.ndarray,
    config: EnsembleConfig,
    rng: np.random.Generator,
) -> Bags:
    """Return up to `config.max_bag_count` bags of one class. A verdict is a bag of one account."""
    group_bags = split_groups(graph, groups, config.bags, rng)
    members = group_bags.groups + list(verdict_indices[:, None])
    weights = np.r_[group_bags.weights, np.full(len(verdict_indices), config.verdict_weight)]
    selected = np.sort(rng.permutation(len(members))[: config.max_bag_count])
    return Bags.from_groups([members[index] for index in selected], weights[selected])


def _sample_population(
    graph: Graph,
    uniform_sample: np.ndarray,
    excluded_indices: np.ndarray,
    config: EnsembleConfig,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Append accounts sampled by degree to `uniform_sample`.

    Bad accounts often have a high degree, and a uniform sample has too few such negatives.

    Returns:
        The accounts, and weights that sum to 1 and correct most of the sampling bias.
    """
    endpoints = graph.adjacency_transposed.indices
    sample_size = config.high_degree_sample_size
    degree_sample = (
        endpoints[rng.integers(len(endpoints), size=sample_size)] if len(endpoints) else endpoints
    )
    indices = np.r_[uniform_sample, degree_sample[~np.isin(degree_sample, excluded_indices)]]
    uniform_rate = len(uniform_sample) / graph.account_count
    degree_rates = sample_size * graph.degree[indices].astype(float) / max(len(endpoints), 1)
    weights = (uniform_rate + degree_rates) ** -config.bias_correction_exponent
    return indices, weights / weights.sum()


def _smooth_split_groups(training_set: TrainingSet, bags: Bags) -> TrainingSet:
    """Average the weights with uniform ones in each bag that is a chunk of a large group."""
    weights = training_set.positive_weights
    uniform_weights = bags.uniform_weights * weights.sum(1, keepdims=True)
    is_chunk = bags.weights[:, None] < 1
    return replace(
        training_set, positive_weights=np.where(is_chunk, (weights + uniform_weights) / 2, weights)
    )


def _fit_booster(
    training_set: TrainingSet, feature_indices: np.ndarray, config: EnsembleConfig, seed: int
) -> SubsetBooster:
    is_positive = training_set.is_positive
    weights = training_set.row_weights
    is_used = ~is_positive | (weights > config.min_relative_weight * weights[is_positive].mean())
    objective = create_instance_objective(
        is_positive[is_used], config.class_weight * weights[is_used]
    )
    return SubsetBooster.fit(
        training_set.rows[is_used], feature_indices, objective, config.booster, seed
    )
