"""Fraudar (Hooi et al., KDD 2016): greedily remove the weakest node to find the densest block.

Edges to popular items have a low weight, so camouflage neither hides a block nor extends it.
"""

from itertools import product

import numba
import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from wedge_core.data.dataset import Dataset
from wedge_core.detectors.dense_blocks import REPEAT_THRESHOLDS, BlockScorer
from wedge_core.detectors.findings import MIN_STRENGTH, Detection, Finding, select_findings
from wedge_core.detectors.grouping import group_edges_by_component, group_positions
from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.graph import build_binary_matrix

_CORE_LEVEL_COUNT = 4
_MIN_DEGREE_LIMIT = 8
_MAX_BLOCKS_PER_ROUND = 200


def run_fraudar(dataset: Dataset, features: FeatureSet) -> Detection:
    """Peel repeatedly, each time without the blocks found so far and the most popular items.

    High-degree accounts and items form a core that is dense but expected, and that masks small
    rings. The scores are the accounts' core values in the first peeling.
    """
    graph = features.graph
    account_count = graph.account_count
    scorer = BlockScorer(dataset, features)
    findings: list[Finding] = []
    scores = None
    if scorer.repeat_counts is not None:
        findings, scores = _find_repeated_blocks(scorer, scorer.repeat_counts)
    rows, columns = scorer.search_adjacency.nonzero()
    degree_limit = float(graph.target_degree.max(initial=0))
    while len(rows):
        core_values, _ = peel_graph(build_binary_matrix(rows, columns, graph.adjacency.shape))
        if scores is None:
            scores = core_values[:account_count]
        shell_edges = np.flatnonzero(core_values[rows] == core_values[account_count + columns])
        is_explained = np.zeros(len(rows), bool)
        for block in _find_significant_components(rows[shell_edges], columns[shell_edges], scorer):
            edges = shell_edges[block]
            findings.append(
                scorer.create_finding(np.unique(rows[edges]), np.unique(columns[edges]))
            )
            is_explained[edges] = True
        degree_limit = min(degree_limit / 2, np.median(graph.target_degree[columns]) * 2)
        if degree_limit < _MIN_DEGREE_LIMIT:
            break
        is_kept = ~is_explained & (graph.target_degree[columns] <= degree_limit)
        rows = rows[is_kept]
        columns = columns[is_kept]
    return Detection(select_findings(findings), scores)


def _find_repeated_blocks(
    scorer: BlockScorer, repeat_counts: sp.csr_array
) -> tuple[list[Finding], np.ndarray]:
    """Peel with `repeat_counts` as weights, and test the cores at 1, 1/2, ... of the densest's.

    Returns:
        The blocks, and each account's core value.
    """
    edges = repeat_counts.tocoo()
    account_count = repeat_counts.shape[0]
    core_values, densest_core_value = peel_graph(repeat_counts)
    edge_core_values = np.minimum(core_values[edges.row], core_values[account_count + edges.col])
    findings = []
    for level, threshold in product(range(_CORE_LEVEL_COUNT), REPEAT_THRESHOLDS):
        is_in_core = (edge_core_values >= densest_core_value / 2**level) & (edges.data >= threshold)
        rows = edges.row[is_in_core]
        columns = edges.col[is_in_core]
        components = sorted(group_edges_by_component(rows, account_count + columns), key=len)
        for component in components[-_MAX_BLOCKS_PER_ROUND:]:
            if len(accounts := np.unique(rows[component])) > 2:
                findings.append(scorer.create_finding(accounts, np.unique(columns[component])))
    return findings, core_values[:account_count]


