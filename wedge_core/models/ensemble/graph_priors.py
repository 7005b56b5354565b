"""Priors from a member's position in a connected bag, on which account it was selected around."""

from collections.abc import Sequence
from functools import cached_property

import numba
import numpy as np
from scipy.special import logsumexp, softmax

from wedge_core.features.graph import RESTART_PROBABILITY, Graph
from wedge_core.models.bags import Bags

_MIN_CONNECTED_FRACTION = 0.9


class GraphPriors:
    """Each prior is bags x slots and sums to 1 in a bag. It is uniform in an unconnected bag.

    Attributes:
        is_connected: For each bag, whether nearly all members are one hop from another member.
    """

    def __init__(self, graph: Graph, bags: Bags) -> None:
        self.bags = bags
        self._transitions = _compute_transition_probabilities(
            graph.adjacency.indptr,
            graph.adjacency.indices,
            graph.target_degree,
            bags.members,
            graph.is_bipartite,
        )
        self._identity = np.eye(bags.members.shape[1], dtype=bool)
        self._internal_degrees = ((self._transitions > 0) & ~self._identity).sum(1)
        linked_counts = (self._internal_degrees > 0).sum(1)
        self.is_connected: np.ndarray = linked_counts >= _MIN_CONNECTED_FRACTION * bags.sizes

    @cached_property
    def hub_weights(self) -> np.ndarray:
        """Proportional to the degree within the bag to the fourth power, which favors the top."""
        return self._mask_unconnected(softmax(4 * np.log(self._internal_degrees + 1e-9), axis=1))

    def compute_center_probabilities(self, steps_per_member: Sequence[float]) -> np.ndarray:
        """Return the posterior of the start of a walk with restart that visited just this bag.

        Args:
            steps_per_member: Equally likely walk lengths, relative to the bag's size.
        """
        continuations = (1 - RESTART_PROBABILITY) * self._transitions
        visit_rates = (
            RESTART_PROBABILITY * self._transitions @ np.linalg.inv(self._identity - continuations)
        )
        is_other_member = self.bags.mask[:, None, :] & ~self._identity
        log_likelihoods = []
        for step_counts in np.outer(steps_per_member, self.bags.sizes):
            expected_visits = step_counts[:, None, None] * visit_rates
            log_visited = np.log(1e-9 - np.expm1(-np.maximum(expected_visits, 0)))
            expected_outside_visits = step_counts[:, None] - expected_visits.sum(2)
            log_likelihoods.append((log_visited * is_other_member).sum(2) - expected_outside_visits)
        log_likelihood = np.where(self.bags.mask, logsumexp(log_likelihoods, axis=0), -np.inf)
        return self._mask_unconnected(softmax(log_likelihood, axis=1))

    def _mask_unconnected(self, weights: np.ndarray) -> np.ndarray:
        return np.where(
            self.is_connected[:, None], weights * self.bags.mask, self.bags.uniform_weights
        )


@numba.njit(cache=True, nogil=True)
def _compute_transition_probabilities(
    indptr: np.ndarray,
    indices: np.ndarray,
    target_degree: np.ndarray,
    members: np.ndarray,
    is_bipartite: bool,
) -> np.ndarray:
    """Return bags x from x to: the probability of one random hop between two members.

    The adjacency rows must be sorted. Binary search in them keeps high-degree accounts cheap.
    """
    bag_count, slot_count = members.shape
    probabilities = np.zeros((bag_count, slot_count, slot_count))
    for bag in range(bag_count):
        for i in range(slot_count):
            for j in range(i + 1):
                account_i = members[bag, i]
                account_j = members[bag, j]
                if account_i < 0 or account_j < 0:
                    continue
                neighbors_i = indices[indptr[account_i] : indptr[account_i + 1]]
                neighbors_j = indices[indptr[account_j] : indptr[account_j + 1]]
                if not is_bipartite:
                    weight = 1.0 if _contains_value(neighbors_j, account_i) else 0.0
                elif len(neighbors_i) <= len(neighbors_j):
                    weight = _sum_shared_items(neighbors_i, neighbors_j, target_degree)
                else:
                    weight = _sum_shared_items(neighbors_j, neighbors_i, target_degree)
                if weight:
                    probabilities[bag, i, j] = weight / len(neighbors_i)
                    probabilities[bag, j, i] = weight / len(neighbors_j)
    return probabilities


@numba.njit(cache=True, nogil=True)
def _sum_shared_items(shorter: np.ndarray, longer: np.ndarray, item_degree: np.ndarray) -> float:
    """Return the sum of 1 / degree over the items in both sorted rows."""
    total = 0.0
    for item in shorter:
        if _contains_value(longer, item):
            total += 1 / item_degree[item]
    return total


@numba.njit(cache=True, nogil=True)
def _contains_value(sorted_values: np.ndarray, value: int) -> bool:
    index = np.searchsorted(sorted_values, value)
    return bool(index < len(sorted_values) and sorted_values[index] == value)
