"""Group array positions by key, by connected component or by equal time."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components


def group_positions(keys: np.ndarray) -> list[np.ndarray]:
    """Return the positions of each distinct key, in ascending order of the keys."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else []


def group_edges_by_component(sources: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
    """Return the positions of the edges in each connected component of an undirected graph."""
    edge_count = len(sources)
    if not edge_count:
        return []
    nodes, endpoints = np.unique(np.r_[sources, targets], return_inverse=True)
    adjacency = sp.coo_array(
        (np.ones(edge_count), tuple(endpoints.reshape(2, -1))), (len(nodes), len(nodes))
    )
    _, components = connected_components(adjacency, directed=False)
    return group_positions(components[endpoints[:edge_count]])


def compute_tie_bounds(sorted_times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each time, the number of earlier times and the number of times up to it."""
    starts = np.flatnonzero(np.diff(sorted_times, prepend=-np.inf))
    counts = np.diff(starts, append=len(sorted_times))
    return np.repeat(starts, counts), np.repeat(starts + counts, counts)
