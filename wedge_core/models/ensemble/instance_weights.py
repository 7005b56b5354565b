"""The ensemble's first stage: estimate which members make each suspicious bag suspicious.

Bags are compared with background bags of the same shape, so that a hub gets no weight merely for
appearing in every random walk.
"""

from concurrent.futures import Executor

import numpy as np
from scipy.special import expit, softmax

from wedge_core.features.feature_set import FeatureSet
from wedge_core.models.bags import Bags, compute_negative_bag_weights, sample_background_bags
from wedge_core.models.config import InstanceWeightConfig
from wedge_core.models.ensemble.graph_priors import GraphPriors
from wedge_core.models.ensemble.trees import (
    SubsetBooster,
    create_bag_objective,
    create_instance_objective,
    get_feature_subsets,
)

_MIN_HUB_COUNT = 3


def estimate_instance_weights(
    features: FeatureSet,
    positive_bags: Bags,
    negative_bags: Bags,
    unlabeled_indices: np.ndarray,
    config: InstanceWeightConfig,
    rng: np.random.Generator,
    executor: Executor,
) -> np.ndarray:
    """Return the weights of `positive_bags` as bags x slots, summing to 1 in each bag."""
    sizes = positive_bags.sizes
    if sizes.max() == 1:
        return positive_bags.uniform_weights
    graph = features.graph
    priors = GraphPriors(graph, positive_bags)
    # With few bags a single booster has high variance, so several are averaged.
    repeat_count = int(
        np.clip(config.target_bag_count // len(positive_bags), 1, config.max_repeat_count)
    )
    background_count = min(
        config.max_background_bag_count,
        int(config.background_member_count / sizes.mean() / repeat_count**0.5),
    )
    bag_probabilities = positive_bags.weights / positive_bags.weights.sum()
    futures = []
    for feature_indices in get_feature_subsets(features) * repeat_count:
        templates = rng.choice(len(positive_bags), background_count, p=bag_probabilities)
        background_bags = sample_background_bags(
            graph, sizes[templates], priors.is_connected[templates], unlabeled_indices, rng
        )
        futures.append(
            executor.submit(
                _estimate_log_odds,
                features,
                feature_indices,
                positive_bags,
                _merge_negative_bags(background_bags, negative_bags, positive_bags),
                config,
                seed=int(rng.integers(2**31)),
            )
        )
    hub_anomaly = _score_hub_anomaly(
        features, priors, GraphPriors(graph, background_bags), config, int(rng.integers(2**31))
    )
    log_odds = positive_bags.pad_values(
        np.mean([future.result() for future in futures], axis=0), -np.inf
    )
    center_probabilities = priors.compute_center_probabilities(config.walk_steps_per_member)
    prior = (
        config.center_prior_weight * center_probabilities
        + (1 - config.center_prior_weight) * positive_bags.uniform_weights
    )
    weights = softmax(log_odds + np.log(prior + 1e-12), axis=1)

    # Victims identify a group as reliably as the bad account does, and outnumber it. So once over
    # half of the other members look positive, an anomalous hub dominates the weights.
    positive_counts = (expit(log_odds) * (1 - priors.hub_weights)).sum(1)
    positive_fractions = positive_counts / np.maximum(sizes - 1, 1)
    weights += priors.hub_weights * hub_anomaly * (2 * positive_fractions[:, None]) ** 4
    return weights / weights.sum(1, keepdims=True)


def _merge_negative_bags(background_bags: Bags, negative_bags: Bags, positive_bags: Bags) -> Bags:
    relative_weights = compute_negative_bag_weights(negative_bags, positive_bags)
    return Bags.from_groups(
        background_bags.groups + negative_bags.groups,
        np.r_[background_bags.weights, len(background_bags) * relative_weights],
    )


def _estimate_log_odds(
    features: FeatureSet,
    feature_indices: np.ndarray,
    positive_bags: Bags,
    negative_bags: Bags,
    config: InstanceWeightConfig,
    seed: int,
) -> np.ndarray:
    """Fit a booster on the bag loss, and return its scores for `positive_bags.flat_members`."""
    rows = features.matrix[np.r_[positive_bags.flat_members, negative_bags.flat_members]]
    objective = create_bag_objective(positive_bags, negative_bags, config.class_weight)
    booster = SubsetBooster.fit(rows, feature_indices, objective, config.booster, seed)
    return booster.predict_log_odds(rows[: len(positive_bags.flat_members)])


def _score_hub_anomaly(
    features: FeatureSet,
    positive_priors: GraphPriors,
    background_priors: GraphPriors,
    config: InstanceWeightConfig,
    seed: int,
) -> np.ndarray:
    """Return bags x slots, from 0 to 1: how unlike the background bags' hubs each hub is."""
    hub_masks = []
    hub_indices = []
    hub_weights = []
    for priors in (positive_priors, background_priors):
        is_hub = (priors.hub_weights > config.min_hub_weight) & priors.is_connected[:, None]
        hub_masks.append(is_hub)
        hub_indices.append(priors.bags.members[is_hub])
        hub_weights.append(priors.hub_weights[is_hub])
    anomaly = np.zeros(positive_priors.hub_weights.shape)
    if min(map(len, hub_indices)) < _MIN_HUB_COUNT:
        return anomaly
    rows = features.matrix[np.concatenate(hub_indices)]
    is_positive = np.arange(len(rows)) < len(hub_indices[0])
    row_weights = np.concatenate(
        [config.hub_class_weight * weights / weights.sum() for weights in hub_weights]
    )
    booster = SubsetBooster.fit(
        rows,
        get_feature_subsets(features)[-1],
        create_instance_objective(is_positive, row_weights),
        config.hub_booster,
        seed,
    )
    log_odds = booster.predict_log_odds(rows[is_positive])
    anomaly[hub_masks[0]] = np.maximum(0, np.tanh(log_odds / 2)) ** 1.5
    return anomaly
