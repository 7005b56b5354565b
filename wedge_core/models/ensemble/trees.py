"""Small gradient-boosted trees: LightGBM with custom objectives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import lightgbm as lgb
import numpy as np
from threadpoolctl import threadpool_limits

from wedge_core.features.feature_set import FeatureSet
from wedge_core.models.bags import Bags
from wedge_core.models.config import BoosterConfig

# Maps the current scores to the gradient and the Hessian's diagonal.
Objective = Callable[[np.ndarray, lgb.Dataset], tuple[np.ndarray, np.ndarray]]

_HESSIAN_EPSILON = 1e-6


@dataclass(frozen=True, eq=False)
class SubsetBooster:
    """A booster on a subset of the features. Its methods take rows with all features."""

    booster: lgb.Booster
    feature_indices: np.ndarray

    @classmethod
    def fit(
        cls,
        rows: np.ndarray,
        feature_indices: np.ndarray,
        objective: Objective,
        config: BoosterConfig,
        seed: int,
    ) -> Self:
        parameters = {
            "objective": "none",
            "seed": seed,
            "num_leaves": config.leaf_count,
            "min_data_in_leaf": config.min_leaf_size,
            "learning_rate": config.learning_rate,
            "feature_fraction": config.feature_fraction,
            "lambda_l2": config.l2_penalty,
            "max_bin": config.max_bin_count,
            "bin_construct_sample_cnt": config.bin_sample_size,
            "extra_trees": True,
            "num_threads": 1,
            "force_col_wise": True,
            "verbose": -1,
            "metric": "none",
            "feature_pre_filter": False,
            "enable_bundle": False,
        }
        dataset = lgb.Dataset(rows[:, feature_indices], params=parameters)
        booster = lgb.Booster(parameters, dataset)
        # LightGBM bins a sample of the rows, and aborts if every feature is constant in it.
        if any(map(dataset.feature_num_bin, range(len(feature_indices)))):
            for _ in range(config.round_count):
                booster.update(fobj=objective)
        return cls(booster.free_dataset(), feature_indices)

    def predict_log_odds(self, rows: np.ndarray) -> np.ndarray:
        if len(self.feature_indices) != rows.shape[1]:
            rows = rows.take(self.feature_indices, axis=1)
        return np.asarray(self.booster.predict(rows, raw_score=True, num_threads=1))

    def compute_shapley_values(self, rows: np.ndarray) -> np.ndarray:
        """Return rows x all features, with zeros outside the subset."""
        values = np.zeros(rows.shape)
        values[:, self.feature_indices] = np.asarray(
            self.booster.predict(rows[:, self.feature_indices], pred_contrib=True, num_threads=1)
        )[:, :-1]
        return values


def load_boosters(model_strings: list[str]) -> list[lgb.Booster]:
    """Parse LightGBM's text format on one thread.

    On macOS, torch and LightGBM load separate OpenMP runtimes, and the second one to start a
    thread pool crashes. `lgb.Booster` ignores `num_threads` when it is given `model_str`.
    """
    with threadpool_limits(1, user_api="openmp"):
        return [lgb.Booster(model_str=model_string) for model_string in model_strings]


def get_feature_subsets(features: FeatureSet) -> list[np.ndarray]:
    """Return the indices of the behavior features, which resist overfitting, and of all."""
    behavior_indices = np.flatnonzero(features.get_family_mask("behaviour"))
    all_indices = np.arange(len(features.features))
    return [behavior_indices if len(behavior_indices) else all_indices, all_indices]


def create_instance_objective(is_positive: np.ndarray, weights: np.ndarray) -> Objective:
    """Create the weighted logistic loss on single accounts."""

    def compute_derivatives(scores: np.ndarray, _: lgb.Dataset) -> tuple[np.ndarray, np.ndarray]:
        probabilities = 1 / (1 + np.exp(-scores))
        gradient = (probabilities - is_positive) * weights
        return gradient, probabilities * (1 - probabilities) * weights + _HESSIAN_EPSILON

    return compute_derivatives


def create_bag_objective(
    positive_bags: Bags, negative_bags: Bags, class_weight: float
) -> Objective:
    """Create the logistic loss on bags, whose odds are the mean of their members' odds.

    The rows are the `flat_members` of `positive_bags` and then of `negative_bags`. Each class has
    a total weight of `class_weight`.
    """
    sizes = np.r_[positive_bags.sizes, negative_bags.sizes]
    bag_of_row = np.repeat(np.arange(len(sizes)), sizes)
    is_positive = np.arange(len(sizes)) < len(positive_bags)
    weights = class_weight * np.concatenate(
        [bags.weights / bags.weights.sum() for bags in (positive_bags, negative_bags)]
    )

    def compute_derivatives(scores: np.ndarray, _: lgb.Dataset) -> tuple[np.ndarray, np.ndarray]:
        odds = np.exp(scores)
        odds_sums = np.bincount(bag_of_row, odds)
        probabilities = odds_sums / (odds_sums + sizes)
        odds_fractions = odds / odds_sums[bag_of_row]
        gradient = (probabilities - is_positive) * weights
        hessian = probabilities * (1 - probabilities) * weights
        return (
            gradient[bag_of_row] * odds_fractions,
            hessian[bag_of_row] * odds_fractions + _HESSIAN_EPSILON,
        )

    return compute_derivatives
