"""Cluster related accounts into rings, so that a ring can be reviewed as one case."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.special import gammaln

from wedge_core.evidence.events import EventIndex
from wedge_core.evidence.shared_values import build_sharing_matrix
from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.graph import Graph, build_binary_matrix
from wedge_core.features.relations import MAX_HOUSEHOLD_SIZE

# Transfers link two accounts if they exceed this share of the smaller account's exposure.
_MIN_AMOUNT_SHARE = 0.1
_LOUVAIN_RESOLUTION = 0.5


def find_related_pairs(
    graph: Graph, accounts: np.ndarray, other_accounts: np.ndarray
) -> sp.csr_array:
    """Find the pairs that are adjacent, or have more common neighbors than chance explains.

    Returns:
        A matrix of shape (`accounts`, `other_accounts`) that is nonzero for those pairs.
    """
    account_rows = graph.adjacency[accounts]
    neighbors = np.unique(account_rows.indices)
    left = _select_columns(account_rows, neighbors)
    right = _select_columns(graph.adjacency[other_accounts], neighbors)
    rarity = np.log(max(graph.adjacency.nnz, 1) / np.maximum(graph.target_degree[neighbors], 1))
    common_counts = sp.coo_array(left @ right.T)
    rows, columns = common_counts.row, common_counts.col
    common_rarity = left @ sp.diags_array(rarity) @ right.T
    # A common neighbor is more likely by chance if both accounts have a high degree.
    log_degree_products = np.log(
        graph.degree[accounts][rows].astype(float) * graph.degree[other_accounts][columns]
    )
    surprisal = (
        (common_rarity[rows, columns] if common_counts.nnz else 0)
        - common_counts.data * log_degree_products
        + gammaln(common_counts.data + 1)
    )
    is_close = (common_counts.data > 1) & (surprisal > np.log(graph.account_count))
    links = build_binary_matrix(rows[is_close], columns[is_close], common_counts.shape)
    if graph.is_bipartite:
        return links
    return sp.csr_array(links + _select_columns(account_rows, other_accounts))


def group_into_rings(
    feature_set: FeatureSet, index: EventIndex, accounts: np.ndarray
) -> list[np.ndarray]:
    """Partition `accounts` into Louvain communities, including those of one account.

    Transfers are weighted by amount, so that one incidental payment does not merge two rings.

    Returns:
        Each ring's positions in `accounts`, ordered by the ring's first position.
    """
    import networkx as nx

    graph = feature_set.graph
    weights = find_related_pairs(graph, accounts, accounts).astype(float)
    if index.amount is not None and not graph.is_bipartite:
        shares = _compute_amount_shares(index, accounts)
        has_common_neighbors = weights - graph.adjacency[accounts][:, accounts] > 0
        weights = _MIN_AMOUNT_SHARE * has_common_neighbors + shares * (shares > _MIN_AMOUNT_SHARE)
        weights.eliminate_zeros()
    sharing = build_sharing_matrix(feature_set.relations, accounts, accounts, MAX_HOUSEHOLD_SIZE)
    # An account's shared values sum to about 1, like its amounts, or one device would dominate.
    normalization = sp.diags_array(np.maximum(sharing.sum(1), 1) ** -0.5)
    network = nx.from_scipy_sparse_array(weights + normalization @ sharing @ normalization)
    network.remove_edges_from(list(nx.selfloop_edges(network)))
    rings = nx.community.louvain_communities(network, resolution=_LOUVAIN_RESOLUTION, seed=0)
    return [np.array(ring) for ring in sorted(map(sorted, rings))]


def _compute_amount_shares(index: EventIndex, accounts: np.ndarray) -> sp.csr_array:
    """For each pair, divide the amount sent in both directions by the smaller exposure."""
    assert index.amount is not None and index.exposure is not None
    events = index.get_sent_events(accounts)
    events = events[np.isin(index.target[events], accounts)]
    senders = pd.Index(accounts).get_indexer(index.source[events])
    recipients = pd.Index(accounts).get_indexer(index.target[events])
    exposure = index.exposure[accounts]
    min_exposure = np.minimum(exposure[senders], exposure[recipients])
    shares = sp.csr_array(
        (
            np.abs(np.nan_to_num(index.amount[events])) / (min_exposure + 1e-9),
            (senders, recipients),
        ),
        (len(accounts), len(accounts)),
    )
    return shares + shares.T


def _select_columns(matrix: sp.csr_array, columns: np.ndarray) -> sp.csr_array:
    """Return `matrix[:, columns]` of a binary matrix, in time independent of its width."""
    positions = pd.Index(columns).get_indexer(matrix.indices)
    rows = matrix.tocoo(copy=False).row
    is_selected = positions >= 0
    shape = matrix.shape[0], len(columns)
    return build_binary_matrix(rows[is_selected], positions[is_selected], shape)
