"""Features from the graph's structure: triangles, core numbers and common neighbors."""

from typing import NamedTuple

import numba
import numpy as np

from wedge_core.data.column_schema import Terminology
from wedge_core.features.definitions import FeatureColumns, create_feature, divide_or_nan
from wedge_core.features.graph import Graph
from wedge_core.features.kernels import summarize_segments

# The number of two-hop paths that may be enumerated: per edge, but at least the minimum.
_PATH_BUDGET_PER_EDGE = 30
_MIN_PATH_BUDGET = 100_000_000


class Overlaps(NamedTuple):
    """Per-account statistics of the other accounts that have a neighbor in common with it.

    Attributes:
        multiple_overlap_count: The accounts with at least two common neighbors.
        max_jaccard_similarity: The maximum over those accounts.
        two_hop_count: The accounts with at least one common neighbor.
        max_edge_triangles: The most triangles on one of the account's edges.
    """

    max_common_neighbors: np.ndarray
    multiple_overlap_count: np.ndarray
    max_jaccard_similarity: np.ndarray
    two_hop_count: np.ndarray
    triangle_count: np.ndarray
    max_edge_triangles: np.ndarray


def extract_structure_features(
    graph: Graph, start: int, stop: int, max_hub_degree: int, terminology: Terminology
) -> FeatureColumns:
    """Describe the accounts from `start` to `stop`. See `compute_overlaps` for the hub limit."""
    indptr = graph.adjacency.indptr[start : stop + 1]
    neighbors = graph.adjacency.indices[indptr[0] : indptr[-1]]
    degree = np.diff(indptr)
    transposed_indptr = graph.adjacency_transposed.indptr
    neighbor_degrees = transposed_indptr[neighbors + 1] - transposed_indptr[neighbors]
    starts = indptr - indptr[0]
    overlaps = compute_overlaps(graph, start, stop, max_hub_degree)
    leaf_share = summarize_segments(starts, neighbor_degrees == 1).mean
    columns = {
        "max_common_neighbors": overlaps.max_common_neighbors,
        "max_jaccard_similarity": overlaps.max_jaccard_similarity,
        "multiple_overlap_count": overlaps.multiple_overlap_count,
        "multiple_overlap_share": divide_or_nan(
            overlaps.multiple_overlap_count, overlaps.two_hop_count
        ),
    }
    if graph.is_bipartite:
        terms = {
            "neighbors": f"{terminology.item}s",
            "two_hop_neighbors": f"fellow {terminology.account}s",
        }
        columns["exclusive_item_share"] = leaf_share
    else:
        terms = {"neighbors": "neighbours", "two_hop_neighbors": "its neighbours' contacts"}
        neighbor_pair_count = np.maximum(degree * (degree - 1.0) / 2, 1)
        mean_log_degree = summarize_segments(starts, np.log(neighbor_degrees)).mean
        columns |= {
            "degree": degree,
            "triangle_count": overlaps.triangle_count,
            "clustering_coefficient": overlaps.triangle_count / neighbor_pair_count,
            "max_edge_triangles": overlaps.max_edge_triangles,
            "neighbor_degree_mean": np.exp(mean_log_degree),
            "leaf_neighbor_share": leaf_share,
        }
    return {create_feature(type_id, terms): values for type_id, values in columns.items()}


def extract_core_features(graph: Graph) -> FeatureColumns:
    core_numbers = _compute_core_numbers(graph.full_adjacency.indptr, graph.full_adjacency.indices)
    return {create_feature("core_number"): core_numbers[: graph.account_count]}


def compute_overlaps(graph: Graph, start: int, stop: int, max_hub_degree: int) -> Overlaps:
    """Enumerate the two-hop paths of the accounts from `start` to `stop`.

    Paths through a neighbor whose degree exceeds `max_hub_degree` are skipped.
    """
    statistics = _compute_overlaps(
        graph.adjacency.indptr,
        graph.adjacency.indices,
        graph.adjacency_transposed.indptr,
        graph.adjacency_transposed.indices,
        start,
        stop,
        max_hub_degree,
        graph.is_bipartite,
    )
    return Overlaps(*statistics)


def compute_hub_degree_limit(graph: Graph) -> int:
    """Return the highest degree whose two-hop paths fit a budget that is linear in the edges.

    Sharing a larger hub is weak evidence, and enumerating its paths would be quadratic.
    """
    degrees, counts = np.unique(graph.target_degree, return_counts=True)
    cumulative_path_counts = np.cumsum(degrees.astype(float) ** 2 * counts)
    budget = max(_MIN_PATH_BUDGET, _PATH_BUDGET_PER_EDGE * graph.adjacency.nnz)
    return int(degrees[cumulative_path_counts <= budget].max(initial=1))


