"""Random projections of the graph, which distinguish rings that behave identically."""

import numpy as np
import scipy.sparse as sp

from wedge_core.data.dataset import Dataset
from wedge_core.features.feature_set import FeatureSet

_WIDTH = 32
_SCALE = 4
_PROPAGATION_COUNT = 2


def compute_graph_signatures(
    dataset: Dataset, features: FeatureSet, rng: np.random.Generator
) -> np.ndarray:
    """Return accounts x dimensions: random vectors propagated along amount-weighted edges.

    Close partners, and accounts that share a value, get similar signatures.
    """
    adjacency = _build_normalized_adjacency(dataset, features)
    signatures = adjacency @ rng.standard_normal((adjacency.shape[1], _WIDTH), np.float32)
    for _ in range(_PROPAGATION_COUNT):
        if features.graph.is_bipartite:
            signatures = adjacency @ (adjacency.T @ signatures)
        else:
            signatures = signatures + adjacency @ signatures
    signatures = _normalize_rms(signatures)
    for relation in features.relations:
        # A value that more accounts share has a higher weight.
        weights = np.log(relation.account_counts / 2, dtype=np.float32)[:, None]
        value_vectors = weights * rng.standard_normal((len(weights), _WIDTH), np.float32)
        signatures += relation.graph.adjacency @ value_vectors
    return _SCALE * _normalize_rms(signatures)


def _build_normalized_adjacency(dataset: Dataset, features: FeatureSet) -> sp.csr_array:
    events = dataset.events
    if "amount" in events:
        weights = np.abs(np.nan_to_num(events["amount"].to_numpy()))
    else:
        weights = np.ones(len(events))
    adjacency = sp.csr_array(
        (weights.astype(np.float32), (events["source"], events["target"])),
        features.graph.adjacency.shape,
    )
    if not features.graph.is_bipartite:
        adjacency = adjacency + adjacency.T
    row_scale, column_scale = (
        sp.diags_array(np.maximum(adjacency.sum(axis), 1e-9) ** -0.5) for axis in (1, 0)
    )
    return sp.csr_array(row_scale @ adjacency @ column_scale, dtype=np.float32)


def _normalize_rms(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.sqrt((vectors**2).mean(1, keepdims=True)) + 1e-9)