def _find_significant_components(
    rows: np.ndarray, columns: np.ndarray, scorer: BlockScorer
) -> list[np.ndarray]:
    """Return the positions of the edges in each connected component that is a significant block."""
    graph = scorer.features.graph
    account_count = graph.account_count
    node_count = sum(graph.adjacency.shape)
    component_count, components = connected_components(
        build_binary_matrix(rows, account_count + columns, (node_count, node_count)), directed=False
    )
    row_components, column_components = np.split(components, [account_count])
    row_counts = np.bincount(row_components, minlength=component_count)
    column_counts = np.bincount(column_components, minlength=component_count)
    row_volumes = np.bincount(row_components, graph.degree, component_count)
    column_volumes = np.bincount(column_components, graph.target_degree, component_count)
    edge_counts = np.bincount(components[rows], minlength=component_count)
    candidates = np.flatnonzero(edge_counts > row_counts + column_counts)
    strengths = scorer.compute_strength(
        edge_counts[candidates],
        (row_volumes * column_volumes)[candidates] / graph.adjacency.nnz,
        row_counts[candidates],
        column_counts[candidates],
    )
    selected_count = min(_MAX_BLOCKS_PER_ROUND, (strengths > MIN_STRENGTH).sum())
    selected = candidates[np.argsort(-strengths, kind="stable")[:selected_count]]
    edges = np.flatnonzero(np.isin(components[rows], selected))
    return [edges[positions] for positions in group_positions(components[rows[edges]])]


def peel_graph(adjacency: sp.csr_array) -> tuple[np.ndarray, float]:
    """Compute the weighted core decomposition of a bipartite graph.

    A node's core value is the highest weighted degree of any node removed up to its own removal.
    After one member of a block is removed, the rest follow with lower degrees and so get the same
    value. One peeling therefore shows every block, not only the densest.

    Returns:
        The core value of each row and then of each column, and the lowest one in the densest block.
    """
    column_degrees = np.bincount(adjacency.indices, minlength=adjacency.shape[1])
    weights = adjacency.data / np.log(column_degrees + 5)[adjacency.indices]
    weighted = sp.csr_array((weights, adjacency.indices, adjacency.indptr), adjacency.shape)
    symmetric = sp.block_array([[None, weighted], [weighted.T, None]], format="csr")
    degrees = symmetric.sum(1)
    nodes = np.flatnonzero(degrees)
    heap = nodes[np.argsort(degrees[nodes], kind="stable")]
    core_values, densest_core_value = _peel_heap(
        symmetric.indptr, symmetric.indices, symmetric.data, degrees, heap
    )
    return np.maximum(core_values, 0), densest_core_value


@numba.njit(cache=True, nogil=True)
def _peel_heap(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    degrees: np.ndarray,
    heap: np.ndarray,
) -> tuple[np.ndarray, float]:
    """`heap` is a min-heap by `degrees` of the nodes with edges. Both are modified in place."""
    heap_positions = np.empty(len(degrees), np.int64)
    for position in range(len(heap)):
        heap_positions[heap[position]] = position
    core_values = np.full(len(degrees), -1.0)
    total_weight = degrees.sum() / 2
    core_value = 0.0
    max_density = -1.0
    densest_core_value = 0.0
    for size in range(len(heap), 0, -1):
        node = heap[0]
        if degrees[node] > core_value + 1e-9:
            core_value = degrees[node]
        core_values[node] = core_value
        if total_weight / size > max_density:
            max_density = total_weight / size
            densest_core_value = core_value
        total_weight -= degrees[node]

        # Replace the root with the last node, and sift that down.
        last_node = heap[size - 1]
        position = 0
        while 2 * position + 1 < size - 1:
            child = 2 * position + 1
            if child + 1 < size - 1 and degrees[heap[child + 1]] < degrees[heap[child]]:
                child += 1
            if degrees[heap[child]] >= degrees[last_node]:
                break
            heap[position] = heap[child]
            heap_positions[heap[child]] = position
            position = child
        heap[position] = last_node
        heap_positions[last_node] = position

        # Lower the degree of each remaining neighbor, and sift it up.
        for edge in range(indptr[node], indptr[node + 1]):
            neighbor = indices[edge]
            if core_values[neighbor] < 0:
                degrees[neighbor] -= weights[edge]
                position = heap_positions[neighbor]
                while position and degrees[heap[(position - 1) // 2]] > degrees[neighbor]:
                    parent_node = heap[(position - 1) // 2]
                    heap[position] = parent_node
                    heap_positions[parent_node] = position
                    position = (position - 1) // 2
                heap[position] = neighbor
                heap_positions[neighbor] = position
    return core_values, densest_core_value
