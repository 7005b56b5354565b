"""Suggest what to label next: clusters of high-ranking accounts that are far from all labels."""

import numpy as np

from wedge_core.detectors.findings import Finding
from wedge_core.detectors.grouping import group_edges_by_component
from wedge_core.detectors.results import Suggestion
from wedge_core.formatting import format_count
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranking import Ranking

# The `Suggestion.detector` of these suggestions.
ACTIVE_LEARNING_DETECTOR = "label next"
_MAX_CANDIDATE_COUNT = 400
_REFERENCE_SAMPLE_SIZE = 5000
_NEIGHBOR_COUNT = 6
_MIN_CLUSTER_SIZE = 4
_MAX_NEAR_LABEL_FRACTION = 0.2
_MAX_SUGGESTION_COUNT = 2


def suggest_groups_to_label(
    vectors: np.ndarray, ranking: Ranking, labels: LabelSet
) -> list[Suggestion]:
    """Cluster the top unlabeled accounts by mutual nearest neighbors in the embedding `vectors`."""
    account_count = len(vectors)
    labeled = labels.labeled_indices
    top = ranking.order[: min(_MAX_CANDIDATE_COUNT, max(20, account_count // 20))]
    candidates = top[~np.isin(top, labeled)]
    candidate_count = len(candidates)
    if candidate_count < _MIN_CLUSTER_SIZE:
        return []
    labeled = labeled[np.argsort(ranking.ranks[labeled], kind="stable")[:_REFERENCE_SAMPLE_SIZE]]
    # Background accounts compete as neighbors, or any isolated candidates would form a cluster.
    sample = np.arange(0, account_count, 1 + account_count // _REFERENCE_SAMPLE_SIZE)
    background = np.setdiff1d(sample, np.r_[candidates, labeled])
    points = vectors[np.r_[candidates, labeled, background]]
    distances = (points**2).sum(1) - 2 * points[:candidate_count] @ points.T
    neighbors = np.argsort(distances, axis=1, kind="stable")[:, :_NEIGHBOR_COUNT]
    is_near_label = np.isin(neighbors, candidate_count + np.arange(len(labeled))).any(1)
    is_neighbor = np.zeros(distances.shape, bool)
    np.put_along_axis(is_neighbor, neighbors, True, axis=1)
    is_neighbor = is_neighbor[:, :candidate_count]
    sources, targets = np.nonzero(is_neighbor & is_neighbor.T)
    clusters = [np.unique(sources[edges]) for edges in group_edges_by_component(sources, targets)]
    findings = [
        _create_finding(candidates[cluster], ranking)
        for cluster in clusters
        if len(cluster) >= _MIN_CLUSTER_SIZE
        and is_near_label[cluster].mean() < _MAX_NEAR_LABEL_FRACTION
    ]
    findings.sort(key=lambda finding: -finding.strength)
    return [
        Suggestion(ACTIVE_LEARNING_DETECTOR, finding)
        for finding in findings[:_MAX_SUGGESTION_COUNT]
    ]


def _create_finding(members: np.ndarray, ranking: Ranking) -> Finding:
    ranks = ranking.ranks[members]
    evidence = (
        f"{format_count(len(members), 'similar account')} rank from {ranks.min():,} to "
        f"{ranks.max():,} and are unlike any labelled group."
    )
    return Finding(np.sort(members), float(np.log(len(ranking.ranks) / ranks).sum()), evidence)
