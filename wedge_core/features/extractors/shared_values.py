"""Features from a `Relation`: how many accounts share a value, and what those accounts are like."""

import numpy as np

from wedge_core.features.definitions import (
    Feature,
    FeatureColumns,
    compute_cosine_similarity,
    create_feature,
)
from wedge_core.features.extractors.structure import compute_hub_degree_limit, compute_overlaps
from wedge_core.features.kernels import summarize_segments
from wedge_core.features.relations import Relation

_MAX_AVERAGED_ATTRIBUTE_COUNT = 4


def extract_relation_features(relation: Relation) -> FeatureColumns:
    graph = relation.graph
    overlaps = compute_overlaps(graph, 0, graph.account_count, compute_hub_degree_limit(graph))
    group_sizes = relation.account_counts[graph.adjacency.indices]
    max_group_size = summarize_segments(graph.adjacency.indptr, group_sizes).maximum
    prefix = "shared_text" if relation.is_text else "shared_value"
    columns = {
        f"{prefix}_account_count": overlaps.two_hop_count,
        f"{prefix}_count": graph.degree,
        f"{prefix}_max_overlap": overlaps.max_common_neighbors,
        f"{prefix}_max_group_size": np.fmax(max_group_size, 1),
    }
    return {
        create_feature(type_id, relation_name=relation.name, column=relation.name): values
        for type_id, values in columns.items()
    }


def extract_relation_neighbor_features(
    relation: Relation, own_values: np.ndarray, own_features: list[Feature]
) -> FeatureColumns:
    """Average features over the other accounts that share a value; NaN if there are none.

    Args:
        own_values: Quantized scores, of shape (accounts, `own_features`).
    """
    degree = relation.graph.degree
    accounts = np.flatnonzero(degree)
    adjacency = relation.graph.adjacency[accounts]
    values = own_values[accounts].astype(np.float32)
    values[:, [bool(feature.relation_name) for feature in own_features]] = 0
    own_contributions = degree[accounts, None].astype(np.float32) * values
    neighbor_means = adjacency @ (adjacency.T @ values) - own_contributions
    neighbor_means /= (adjacency @ (relation.account_counts - 1))[:, None]

    columns = {
        own_features[index].to_neighbor_mean(1, relation.name): neighbor_means[:, index]
        for index in _select_averaged_features(own_features)
    }
    similarity_feature = create_feature(
        "relation_neighbor_similarity", relation_name=relation.name, column=relation.name
    )
    columns[similarity_feature] = compute_cosine_similarity(values, neighbor_means)
    padded_values = np.full((len(columns), len(own_values)), np.nan, np.float32)
    padded_values[:, accounts] = list(columns.values())
    return dict(zip(columns, padded_values, strict=True))


def _select_averaged_features(features: list[Feature]) -> list[int]:
    """Select representative columns: the activity, the first time, and the first attributes."""
    candidates = [
        index
        for index, feature in enumerate(features)
        if feature.is_interpretable and not feature.relation_name
    ]
    times = [index for index in candidates if features[index].unit == "moment"]
    attributes = [index for index in candidates if features[index].family == "attribute"]
    return candidates[:1] + times[:1] + attributes[:_MAX_AVERAGED_ATTRIBUTE_COUNT]
