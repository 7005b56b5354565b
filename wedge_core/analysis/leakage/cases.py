"""Partition labeled accounts into independent cases.

The members of one ring may share anything, such as a country or a sign-up week, so together they
are a single observation.
"""

from collections.abc import Iterable

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.special import pdtrc

from wedge_core.features.graph import Graph

_SIGNIFICANCE_LEVEL = 0.05
# Each direct link that is due to chance may merge two unrelated cases. Direct links count only
# if chance gives at most this many, or one for every this many cases.
_CHANCE_LINK_LIMIT = 4


def find_cases(accounts: np.ndarray, graph: Graph, other_graphs: Iterable[Graph]) -> np.ndarray:
    """Return a case number for each of the distinct `accounts`.

    Accounts are in one case if they are connected through nodes that have significantly more of
    `accounts` as neighbors than their degree explains, or through significantly many direct links.

    Args:
        other_graphs: Bipartite graphs from all accounts to shared values or to groups.
    """
    hubs = sp.hstack([_select_hubs(accounts, each) for each in (graph, *other_graphs)])
    cases = _label_components(hubs, None)
    if graph.is_bipartite:
        return cases
    links = graph.adjacency[accounts][:, accounts]
    degrees = graph.degree[accounts].astype(float)
    chance_count = (degrees.sum() ** 2 - (degrees**2).sum()) / (2 * max(graph.adjacency.nnz, 1))
    if not links.nnz or pdtrc(links.nnz // 2 - 1, chance_count) >= _SIGNIFICANCE_LEVEL:
        return cases
    if chance_count <= max(_CHANCE_LINK_LIMIT, len(np.unique(cases)) / _CHANCE_LINK_LIMIT):
        return _label_components(hubs, links)
    # Otherwise a link only attaches a single account to a case, which cannot merge two cases.
    sizes = np.bincount(cases)[cases]
    case_shares = np.bincount(cases, degrees)[cases] / graph.adjacency.nnz
    singles, neighbors = links.nonzero()
    is_used = (sizes[singles] == 1) & (sizes[neighbors] > 1)
    is_used &= degrees[singles] * case_shares[neighbors] < 1 / _CHANCE_LINK_LIMIT
    cases[singles[is_used]] = cases[neighbors[is_used]]
    return cases


def _label_components(hubs: sp.sparray, links: sp.sparray | None) -> np.ndarray:
    """`hubs` is accounts x hubs, and `links` is accounts x accounts."""
    adjacency = sp.block_array([[links, hubs], [hubs.T, None]], format="csr")
    return np.asarray(connected_components(adjacency, directed=False)[1][: hubs.shape[0]])


def _select_hubs(accounts: np.ndarray, graph: Graph) -> sp.csr_array:
    """Return `accounts` x the significant nodes, after a Bonferroni correction for all nodes."""
    rows = graph.adjacency[accounts]
    nodes, counts = np.unique(rows.indices, return_counts=True)
    # In a sparse relation most accounts have no edge, so each still counts as one draw.
    edge_share = min(1, rows.nnz / max(graph.adjacency.nnz, 1))
    if graph.adjacency.nnz < graph.account_count:
        edge_share = len(accounts) / graph.account_count
    p_values = pdtrc(counts - 1, graph.target_degree[nodes] * edge_share)
    is_significant = p_values * len(graph.target_degree) < _SIGNIFICANCE_LEVEL
    hubs = nodes[is_significant & (counts > 1)]
    incidence = rows[:, hubs]
    if not graph.is_bipartite:  # a hub that is itself labeled belongs to its case
        _, positions, columns = np.intersect1d(accounts, hubs, return_indices=True)
        incidence += sp.csr_array((np.ones(len(columns)), (positions, columns)), incidence.shape)
    return incidence
