"""Select the nodes and edges of a network diagram, up to a readable size."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wedge_core.evidence.events import EventIndex, Period
from wedge_core.evidence.shared_values import SharedValueIndex
from wedge_core.features.definitions import divide_or_nan
from wedge_core.features.graph import Graph

MAX_NODE_COUNT = 300
_MAX_EDGE_COUNT = 1200
# A node with more events or neighbors than this is a hub.
_HUB_THRESHOLD = 5000


@dataclass(frozen=True, eq=False)
class Network:
    """A subgraph for display.

    Attributes:
        nodes: Indexed by node, with the columns `id`, `item` (not an account), `shared` (a shared
            value, such as a device) and `hidden` (the number of neighbors that are not shown).
        edges: The columns `source`, `target`, `events` (0 for an edge to a shared value) and, if
            the dataset has them, the total `amount` and the mean `rating`.
    """

    nodes: pd.DataFrame
    edges: pd.DataFrame
    omitted_edge_count: int


@dataclass(frozen=True, eq=False)
class NetworkExplorer:
    """Expands a subgraph around given accounts.

    Attributes:
        priority: From 0 to 1 for each account, increasing with its score.
    """

    event_index: EventIndex
    graph: Graph
    shared_values: SharedValueIndex
    priority: np.ndarray

    def select_neighborhood(
        self, accounts: np.ndarray, neighbor_count: int = 25, period: Period | None = None
    ) -> np.ndarray:
        """Return `accounts` and up to `neighbor_count` of their most relevant neighbors.

        For a single account, half of them are reached through its items or shared values.
        """
        if len(accounts) > 1:
            return self.expand_nodes(accounts, accounts, neighbor_count, period)
        visible_nodes = self.expand_nodes(accounts, accounts, neighbor_count // 2, period)
        intermediate_nodes = visible_nodes[visible_nodes >= self.event_index.account_count]
        if not len(intermediate_nodes):
            return self.expand_nodes(accounts, accounts, neighbor_count, period)
        return self.expand_nodes(visible_nodes, intermediate_nodes, neighbor_count // 2, period)

    def expand_nodes(
        self,
        visible_nodes: np.ndarray,
        nodes: np.ndarray,
        count: int = 15,
        period: Period | None = None,
    ) -> np.ndarray:
        """Return `visible_nodes` and up to `count` neighbors of `nodes`.

        Relevance is mainly the number of edges to visible nodes, discounted by degree. It also
        increases with a node's priority and amount, and if it is reached through a shared value.
        """
        index = self.event_index
        event_nodes = nodes[nodes < self.shared_values.first_node]
        non_hubs = event_nodes[index.event_counts[event_nodes] <= _HUB_THRESHOLD]
        events = index.get_incident_events(non_hubs if len(non_hubs) else event_nodes, period)
        sources, targets = index.source[events], index.target[events]
        event_neighbors = np.where(np.isin(sources, nodes), targets, sources)
        _, value_neighbors = self.shared_values.get_incident_edges(nodes, index.account_count)
        candidates, inverse = np.unique(
            np.r_[event_neighbors, value_neighbors], return_inverse=True
        )
        amounts = None if index.amount is None else np.abs(np.nan_to_num(index.amount[events]))
        volumes = np.bincount(inverse[: len(event_neighbors)], amounts, len(candidates))
        edge_counts = self._count_edges(candidates, visible_nodes)
        is_account = candidates < index.account_count
        relevance = (
            edge_counts / np.log(self._get_degrees(candidates) + 5)
            + self.priority[np.minimum(candidates, index.account_count - 1)] * is_account
            + volumes / (volumes.max(initial=0) + 1e-9) / 2
            + np.isin(candidates, value_neighbors)
        )
        top_nodes = candidates[np.argsort(-relevance, kind="stable")[: count + len(visible_nodes)]]
        capacity = max(0, min(count, MAX_NODE_COUNT - len(visible_nodes)))
        new_nodes = top_nodes[~np.isin(top_nodes, visible_nodes)][:capacity]
        return np.r_[visible_nodes, new_nodes].astype(int)

    def build_network(self, nodes: np.ndarray, period: Period | None = None) -> Network:
        """Return the subgraph that `nodes` induce. `period` filters the edges, not `hidden`."""
        index = self.event_index
        is_shared_value = nodes >= self.shared_values.first_node
        events = index.get_sent_events(nodes[~is_shared_value])
        events = events[np.isin(index.target[events], nodes)]
        value_edges = np.column_stack(
            self.shared_values.get_incident_edges(
                nodes[nodes < index.account_count], index.account_count
            )
        )
        visible_value_edges = value_edges[np.isin(value_edges[:, 1], nodes)]
        event_edges = np.c_[index.source[events], index.target[events]]
        event_edges = event_edges[event_edges[:, 0] != event_edges[:, 1]]
        undirected_edges = np.unique(np.sort(np.r_[event_edges, visible_value_edges]), axis=0)
        total_degrees = self._get_degrees(nodes) + _count_occurrences(value_edges[:, 0], nodes)
        ids = iter(index.node_ids[nodes[~is_shared_value]].tolist())
        node_table = pd.DataFrame(
            {
                "id": [
                    self.shared_values.get_node_label(node) if is_value else next(ids)
                    for node, is_value in zip(nodes, is_shared_value, strict=True)
                ],
                "item": nodes >= index.account_count,
                "shared": is_shared_value,
                "hidden": total_degrees - _count_occurrences(undirected_edges.ravel(), nodes),
            },
            index=nodes,
        )

        edges = self._aggregate_events(index.filter_by_period(events, period))
        if len(visible_value_edges):
            value_table = pd.DataFrame(visible_value_edges, columns=["source", "target"])
            edges = pd.concat([edges, value_table.assign(events=0)], ignore_index=True)
        edge_count = len(edges)
        if edge_count > _MAX_EDGE_COUNT:
            edges = edges.nlargest(_MAX_EDGE_COUNT, "amount" if "amount" in edges else "events")
        return Network(node_table, edges, edge_count - len(edges))

    def _count_edges(self, candidates: np.ndarray, visible_nodes: np.ndarray) -> np.ndarray:
        """Count each candidate's edges to the `visible_nodes` that are not hubs."""
        # An edge to a hub is uninformative, and listing a hub's edges would dominate the cost.
        nodes = visible_nodes[self._get_degrees(visible_nodes) <= _HUB_THRESHOLD]
        _, graph_neighbors = self.graph.get_incident_edges(
            nodes[nodes < self.shared_values.first_node]
        )
        _, value_neighbors = self.shared_values.get_incident_edges(
            nodes, self.event_index.account_count
        )
        return _count_occurrences(np.r_[graph_neighbors, value_neighbors], candidates)

    def _get_degrees(self, nodes: np.ndarray) -> np.ndarray:
        """Return each node's degree in the graph; for a shared value, its number of accounts."""
        account_count = self.graph.account_count
        is_account = nodes < account_count
        is_item = ~is_account & (nodes < self.shared_values.first_node)
        degrees = np.zeros(len(nodes), int)
        degrees[is_account] = self.graph.degree[nodes[is_account]]
        degrees[is_item] = self.graph.target_degree[nodes[is_item] - account_count]
        for position in np.flatnonzero(~is_account & ~is_item):
            relation, value_index = self.shared_values.resolve_node(nodes[position])
            degrees[position] = relation.account_counts[value_index]
        return degrees

    def _aggregate_events(self, events: np.ndarray) -> pd.DataFrame:
        """Return an edge for each distinct (source, target) of `events`."""
        index = self.event_index
        packed_pairs, inverse, counts = np.unique(
            index.source[events].astype(np.int64) << 32 | index.target[events],
            return_inverse=True,
            return_counts=True,
        )
        edges = {
            "source": packed_pairs >> 32,
            "target": packed_pairs & 0xFFFFFFFF,
            "events": counts,
        }
        if index.amount is not None:
            edges["amount"] = np.bincount(inverse, np.nan_to_num(index.amount[events]))
        if index.rating is not None:
            ratings = index.rating[events]
            edges["rating"] = divide_or_nan(
                np.bincount(inverse, np.nan_to_num(ratings)),
                np.bincount(inverse, ~np.isnan(ratings)),
            )
        return pd.DataFrame(edges)


def _count_occurrences(values: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Return how often each of `nodes` occurs in `values`."""
    values = np.sort(values)
    return np.searchsorted(values, nodes, "right") - np.searchsorted(values, nodes)
