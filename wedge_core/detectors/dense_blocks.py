"""Score, extend and describe dense blocks of the adjacency matrix, for Fraudar and LockInfer."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from wedge_core.data.dataset import Dataset
from wedge_core.detectors.findings import Finding, compute_log_binomial, compute_poisson_surprisal
from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.graph import build_binary_matrix
from wedge_core.formatting import format_count, format_number

REPEAT_THRESHOLDS = (4, 16, 64)
# Real preferences are correlated, so a block must be this many times denser than the null model.
_MIN_LIFT = 3.0
_MAX_SEARCHED_EDGE_COUNT = 1_500_000


class _ScoredBlock(NamedTuple):
    members: np.ndarray
    strength: float
    description: str
    expected_edge_count: float


@dataclass(frozen=True, eq=False)
class BlockScorer:
    """Tests blocks against a random graph in which every node keeps its degree.

    A block's rows are accounts. Its columns are items in a bipartite graph, and else accounts.
    """

    dataset: Dataset
    features: FeatureSet

    @cached_property
    def search_adjacency(self) -> sp.csr_array:
        """The edges in which to search for blocks.

        A block's members have many common neighbors, so in a large graph it is enough to search
        the accounts with the largest overlap with any other account.
        """
        graph = self.features.graph
        overlap = self.features.get_raw_values("max_common_neighbors")
        similarity = self.features.get_raw_values("max_jaccard_similarity")
        if graph.adjacency.nnz <= _MAX_SEARCHED_EDGE_COUNT or overlap is None or similarity is None:
            return graph.adjacency
        order = np.argsort(-overlap * similarity, kind="stable")
        accounts = np.sort(order[graph.degree[order].cumsum() <= _MAX_SEARCHED_EDGE_COUNT])
        rows, columns = graph.adjacency[accounts].nonzero()
        return build_binary_matrix(accounts[rows], columns, graph.adjacency.shape)

    @cached_property
    def repeat_counts(self) -> sp.csr_array | None:
        """Accounts x items: the number of reviews, or None if no count reaches a threshold.

        It is also None for other kinds of data, in which repeated events are normal.
        """
        if self.dataset.kind != "reviews":
            return None
        events = self.dataset.events
        counts = sp.csr_array(
            (self.dataset.multiplicity, (events["source"], events["target"])),
            self.features.graph.adjacency.shape,
        )
        return counts if counts.data.max() >= REPEAT_THRESHOLDS[0] else None

    @cached_property
    def _repeat_counts_by_item(self) -> sp.csr_array:
        if self.repeat_counts is None:
            return self.features.graph.adjacency_transposed
        return sp.csr_array(self.repeat_counts.T)

    @cached_property
    def _repeat_fractions(self) -> dict[int, float]:
        """By threshold, the nonzero fraction of all edges that are repeated at least that often."""
        fractions = {1: 1.0}
        if self.repeat_counts is not None:
            for threshold in REPEAT_THRESHOLDS:
                if fraction := float((self.repeat_counts.data >= threshold).mean()):
                    fractions[threshold] = fraction
        return fractions

    @cached_property
    def _mean_clustering(self) -> float:
        """The mean clustering coefficient, so that the null model includes ordinary communities."""
        coefficients = self.features.get_raw_values("clustering_coefficient")
        is_defined = self.features.graph.degree > 1
        if coefficients is None or not is_defined.any():
            return 0.0
        return float(coefficients[is_defined].mean())

    def compute_strength(
        self,
        edge_count: ArrayLike,
        expected_edge_count: ArrayLike,
        row_count: ArrayLike,
        column_count: ArrayLike,
    ) -> np.ndarray:
        """Return the `Finding.strength` of blocks with these counts."""
        graph = self.features.graph
        penalty = compute_log_binomial(graph.account_count, row_count) + compute_log_binomial(
            len(graph.target_degree), column_count
        )
        surprisal = compute_poisson_surprisal(
            edge_count, np.multiply(expected_edge_count, _MIN_LIFT)
        )
        # A symmetric matrix holds every edge, and every account, twice.
        return (surprisal - penalty) / (1 if graph.is_bipartite else 2)

    def create_finding(self, rows: np.ndarray, columns: np.ndarray) -> Finding:
        if self.features.graph.is_bipartite:
            block = self._score_bipartite_block(rows, columns)
        else:
            block = self._score_unipartite_block(rows, columns)
        expected = "less than 1"
        if block.expected_edge_count >= 1:
            expected = f"about {format_number(round(block.expected_edge_count))}"
        evidence = (
            f"{format_count(len(block.members), 'account')} {block.description}, where chance "
            f"would give {expected}."
        )
        return Finding(block.members, block.strength, evidence)

    def _score_unipartite_block(self, rows: np.ndarray, columns: np.ndarray) -> _ScoredBlock:
        graph = self.features.graph
        adjacency = graph.adjacency
        core = np.intersect1d(rows, columns)
        clustering_term = self._mean_clustering * adjacency[core][:, core].nnz / _MIN_LIFT
        strength = self.compute_strength(
            adjacency[rows][:, columns].nnz,
            graph.degree[rows].sum() * self._compute_hit_probability(columns) + clustering_term,
            len(rows),
            len(columns),
        )
        members = np.union1d(rows, columns)
        for side in (rows, columns):
            attached = self._find_attached_accounts(
                adjacency[side].indices, self._compute_hit_probability(side)
            )
            members = np.union1d(members, attached)
        edge_count = adjacency[members][:, members].nnz // 2
        expected_edge_count = (
            graph.degree[members].sum() * self._compute_hit_probability(members) / 2
            + clustering_term / 2
        )
        description = f"have {format_count(edge_count, 'link')} among themselves"
        return _ScoredBlock(members, float(strength), description, expected_edge_count)

    def _score_bipartite_block(self, rows: np.ndarray, columns: np.ndarray) -> _ScoredBlock:
        """Count only the edges that reach the repeat threshold at which the block is strongest."""
        graph = self.features.graph
        item_edges = self._repeat_counts_by_item[columns]
        block_repeats = item_edges.data[np.isin(item_edges.indices, rows)]
        hit_probability = self._compute_hit_probability(columns)
        expected_count = graph.degree[rows].sum() * hit_probability
        candidates = []
        for threshold, fraction in self._repeat_fractions.items():
            edge_count = (block_repeats >= threshold).sum()
            threshold_strength = self.compute_strength(
                edge_count, expected_count * fraction, len(rows), len(columns)
            )
            candidates.append((float(threshold_strength), threshold))
        strength, threshold = max(candidates)
        hit_probability *= self._repeat_fractions[threshold]
        endpoints = item_edges.indices[item_edges.data >= threshold]
        members = np.union1d(
            np.intersect1d(rows, endpoints),
            self._find_attached_accounts(endpoints, hit_probability),
        )
        terminology = self.dataset.schema.terminology
        frequency = f" at least {threshold} times each" if threshold > 1 else ""
        description = (
            f"{terminology.verb} the same {format_count(len(columns), terminology.item)}"
            f"{frequency}: {format_count(int(np.isin(endpoints, members).sum()), 'link')}"
        )
        expected_edge_count = graph.degree[members].sum() * hit_probability
        return _ScoredBlock(members, strength, description, expected_edge_count)

    def _find_attached_accounts(self, endpoints: np.ndarray, hit_probability: float) -> np.ndarray:
        """Return the accounts that are significantly frequent among a block's edge `endpoints`."""
        graph = self.features.graph
        accounts, counts = np.unique(endpoints, return_counts=True)
        surprisal = compute_poisson_surprisal(counts, graph.degree[accounts] * hit_probability)
        return accounts[surprisal > np.log(graph.account_count)]

    def _compute_hit_probability(self, columns: np.ndarray) -> float:
        """Return the probability that a random edge ends at one of `columns`."""
        graph = self.features.graph
        return float(graph.target_degree[columns].sum() / graph.adjacency.nnz)
