"""The suggested groups that nobody has labeled or dismissed."""

from dataclasses import replace

import numpy as np

from wedge_core.analysis.active_learning import suggest_groups_to_label
from wedge_core.analysis.study import Study
from wedge_core.detectors.results import Suggestion
from wedge_core.workspace.snapshot import ProjectSnapshot

# A detector's suggestion counts as labeled once this fraction of its members is.
_LABELED_FRACTION = 0.8


def list_open_suggestions(snapshot: ProjectSnapshot) -> list[Suggestion]:
    """Return the clusters to label next, then the detectors' groups, strongest first."""
    closed_keys = snapshot.annotations.state["suggestion"]
    return [
        suggestion
        for suggestion in [*_list_clusters_to_label(snapshot), *_list_unlabeled_findings(snapshot)]
        if suggestion.get_key(snapshot.dataset.accounts) not in closed_keys
    ]


def _list_clusters_to_label(snapshot: ProjectSnapshot) -> list[Suggestion]:
    embedding = snapshot.get_embedding()
    if embedding is None or not snapshot.ranked.is_supervised:
        return []
    clusters = suggest_groups_to_label(embedding.vectors, snapshot.ranking, snapshot.labels)
    return [_append_distinctive_feature(snapshot.study, cluster) for cluster in clusters]


def _list_unlabeled_findings(snapshot: ProjectSnapshot) -> list[Suggestion]:
    is_labeled = np.zeros(len(snapshot.dataset.accounts), bool)
    is_labeled[snapshot.labels.labeled_indices] = True
    return [
        suggestion
        for suggestion in snapshot.study.get_detections().suggestions
        if is_labeled[suggestion.finding.members].mean() < _LABELED_FRACTION
    ]


def _append_distinctive_feature(study: Study, suggestion: Suggestion) -> Suggestion:
    finding = suggestion.finding
    differences = study.feature_statistics.compare_with_population(finding.members, 1).to_numpy()
    evidence = finding.evidence + "".join(
        f" {feature}: {value}; typical is {typical}." for feature, value, typical in differences
    )
    return Suggestion(suggestion.detector, replace(finding, evidence=evidence))
