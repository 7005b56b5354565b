"""Look up the link values and near-duplicate texts that accounts have in common."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from wedge_core.features.relations import Relation

_MAX_TEXT_LABEL_LENGTH = 60


@dataclass(frozen=True, eq=False)
class SharedValue:
    """A value that one account shares with `other_accounts`.

    Attributes:
        other_accounts: By decreasing priority, if `is_informative`.
        other_value: The first other account's form of the value, which can differ for text.
    """

    relation: Relation
    own_value: str
    other_accounts: np.ndarray
    other_value: str
    is_informative: bool


@dataclass(frozen=True, eq=False)
class SharedValueIndex:
    """Numbers the values of all `relations` as network nodes, consecutively from `first_node`."""

    relations: list[Relation]
    first_node: int

    @cached_property
    def _node_offsets(self) -> np.ndarray:
        value_counts = [relation.account_values.shape[1] for relation in self.relations]
        return self.first_node + np.cumsum([0, *value_counts])

    def get_incident_edges(
        self, nodes: np.ndarray, account_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """List the edges of `nodes` between accounts and informative values.

        Returns:
            For each edge, its end that is in `nodes`, and its other end.
        """
        accounts = nodes[nodes < account_count]
        edges = [np.zeros((2, 0), int)]
        for relation, (start, stop) in zip(
            self.relations, pairwise(self._node_offsets), strict=True
        ):
            rows, value_indices = relation.graph.adjacency[accounts].nonzero()
            edges.append(np.array([accounts[rows], start + value_indices]))
            value_nodes = nodes[(nodes >= start) & (nodes < stop)]
            rows, neighbors = relation.graph.adjacency_transposed[value_nodes - start].nonzero()
            edges.append(np.array([value_nodes[rows], neighbors]))
        origins, destinations = np.hstack(edges)
        return origins, destinations

    def resolve_node(self, node: int) -> tuple[Relation, int]:
        """Return the relation of a value node, and the value's index in it."""
        position = int(np.searchsorted(self._node_offsets, node, "right")) - 1
        return self.relations[position], int(node - self._node_offsets[position])

    def get_node_label(self, node: int) -> str:
        relation, value_index = self.resolve_node(node)
        value = relation.get_original_value(value_index)
        if relation.is_text:
            return f"“{value[:_MAX_TEXT_LABEL_LENGTH]}…”"
        return f"{relation.name} {value}"

    def list_shared_values(
        self, account: int, priority: np.ndarray, max_count: int = 2
    ) -> list[SharedValue]:
        """List up to `max_count` values per relation: informative first, then the most shared."""
        shared_values = []
        for relation in self.relations:
            indices = relation.account_values[[account]].indices
            order = np.lexsort(
                [-relation.account_counts[indices], ~relation.is_informative[indices]]
            )
            for index in indices[order[:max_count]]:
                others = relation.value_accounts[[index]].indices
                others = others[others != account]
                if is_informative := bool(relation.is_informative[index]):
                    others = others[np.argsort(-priority[others], kind="stable")]
                own_value = relation.get_original_value(index, account)
                other_value = relation.get_original_value(index, others[0])
                shared_values.append(
                    SharedValue(relation, own_value, others, other_value, is_informative)
                )
        return shared_values


def build_sharing_matrix(
    relations: list[Relation],
    accounts: np.ndarray,
    other_accounts: np.ndarray,
    max_ignored_size: int = 1,
) -> sp.csr_array:
    """Return `accounts` x `other_accounts`, with 1 where a pair shares an informative value.

    Args:
        max_ignored_size: Values that at most this many accounts have are ignored.
    """
    counts = sp.csr_array((len(accounts), len(other_accounts)))
    for relation in relations:
        rows = relation.graph.adjacency[accounts]
        rows.data = (relation.account_counts[rows.indices] > max_ignored_size).astype(np.float32)
        counts = counts + rows @ relation.graph.adjacency[other_accounts].T
    return sp.csr_array(counts > 0, dtype=float)
