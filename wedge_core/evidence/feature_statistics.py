"""Compare accounts' feature values with the population's, and format them for display."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from wedge_core.data.time_parsers import MIN_EPOCH_SECONDS
from wedge_core.features.definitions import Feature, get_side_origin
from wedge_core.features.feature_set import FeatureSet
from wedge_core.formatting import (
    capitalize_first,
    format_duration,
    format_event_time,
    format_number,
)

TYPICAL_PERCENTILE_TEXT = "about the same as for most accounts"
# What `format_value` returns for NaN.
MISSING_VALUE_TEXT = "none"
_POPULATION_SAMPLE_SIZE = 12_000
_COMPARISON_SAMPLE_SIZE = 2000
_MIN_CORRELATION = 0.7
_MIN_ATYPICAL_PERCENTILE = 0.6
# In standard deviations of the normal scores.
_MIN_MEAN_DIFFERENCE = 0.25
_BLOCK_SIZE = 4096


@dataclass(frozen=True, eq=False)
class FeatureStatistics:
    """Population statistics of `feature_set`, estimated on a sample of the accounts.

    Attributes:
        has_dates: Whether event times are dates rather than step numbers.
    """

    feature_set: FeatureSet
    has_dates: bool

    @cached_property
    def sample_slice(self) -> slice:
        stride = 1 + self.feature_set.graph.account_count // _POPULATION_SAMPLE_SIZE
        return slice(None, None, stride)

    @cached_property
    def medians(self) -> dict[Feature, float]:
        """The median raw value of each interpretable feature, ignoring NaN."""
        return {
            feature: _compute_median(values[self.sample_slice])
            for feature, values in zip(
                self.feature_set.interpretable_features, self.feature_set.raw_values, strict=True
            )
        }

    @cached_property
    def is_correlated(self) -> np.ndarray:
        """Features x features: whether the absolute correlation exceeds `_MIN_CORRELATION`."""
        z_scores = (self._sample - self._sample.mean(0)) / (self._sample.std(0) + 1e-9)
        correlations = z_scores.T @ z_scores / len(z_scores)
        return (np.abs(correlations) > _MIN_CORRELATION) | np.eye(len(correlations), dtype=bool)

    @cached_property
    def _dated_tables(self) -> set[str]:
        """The side tables that have dates, which they may even if the events have no time."""
        return {
            origin[0]
            for feature, median in self.medians.items()
            if feature.unit == "moment" and median > MIN_EPOCH_SECONDS
            if (origin := get_side_origin(feature))
        }

    @cached_property
    def _sample(self) -> np.ndarray:
        return self.feature_set.matrix[self.sample_slice]

    @cached_property
    def _sample_means(self) -> np.ndarray:
        return self._sample.mean(0)

    @cached_property
    def _interpretable_columns(self) -> np.ndarray:
        return np.flatnonzero([feature.is_interpretable for feature in self.feature_set.features])

    @cached_property
    def _raw_values(self) -> dict[Feature, np.ndarray]:
        features = self.feature_set.interpretable_features
        return dict(zip(features, self.feature_set.raw_values, strict=True))

    @cached_property
    def _formatted_medians(self) -> dict[Feature, str]:
        medians = self.medians.items()
        return {feature: self.format_value(feature, median) for feature, median in medians}

    @cached_property
    def component_groups(self) -> list[np.ndarray]:
        """The columns of each projection: the position in the graph, then each other source."""
        sources = np.array([feature.component_source for feature in self.feature_set.features])
        masks = [
            self.feature_set.get_family_mask("position"),
            *(sources == source for source in sorted(set(sources) - {""})),
        ]
        return [np.flatnonzero(mask) for mask in masks if mask.any()]

    def get_raw_values(self, feature: Feature) -> np.ndarray:
        return self._raw_values[feature]

    def format_value(self, feature: Feature, value: float) -> str:
        """Format a raw value in the unit of `feature`."""
        origin = get_side_origin(feature)
        has_dates = self.has_dates or (origin is not None and origin[0] in self._dated_tables)
        if feature.unit == "duration":
            return format_duration(value, has_dates)
        if feature.unit == "flag" and np.isfinite(value):
            return "yes" if value > 0.5 else "no"
        if feature.unit == "moment":
            return format_event_time(value, has_dates or feature.family == "attribute")
        if feature.unit == "share" and np.isfinite(value):
            return f"{value:.0%}"
        return format_number(np.round(value) if feature.unit == "count" else value)

    def format_medians(self, feature: Feature, accounts: int | np.ndarray) -> tuple[str, str]:
        """Format the median of `accounts`, and the population's."""
        values = self.get_raw_values(feature)[accounts]
        median = _compute_median(values) if values.ndim else float(values)
        return self.format_value(feature, median), self._formatted_medians[feature]

    def describe_percentile(self, column: int, account: int) -> str:
        """Return a phrase such as `higher than for 97% of accounts`."""
        population = self._sample[:, column]
        score = self.feature_set.matrix[account, column]
        share_below, share_above = (population < score).mean(), (population > score).mean()
        share = max(share_below, share_above)
        if share < _MIN_ATYPICAL_PERCENTILE:
            return TYPICAL_PERCENTILE_TEXT
        is_time = self.feature_set.features[column].unit == "moment"
        if share_above > share_below:
            comparative = "earlier" if is_time else "lower"
        else:
            comparative = "later" if is_time else "higher"
        return f"{comparative} than for {min(share, 0.99):.0%} of accounts"

    def compare_with_population(self, accounts: np.ndarray, max_count: int = 5) -> pd.DataFrame:
        """List the features in which `accounts` differ most, skipping correlated ones.

        Returns:
            The columns `trait` (the display name), `these` and `everyone` (formatted medians).
        """
        accounts = accounts[:: 1 + len(accounts) // _COMPARISON_SAMPLE_SIZE]
        differences = np.abs(self.feature_set.matrix[accounts].mean(0) - self._sample_means)
        differences = differences[self._interpretable_columns]
        is_covered = np.zeros(len(self.feature_set.features), bool)
        rows: list[tuple[str, str, str]] = []
        for index in np.argsort(-differences, kind="stable"):
            if len(rows) == max_count or differences[index] < _MIN_MEAN_DIFFERENCE:
                break
            feature = self.feature_set.interpretable_features[index]
            column = self._interpretable_columns[index]
            median, population_median = self.format_medians(feature, accounts)
            if not is_covered[column] and median not in (population_median, MISSING_VALUE_TEXT):
                rows.append((capitalize_first(feature.name), median, population_median))
                is_covered |= self.is_correlated[column]
        return pd.DataFrame(rows, columns=["trait", "these", "everyone"])

    def is_similar(self, account: int, other_accounts: np.ndarray, quantile: float) -> np.ndarray:
        """Return whether each of `other_accounts` is at or above `quantile` in similarity."""
        matrix = self.feature_set.matrix
        query = matrix[account]
        population = self._sample[:: 1 + len(self._sample) // _COMPARISON_SAMPLE_SIZE]
        threshold = np.quantile(_compute_similarities(query, population), quantile)
        return _compute_similarities(query, matrix[other_accounts]) >= threshold

    def find_most_similar(self, account: int, count: int) -> np.ndarray:
        """Return the `count` nearest other accounts in feature space, nearest first."""
        matrix = self.feature_set.matrix
        query = matrix[account]
        similarities = np.concatenate(
            [
                _compute_similarities(query, matrix[start : start + _BLOCK_SIZE])
                for start in range(0, len(matrix), _BLOCK_SIZE)
            ]
        )
        similarities[account] = -np.inf
        count = min(count, len(similarities) - 1)
        nearest = np.argpartition(-similarities, count)[:count]
        return nearest[np.argsort(-similarities[nearest], kind="stable")]


def _compute_similarities(query: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the negative squared Euclidean distance from `query` to each of `rows`."""
    return 2 * (rows @ query) - np.einsum("ij,ij->i", rows, rows) - query @ query


def _compute_median(values: np.ndarray) -> float:
    """Like `np.nanmedian`, but without a warning if all values are NaN."""
    present_values = values[~np.isnan(values)]
    return float(np.median(present_values)) if len(present_values) else np.nan