@numba.njit(cache=True, nogil=True)
def _compute_core_numbers(indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """For each k in turn, peel every node whose remaining degree is at most k."""
    node_count = len(indptr) - 1
    degree = np.empty(node_count, np.int32)
    remaining = np.empty(node_count, np.int32)
    stack = np.empty(node_count, np.int32)
    for node in range(node_count):
        degree[node] = indptr[node + 1] - indptr[node]
        remaining[node] = node
    core_number = 0
    remaining_count = node_count
    while remaining_count:
        stack_size = 0
        retained_count = 0
        for index in range(remaining_count):
            node = remaining[index]
            if degree[node] == core_number:
                stack[stack_size] = node
                stack_size += 1
            elif degree[node] > core_number:
                remaining[retained_count] = node
                retained_count += 1
        while stack_size:
            stack_size -= 1
            node = stack[stack_size]
            for edge in range(indptr[node], indptr[node + 1]):
                neighbor = indices[edge]
                if degree[neighbor] > core_number:
                    degree[neighbor] -= 1
                    if degree[neighbor] == core_number:
                        stack[stack_size] = neighbor
                        stack_size += 1
        core_number += 1
        remaining_count = retained_count
    return degree


@numba.njit(cache=True, nogil=True)
def _compute_overlaps(
    indptr: np.ndarray,
    indices: np.ndarray,
    transposed_indptr: np.ndarray,
    transposed_indices: np.ndarray,
    start: int,
    stop: int,
    max_hub_degree: int,
    is_bipartite: bool,
) -> np.ndarray:
    """Return the fields of `Overlaps` as rows."""
    account_count = len(indptr) - 1
    statistics = np.zeros((6, stop - start))
    # Most accounts are reached once. A bit set records that, and fits in the CPU cache.
    visited_bits = np.zeros(account_count // 8 + 1, np.uint8)
    revisit_counts = np.zeros(account_count, np.int32)
    visited = np.empty(account_count + 1, np.int32)
    revisited = np.empty(account_count, np.int32)
    for account in range(start, stop):
        visited_count = 0
        revisited_count = 0
        for edge in range(indptr[account], indptr[account + 1]):
            low, high = transposed_indptr[indices[edge]], transposed_indptr[indices[edge] + 1]
            if high - low > max_hub_degree:
                continue
            for second_edge in range(low, high):
                other = np.uint32(transposed_indices[np.uint64(second_edge)])
                if other != account:
                    if visited_bits[other >> 3] >> (other & 7) & 1:
                        revisited[revisited_count] = other
                        revisited_count += revisit_counts[other] == 0
                        revisit_counts[other] += 1
                    else:
                        visited_bits[other >> 3] |= 1 << (other & 7)
                        visited[np.uint64(visited_count)] = other
                        visited_count += 1

        triangle_count = 0.0
        max_edge_triangles = 0
        if not is_bipartite:
            for edge in range(indptr[account], indptr[account + 1]):
                other = np.uint32(indices[edge])
                if visited_bits[other >> 3] >> (other & 7) & 1:
                    # A triangle is found through both other vertices, unless one is a hub.
                    is_hub = indptr[other + 1] - indptr[other] > max_hub_degree
                    triangle_count += (1 + revisit_counts[other]) * (1.0 if is_hub else 0.5)
                    max_edge_triangles = max(max_edge_triangles, 1 + revisit_counts[other])

        max_common_count = min(visited_count, 1)
        max_jaccard = 0.0
        degree = indptr[account + 1] - indptr[account]
        for other in revisited[:revisited_count]:
            common_count = 1 + revisit_counts[other]
            revisit_counts[other] = 0
            union_count = degree + indptr[other + 1] - indptr[other] - common_count
            max_common_count = max(max_common_count, common_count)
            max_jaccard = max(max_jaccard, common_count / union_count)
        for other in visited[:visited_count]:
            visited_bits[np.uint32(other) >> 3] = 0

        column = statistics[:, account - start]
        column[0] = max_common_count
        column[1] = revisited_count
        column[2] = max_jaccard
        column[3] = visited_count
        column[4] = triangle_count
        column[5] = max_edge_triangles
    return statistics
