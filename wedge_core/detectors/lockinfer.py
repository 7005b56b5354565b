"""LockInfer (Jiang et al., PAKDD 2014): seeds from singular vectors, expanded while dense."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from wedge_core.data.dataset import Dataset
from wedge_core.detectors.dense_blocks import BlockScorer
from wedge_core.detectors.findings import Detection, Finding, select_findings
from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.graph import Graph, build_binary_matrix
from wedge_core.features.transformer import compute_singular_vectors

_SINGULAR_VECTOR_COUNT = 48
_MAX_EXPANSION_ROUNDS = 10
_MIN_BLOCK_SIZE = 3
_REFERENCE_BLOCK_SIZE = 10
# A seed's entry exceeds this fraction of the largest magnitude in its singular vector.
_SEED_THRESHOLD = 0.3


def run_lockinfer(dataset: Dataset, features: FeatureSet) -> Detection:
    """Each sign of each singular vector seeds a separate block, so that rings do not merge."""
    graph = features.graph
    if not graph.adjacency.nnz:
        return Detection()
    scorer = BlockScorer(dataset, features)
    # Without degree normalization, the leading vectors would only select the most popular items.
    row_scale, column_scale = (
        sp.diags_array((degrees + degrees.mean()) ** -0.5)
        for degrees in (graph.degree, graph.target_degree)
    )
    findings = _find_blocks(scorer, graph, row_scale @ scorer.search_adjacency @ column_scale)
    if scorer.repeat_counts is not None:
        rows, columns = (scorer.repeat_counts > 1).nonzero()
        repeated_graph = Graph.from_adjacency(
            build_binary_matrix(rows, columns, graph.adjacency.shape), is_bipartite=True
        )
        findings += _find_blocks(scorer, repeated_graph, scorer.repeat_counts)
    return Detection(select_findings(findings))


def _find_blocks(scorer: BlockScorer, graph: Graph, seed_matrix: sp.csr_array) -> list[Finding]:
    blocks = (_expand_seeds(graph, seeds) for seeds in _iter_seeds(seed_matrix))
    return [
        scorer.create_finding(rows, columns)
        for rows, columns in blocks
        if len(rows) >= _MIN_BLOCK_SIZE
    ]


def _iter_seeds(matrix: sp.csr_array) -> Iterator[np.ndarray]:
    rows = np.flatnonzero(matrix.count_nonzero(1) > 0)
    shared_columns = np.flatnonzero(matrix.count_nonzero(0) > 1)
    submatrix = sp.csr_array(matrix[rows][:, shared_columns].T, dtype=np.float32)
    if not submatrix.nnz:
        return
    for vector in compute_singular_vectors(submatrix, _SINGULAR_VECTOR_COUNT).T:
        for signed_vector in (vector, -vector):
            yield rows[signed_vector > _SEED_THRESHOLD * np.abs(vector).max()]


def _expand_seeds(graph: Graph, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Alternately select the columns and the rows that reach the density threshold."""
    threshold = _compute_density_threshold(graph)
    columns = rows[:0]
    for _ in range(_MAX_EXPANSION_ROUNDS):
        previous_rows = rows
        columns = _select_dense_neighbors(graph.adjacency, rows, threshold)
        rows = _select_dense_neighbors(graph.adjacency_transposed, columns, threshold)
        if np.array_equal(previous_rows, rows):
            break
    return rows, columns


def _compute_density_threshold(graph: Graph) -> float:
    """Return the density above which a random graph has no square block of the reference size."""
    row_count, column_count = graph.adjacency.shape
    density = min(graph.adjacency.nnz / row_count / column_count, 0.5)
    size = _REFERENCE_BLOCK_SIZE
    threshold = (np.log(size / row_count) + np.log(size / column_count)) / size / np.log(density)
    return float(np.clip(threshold, 0.1, 0.9))


def _select_dense_neighbors(
    adjacency: sp.csr_array, rows: np.ndarray, threshold: float
) -> np.ndarray:
    """Return the columns that are adjacent to the fraction `threshold` of `rows`, and to two."""
    columns, counts = np.unique(adjacency[rows].indices, return_counts=True)
    return columns[counts >= max(2, threshold * len(rows))]
