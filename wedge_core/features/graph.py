"""The account graph. In a bipartite graph, one hop is account to item to account."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import scipy.sparse as sp

from wedge_core.data.array_files import map_array

RESTART_PROBABILITY = 0.5
_NEIGHBORHOOD_MIN_WALK_COUNT = 200
_NEIGHBORHOOD_WALK_LENGTH = 20


@dataclass(frozen=True, eq=False)
class Graph:
    """An unweighted graph in CSR form.

    Attributes:
        adjacency: Accounts x items if `is_bipartite`, otherwise symmetric accounts x accounts.
    """

    adjacency: sp.csr_array
    adjacency_transposed: sp.csr_array
    is_bipartite: bool

    @classmethod
    def from_adjacency(cls, adjacency: sp.csr_array, is_bipartite: bool) -> Self:
        transposed = sp.csr_array(adjacency.T) if is_bipartite else adjacency
        return cls(adjacency, transposed, is_bipartite)

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Memory-map the graph, so that a traversal reads only the pages that it visits."""
        is_bipartite = (directory / "target-starts.npy").exists()
        ends = ["source", "target"] if is_bipartite else ["source"]
        indptrs = [map_array(directory / f"{end}-starts.npy") for end in ends]
        matrices = [
            sp.csr_array(
                (
                    map_array(directory / "ones.npy"),
                    map_array(directory / f"{end}-ends.npy"),
                    indptr,
                ),
                (len(indptr) - 1, len(opposite_indptr) - 1),
            )
            for end, indptr, opposite_indptr in zip(ends, indptrs, indptrs[::-1], strict=True)
        ]
        return cls(matrices[0], matrices[-1], is_bipartite)

    @property
    def account_count(self) -> int:
        return int(self.adjacency.shape[0])

    @cached_property
    def full_adjacency(self) -> sp.csr_array:
        """The symmetric adjacency of all nodes: the accounts, followed by any items."""
        if not self.is_bipartite:
            return self.adjacency
        blocks = [[None, self.adjacency], [self.adjacency_transposed, None]]
        return sp.block_array(blocks, format="csr")

    @cached_property
    def degree(self) -> np.ndarray:
        return np.diff(self.adjacency.indptr)

    @cached_property
    def target_degree(self) -> np.ndarray:
        """The degree of each item, or of each account if the graph is not bipartite."""
        return np.diff(self.adjacency_transposed.indptr)

    def compute_neighbor_mean(self, values: np.ndarray) -> np.ndarray:
        """Average `values`, of shape (accounts, columns), over each account's one-hop neighbors."""
        from wedge_core.features.kernels import compute_row_means

        if self.is_bipartite:
            values = compute_row_means(self.adjacency_transposed, values)
        return compute_row_means(self.adjacency, values)

    def get_incident_edges(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """List the edges of `nodes`, which are indices of `full_adjacency`.

        Returns:
            For each edge, the position in `nodes` of its origin, and the node at its other end.
        """
        is_item = nodes >= self.account_count
        account_rows = self.adjacency[nodes[~is_item]]
        item_rows = self.adjacency_transposed[nodes[is_item] - self.account_count]
        counts = np.r_[np.diff(account_rows.indptr), np.diff(item_rows.indptr)]
        target_offset = self.account_count if self.is_bipartite else 0
        return (
            np.repeat(np.r_[np.flatnonzero(~is_item), np.flatnonzero(is_item)], counts),
            np.r_[account_rows.indices + target_offset, item_rows.indices],
        )

    def sample_neighbors(self, accounts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Take one random hop from each of `accounts`. An isolated account maps to itself."""
        has_edges = self.degree[accounts] > 0
        destinations = _sample_row_entries(self.adjacency, accounts[has_edges], rng)
        if self.is_bipartite:
            destinations = _sample_row_entries(self.adjacency_transposed, destinations, rng)
        neighbors = accounts.copy()
        neighbors[has_edges] = destinations
        return neighbors

    def sample_random_walks(
        self, start_accounts: np.ndarray, step_count: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Sample walks with restart, of shape (starts, 1 + `step_count`); column 0 is the start."""
        steps = [start_accounts]
        for _ in range(step_count):
            is_restart = rng.random(len(start_accounts)) < RESTART_PROBABILITY
            steps.append(
                self.sample_neighbors(np.where(is_restart, start_accounts, steps[-1]), rng)
            )
        return np.stack(steps, axis=1)

    def sample_neighborhood(self, account: int, size: int, seed: int = 0) -> np.ndarray:
        """Return `account`, then up to `size - 1` accounts that its random walks visit most."""
        starts = np.full(max(_NEIGHBORHOOD_MIN_WALK_COUNT, size), account)
        visits = self.sample_random_walks(
            starts, _NEIGHBORHOOD_WALK_LENGTH, np.random.default_rng(seed)
        )
        visited, counts = np.unique(visits[visits != account], return_counts=True)
        return np.r_[account, visited[np.argsort(-counts, kind="stable")[: size - 1]]].astype(int)


def build_binary_matrix(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> sp.csr_array:
    """Return a float32 matrix with 1 at each (row, column), also where a pair is repeated."""
    matrix = sp.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
    matrix.data[:] = 1
    return matrix


def _sample_row_entries(
    matrix: sp.csr_array, rows: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    return matrix.indices[rng.integers(matrix.indptr[rows], matrix.indptr[rows + 1])]
