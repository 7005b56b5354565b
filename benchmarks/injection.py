"""The paper's injected anomalies: cliques of 15, and attributes copied from the farthest of 50."""

from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.tasks import Task

_CLIQUE_SIZE = 15
_CANDIDATE_COUNT = 50
_ANOMALY_SHARE = 0.06
_COMMUNITY_COUNT = 10
_COMMUNITY_SIZE = 300
_ATTRIBUTE_COUNT = 32


def inject_anomalies(
    edges: np.ndarray, attributes: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add equal numbers of structural and contextual anomalies.

    Returns:
        The new edges, of shape (edges, 2); the new attributes; and the anomalous nodes.
    """
    node_count = len(attributes)
    clique_count = max(1, round(_ANOMALY_SHARE * node_count / 2 / _CLIQUE_SIZE))
    structural, contextual = rng.choice(node_count, (2, clique_count * _CLIQUE_SIZE), replace=False)
    clique_edges = [
        edge for clique in structural.reshape(-1, _CLIQUE_SIZE) for edge in combinations(clique, 2)
    ]
    new_attributes = attributes.copy()
    for node in contextual:
        candidates = attributes[rng.choice(node_count, _CANDIDATE_COUNT, replace=False)]
        distances = np.linalg.norm(candidates - attributes[node], axis=1)
        new_attributes[node] = candidates[distances.argmax()]
    return np.vstack([edges, clique_edges]), new_attributes, np.r_[structural, contextual]


def generate_injected_task(seed: int = 0) -> Task:
    """Inject anomalies into a graph of communities whose members have similar attributes."""
    rng = np.random.default_rng(seed)
    graph = nx.planted_partition_graph(_COMMUNITY_COUNT, _COMMUNITY_SIZE, 0.012, 0.0002, seed)
    centroids = rng.normal(size=(_COMMUNITY_COUNT, _ATTRIBUTE_COUNT))
    noise = rng.normal(size=(_COMMUNITY_COUNT * _COMMUNITY_SIZE, _ATTRIBUTE_COUNT))
    attributes = np.repeat(centroids, _COMMUNITY_SIZE, 0) + noise
    edges, attributes, anomalies = inject_anomalies(np.array(graph.edges), attributes, rng)
    ids = np.char.add("n", rng.permutation(len(attributes)).astype(str))
    return Task(
        name="injected",
        origin="planted",
        events=pd.DataFrame(ids[edges], columns=["source", "target"]),
        nodes=pd.DataFrame(attributes).add_prefix("f").assign(id=ids),
        truth=pd.DataFrame({"bad": np.isin(np.arange(len(ids)), anomalies).astype(int)}, ids),
    )
