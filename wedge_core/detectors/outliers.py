"""Accounts that are outliers individually: by their features, or by their neighbors."""

import numpy as np
import scipy.sparse as sp
from scipy.special import ndtr, ndtri

from wedge_core.data.dataset import Dataset
from wedge_core.detectors.findings import (
    Detection,
    Finding,
    compute_poisson_surprisal,
    select_findings,
)
from wedge_core.detectors.grouping import group_edges_by_component, group_positions
from wedge_core.executors import BlockExecutor
from wedge_core.features.definitions import divide_or_nan
from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.transformer import get_sample_stride
from wedge_core.formatting import format_count

_MIN_Z_SCORE = 3.0
_MIN_POPULATION_SIZE = 50
_MAX_GROUPED_COUNT = 2000
_MIN_COSINE_SIMILARITY = 0.6
_BLOCK_ROW_COUNT = 20_000
_MIN_CATCHSYNC_DEGREE = 5
_AUTHORITY_ITERATION_COUNT = 10


def detect_feature_outliers(dataset: Dataset, features: FeatureSet) -> Detection:
    """Score each account's own features with an isolation forest; group outliers by direction."""
    from sklearn.ensemble import IsolationForest

    matrix = features.matrix
    is_own = features.get_family_mask("behaviour", "attribute")
    forest = IsolationForest(n_estimators=64, random_state=0)
    forest.fit(matrix[:: get_sample_stride(len(matrix)), is_own])
    blocks = [
        slice(start, start + _BLOCK_ROW_COUNT) for start in range(0, len(matrix), _BLOCK_ROW_COUNT)
    ]
    scores = -np.concatenate(
        BlockExecutor().map(lambda block: forest.score_samples(matrix[block, is_own]), blocks)
    )
    interpretable = np.flatnonzero([feature.is_interpretable for feature in features.features])
    if not len(interpretable):
        return Detection([], scores)

    outliers = np.flatnonzero(_compute_robust_z_scores(scores) > _MIN_Z_SCORE)
    outliers = outliers[np.argsort(-scores[outliers], kind="stable")[:_MAX_GROUPED_COUNT]]
    rows = matrix[outliers, is_own]
    directions = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    sources, targets = np.nonzero(directions @ directions.T > _MIN_COSINE_SIMILARITY)
    findings = []
    for component in group_edges_by_component(sources, targets):
        members = np.unique(outliers[sources[component]])
        deviations = np.abs(matrix[members][:, interpretable].mean(0))
        top_feature = features.features[interpretable[deviations.argmax()]]
        evidence = (
            f"{format_count(len(members), 'account')} are odd in the same way, above all in "
            f"{top_feature.name}."
        )
        strength = _compute_group_strength(len(members), len(scores), len(interpretable))
        findings.append(Finding(members, strength, evidence))
    return Detection(select_findings(findings), scores)


def run_catchsync(dataset: Dataset, features: FeatureSet) -> Detection:
    """CatchSync (Jiang et al., KDD 2014): neighbors that are too similar for their frequency."""
    graph = features.graph
    eligible = np.flatnonzero(graph.degree >= _MIN_CATCHSYNC_DEGREE)
    if len(eligible) < _MIN_POPULATION_SIZE:
        return Detection()
    target_count = len(graph.target_degree)
    authority = np.ones(target_count)
    for _ in range(_AUTHORITY_ITERATION_COUNT):
        authority = graph.adjacency_transposed @ (graph.adjacency @ authority)
        authority /= authority.max()
    authority_bins = np.floor(np.log2(np.maximum(authority, 2.0**-40)))
    degree_bins = np.floor(np.log2(graph.target_degree + 0.5))
    _, cells, cell_sizes = np.unique(
        authority_bins * 64 + degree_bins, return_inverse=True, return_counts=True
    )
    cell_indicators = sp.csr_array((np.ones(target_count), (np.arange(target_count), cells)))
    cell_counts = graph.adjacency[eligible] @ cell_indicators
    scores = np.zeros(graph.account_count)
    scores[eligible] = compute_excess_synchronicity(cell_counts, cell_sizes / cell_sizes.sum())

    outliers = np.flatnonzero(_compute_robust_z_scores(scores[eligible]) > _MIN_Z_SCORE)
    if not len(outliers):
        return Detection([], scores)
    findings = []
    for positions in group_positions(cell_counts[outliers].argmax(axis=1)):
        members = eligible[outliers[positions]]
        median_degree = np.median(graph.target_degree[graph.adjacency[members].indices])
        evidence = (
            f"{format_count(len(members), 'account')} deal almost only with one kind of "
            f"{dataset.schema.terminology.item}, each with about "
            f"{format_count(round(median_degree), 'link')}."
        )
        strength = _compute_group_strength(len(members), len(eligible), len(cell_sizes))
        findings.append(Finding(members, strength, evidence))
    return Detection(select_findings(findings), scores)


def compute_excess_synchronicity(cell_counts: sp.csr_array, background: np.ndarray) -> np.ndarray:
    """Return each account's synchronicity minus the lower bound that its normality implies.

    Synchronicity is taken over distinct pairs of edges, so that a low degree does not inflate it.

    Args:
        cell_counts: Accounts x grid cells: the number of neighbors in each cell.
        background: The fraction of all targets in each cell.
    """
    degrees = cell_counts.sum(1)
    cell_count = len(background)
    background_synchronicity = (background**2).sum()
    synchronicity = divide_or_nan((cell_counts**2).sum(1) - degrees, degrees * (degrees - 1))
    if np.isclose(cell_count * background_synchronicity, 1):
        return synchronicity - 1 / cell_count
    normality = cell_counts @ background / degrees
    lower_bound = (cell_count * normality**2 - 2 * normality + background_synchronicity) / (
        cell_count * background_synchronicity - 1
    )
    return synchronicity - lower_bound


def _compute_robust_z_scores(scores: np.ndarray) -> np.ndarray:
    """Standardize by the normal distribution through two upper quantiles below any outliers."""
    lower, upper = np.quantile(scores, [0.75, 0.95])
    std = (upper - lower) / (ndtri(0.95) - ndtri(0.75))
    if len(scores) < _MIN_POPULATION_SIZE or std <= 0:
        return np.zeros(len(scores))
    return ndtri(0.75) + (scores - lower) / std


def _compute_group_strength(group_size: int, population_size: int, hypothesis_count: int) -> float:
    """Conservatively assume that all outliers expected by chance fall into this one group."""
    expected_count = population_size * ndtr(-_MIN_Z_SCORE)
    return float(compute_poisson_surprisal(group_size, expected_count) - np.log(hypothesis_count))
