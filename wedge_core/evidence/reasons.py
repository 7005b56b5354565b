"""Convert an account's feature attributions or anomaly signals to sentences for investigators."""

from dataclasses import dataclass

import numpy as np

from wedge_core.data.dataset import Dataset
from wedge_core.detectors.results import PATTERN_SIGNAL, DetectionResults
from wedge_core.evidence.feature_statistics import (
    MISSING_VALUE_TEXT,
    TYPICAL_PERCENTILE_TEXT,
    FeatureStatistics,
)
from wedge_core.features.definitions import ATTRIBUTE_COMPONENTS, Feature
from wedge_core.formatting import capitalize_first, format_list

_MIN_REASON_COUNT = 3
_MAX_REASON_COUNT = 5
_MAX_FEATURE_GROUP_COUNT = 25
# An anomaly signal is -ln of the share of accounts with a higher value: report the top quarter.
_MIN_SIGNAL = np.log(4)
# The preference for a feature whose raw value differs from the median, within its group.
_ATYPICAL_VALUE_WEIGHT = 4
_NEIGHBOR_SAMPLE_SIZE = 400
_ATTRIBUTE_SAMPLE_SIZE = 500
_TYPICAL_VALUE_TEXT = "that is typical"


@dataclass(frozen=True, eq=False)
class Reason:
    """One sentence of an explanation.

    Attributes:
        weight: The contribution to the score. Positive is evidence against the account.
        columns: The columns of the feature matrix that the sentence covers.
    """

    text: str
    weight: float
    columns: np.ndarray


def join_reasons(reasons: list[Reason]) -> str:
    """Format `reasons` as one table cell."""
    return " | ".join(
        f"In its favour: {reason.text}" if reason.weight < 0 else reason.text for reason in reasons
    )


def explain_contributions(
    dataset: Dataset,
    statistics: FeatureStatistics,
    account: int,
    contributions: np.ndarray,
    suspect_accounts: np.ndarray,
) -> list[Reason]:
    """Return the strongest reasons against `account`, then the strongest in its favor.

    Args:
        contributions: Each feature's contribution to the account's score.
        suspect_accounts: The blamed and confirmed accounts. Features that have no interpretable
            value are explained by naming the nearest of these.
    """
    groups = _group_features(statistics, contributions)
    totals = [(contributions[columns].sum(), columns) for columns in groups]
    totals.sort(key=lambda pair: -pair[0])
    positive_groups = [columns for total, columns in totals if total > 0]
    negative_groups = [columns for total, columns in reversed(totals) if total < 0]
    max_positive_count = _MAX_REASON_COUNT - 1 if contributions.sum() > 0 else 2
    selected_groups = (positive_groups[:max_positive_count] + negative_groups)[:_MAX_REASON_COUNT]
    formatter = _ReasonFormatter(
        dataset, statistics, account, suspect_accounts[suspect_accounts != account]
    )
    reasons = [
        Reason(
            formatter.describe_group(columns, contributions),
            float(contributions[columns].sum()),
            columns,
        )
        for columns in selected_groups
    ]
    # A sentence that says the account is typical is uninformative, so drop the last of those.
    typical_endings = f"{TYPICAL_PERCENTILE_TEXT}.", f"{_TYPICAL_VALUE_TEXT}."
    uninformative = [reason for reason in reasons[1:] if reason.text.endswith(typical_endings)]
    dropped = uninformative[::-1][: max(0, len(reasons) - _MIN_REASON_COUNT)]
    return [reason for reason in reasons if reason not in dropped]


def explain_anomaly_signals(
    detections: DetectionResults, statistics: FeatureStatistics, account: int
) -> list[Reason]:
    """Explain an unsupervised score, which is the sum of the anomaly signals."""
    no_columns = np.zeros(0, int)
    reasons = []
    signals = sorted(detections.anomaly_signals.items(), key=lambda item: -item[1][account])
    for description, values in signals:
        weight = float(values[account])
        if weight < _MIN_SIGNAL:
            break
        if description == PATTERN_SIGNAL:
            text = f"It is part of a pattern: {detections.get_pattern_evidence(account)}"
        else:
            text = f"It {description}: in the top {max(np.exp(-weight), 0.001):.1%} of accounts."
        reasons.append(Reason(text, weight, no_columns))
    differences = statistics.compare_with_population(
        np.array([account]), max(0, _MAX_REASON_COUNT - len(reasons))
    )
    return reasons[:_MAX_REASON_COUNT] + [
        Reason(f"{name}: {value}; typical is {median}.", 0.0, no_columns)
        for name, value, median in differences.to_numpy()
    ]


def _group_features(statistics: FeatureStatistics, contributions: np.ndarray) -> list[np.ndarray]:
    """Partition the main columns into groups that each become one reason.

    The components of one projection are a group. The other columns are taken by decreasing
    absolute contribution, each with the remaining columns that are correlated with it.
    """
    groups = list(statistics.component_groups)
    is_unassigned = np.ones(len(contributions), bool)
    for columns in groups:
        is_unassigned[columns] = False
    for column in np.argsort(-np.abs(contributions), kind="stable").tolist():
        if len(groups) >= _MAX_FEATURE_GROUP_COUNT:
            break
        if is_unassigned[column]:
            groups.append(np.flatnonzero(is_unassigned & statistics.is_correlated[column]))
            is_unassigned[groups[-1]] = False
    return groups


