"""Annotate a network with the ranks, verdicts and colors of its accounts."""

from dataclasses import replace

import numpy as np

from wedge_core.evidence import palette
from wedge_core.evidence.events import Period
from wedge_core.evidence.networks import Network
from wedge_core.workspace.snapshot import ReviewSnapshot


def build_network(
    snapshot: ReviewSnapshot,
    node_indices: np.ndarray,
    period: Period | None = None,
    intensities: np.ndarray | None = None,
) -> Network:
    """Return the network of `node_indices`, with `rank`, `verdict`, `critical` and `color` columns.

    Args:
        period: Count only the events in this period as edges.
        intensities: A value from 0 to 1 for each node, which colors the accounts that have no
            verdict. By default it follows the rank.
    """
    result = snapshot.ranked
    network = result.explorer.build_network(node_indices, period)
    nodes = network.nodes
    is_item = nodes["item"].to_numpy()
    account_indices = np.where(is_item, 0, node_indices)
    verdicts = [
        "" if node_is_item else snapshot.verdicts.get(node_id, "")
        for node_id, node_is_item in zip(nodes["id"].tolist(), is_item, strict=True)
    ]
    if intensities is None:
        intensities = result.explorer.priority[account_indices]
    account_colors = [
        palette.VERDICT_COLORS.get(verdict, palette.HEAT_RAMP[ramp_index])
        for verdict, ramp_index in zip(verdicts, palette.get_ramp_indices(intensities), strict=True)
    ]
    item_colors = np.where(nodes["shared"], palette.SHARED, palette.ITEM)
    critical_indices = np.setdiff1d(result.critical_indices, snapshot.labels.cleared)
    nodes = nodes.assign(
        rank=np.where(is_item, 0, snapshot.ranking.ranks[account_indices]),
        verdict=verdicts,
        critical=np.isin(node_indices, critical_indices),
        color=np.where(is_item, item_colors, account_colors),
    )
    return replace(network, nodes=nodes)


def build_neighborhood_network(
    snapshot: ReviewSnapshot, account_indices: np.ndarray, neighbor_count: int
) -> Network:
    """Return the network of `account_indices` and their `neighbor_count` most relevant nodes."""
    explorer = snapshot.ranked.explorer
    return build_network(snapshot, explorer.select_neighborhood(account_indices, neighbor_count))