@dataclass(frozen=True, eq=False)
class _ReasonFormatter:
    dataset: Dataset
    statistics: FeatureStatistics
    account: int
    suspect_accounts: np.ndarray

    def describe_group(self, columns: np.ndarray, contributions: np.ndarray) -> str:
        features = self.statistics.feature_set.features
        total = contributions[columns].sum()
        if features[columns[0]].family == "position":
            return self._describe_position(columns, total > 0)
        if source := features[columns[0]].component_source:
            return self._describe_components(source, columns, total > 0)

        # The group's representative contributes in the direction of `total`.
        is_atypical = [self._has_atypical_value(features[column]) for column in columns]
        weights = np.where(is_atypical, _ATYPICAL_VALUE_WEIGHT, 1)
        column = columns[np.argmax(contributions[columns] * np.sign(total) * weights)]
        feature = features[column]
        if feature.family == "neighbours":
            return self._describe_neighbor_mean(feature, column)
        title = capitalize_first(feature.name)
        if not feature.is_interpretable:
            return f"{title}: {self.statistics.describe_percentile(column, self.account)}."
        value, median = self.statistics.format_medians(feature, self.account)
        if value == MISSING_VALUE_TEXT:
            return f"It has too few events of the kind to have a figure for {feature.name}."
        comparison = f"typical is {median}" if value != median else _TYPICAL_VALUE_TEXT
        return f"{title}: {value}; {comparison}."

    def _has_atypical_value(self, feature: Feature) -> bool:
        if not feature.is_interpretable:
            return False
        value, median = self.statistics.format_medians(feature, self.account)
        return value not in (median, MISSING_VALUE_TEXT)

    def _describe_neighbor_mean(self, feature: Feature, column: int) -> str:
        feature_set = self.statistics.feature_set
        relation_name = feature.relation_name
        graph = next(
            (
                relation.graph
                for relation in feature_set.relations
                if relation.name == relation_name
            ),
            feature_set.graph,
        )
        if relation_name and not graph.degree[self.account]:
            return f"It shares its {relation_name} with nobody in particular."
        if feature.hop_count > 1:
            scope = "In its wider circle"
        elif graph.is_bipartite:
            shared_name = relation_name or f"{self.dataset.schema.terminology.item}s"
            scope = f"Among accounts with the same {shared_name}"
        else:
            scope = "Among its direct contacts"
        base = next(other for other in feature_set.features if other.id == feature.base_id)
        if base.is_interpretable:
            rng = np.random.default_rng(0)
            neighbors = np.full(_NEIGHBOR_SAMPLE_SIZE, self.account)
            for _ in range(feature.hop_count):
                neighbors = graph.sample_neighbors(neighbors, rng)
            value, median = self.statistics.format_medians(base, neighbors)
            if value not in (median, MISSING_VALUE_TEXT):
                return f"{scope}, {base.name}: about {value}; typical is {median}."
        return f"{scope}, {base.name}: {self.statistics.describe_percentile(column, self.account)}."

    def _describe_position(self, columns: np.ndarray, is_positive: bool) -> str:
        graph = self.statistics.feature_set.graph
        neighbors = graph.adjacency[[self.account]].indices
        if not len(neighbors):
            return "It has no links to other accounts."
        hubs = neighbors[np.argsort(-graph.target_degree[neighbors], kind="stable")[:2]]
        hub_ids = format_list(self.dataset.targets[hubs].tolist())
        proximity = self._describe_proximity(columns, is_positive)
        return f"It sits in the part of the network around {hub_ids}, {proximity}."

    def _describe_components(self, source: str, columns: np.ndarray, is_positive: bool) -> str:
        proximity = self._describe_proximity(columns, is_positive)
        if source != ATTRIBUTE_COMPONENTS:
            return f"The words in its {source} put it {proximity}."
        table = self.dataset.attributes
        if self.dataset.vectors is not None or table.columns.empty:
            return f"Its attributes as a whole put it {proximity}."
        sample = table.iloc[:: 1 + len(table) // _ATTRIBUTE_SAMPLE_SIZE]
        z_scores = (table.iloc[self.account] - sample.mean()) / (sample.std() + 1e-9)
        names = format_list(z_scores.abs().nlargest(3).index.tolist())
        return f"Its attributes as a whole, most unusual in {names}, put it {proximity}."

    def _describe_proximity(self, columns: np.ndarray, is_positive: bool) -> str:
        """Describe the account's distance from the suspect accounts in the space of `columns`."""
        if not is_positive:
            return "away from the accounts under suspicion"
        if not len(self.suspect_accounts):
            return "apart from most accounts"
        matrix = self.statistics.feature_set.matrix
        differences = matrix[self.suspect_accounts][:, columns] - matrix[self.account, columns]
        nearest = self.suspect_accounts[np.argsort((differences**2).sum(1), kind="stable")[:2]]
        return f"near the suspected {format_list(self.dataset.accounts[nearest].tolist())}"
