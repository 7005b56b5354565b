"""Mount the network component, and handle its events."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from wedge_core.evidence.events import Period
from wedge_core.evidence.networks import Network
from wedge_core.evidence.visualization import export_graphml
from wedge_core.review.networks import build_network
from wedge_core.ui.actions import create_callback, get_widget_value
from wedge_core.ui.components import mount_component
from wedge_core.ui.context import PageContext
from wedge_core.ui.downloads import render_download_button
from wedge_core.ui.navigation import open_account_page, switch_page
from wedge_core.ui.network.history import NetworkHistory
from wedge_core.ui.network.operations import add_nodes
from wedge_core.ui.network.payload import build_network_payload


def render_network(
    key: str,
    context: PageContext,
    history: NetworkHistory,
    subject_indices: np.ndarray,
    height: str,
    *,
    period: Period | None = None,
    attention: pd.Series | None = None,
    on_drop: Callable[[np.ndarray], None] | None = None,
) -> Network:
    """Render the present state of `history`, and return the network that it shows.

    Args:
        subject_indices: The accounts that the network is about.
        height: A CSS length.
        attention: By account index. It replaces the rank as the size and color of the nodes.
        on_drop: Called from a callback with the subject indices that the user removes.
    """
    snapshot = context.snapshot
    history.set_period(period)
    state = history.state
    intensities = None
    if attention is not None:
        node_attention = attention.reindex(state.node_indices, fill_value=0).to_numpy()
        intensities = np.sqrt(node_attention / max(attention.max(), 1e-12))
    network = build_network(snapshot, state.node_indices, period, intensities)
    data = build_network_payload(
        snapshot.dataset,
        network,
        history.subject,
        subject_indices,
        highlighted_edges=state.highlighted_edges,
        intensities=intensities,
    )
    data |= {
        "stateKey": f"network/{key}",
        "height": height,
        "isExplorable": True,
        "canUndo": history.can_undo,
        "canDrop": on_drop is not None,
    }

    def handle_event() -> None:
        event = get_widget_value(key).get("event")
        # A trigger can arrive twice, or after the subject and its node indices have changed.
        if not event or event["id"] == history.last_event_id or event["subject"] != history.subject:
            return
        history.last_event_id = event["id"]
        nodes = np.array(event["nodes"], int)
        match event["type"]:
            case "expand":
                explorer = snapshot.ranked.explorer
                shown = history.state.node_indices
                added = explorer.expand_nodes(shown, nodes, period=period)[len(shown) :]
                history.apply_operation(partial(add_nodes, parent=nodes[0], node_indices=added))
            case "undo":
                history.undo_operation()
            case "inspect":
                history.inspected_node = int(nodes[0])
            case "open":
                open_account_page(context, snapshot.dataset.accounts[nodes[0]])
            case "drop" if on_drop:
                on_drop(nodes)
            case "lasso":
                tab = context.tab
                tab.set_selection(tab.selection.apply_gesture(np.sort(nodes), "replace"))
                switch_page("map")

    mount_component("network", key=key, data=data, on_event_change=create_callback(handle_event))
    return network


def render_graphml_button(context: PageContext, network: Network) -> None:
    render_download_button(
        context,
        "GraphML",
        "network.graphml",
        partial(export_graphml, network),
        ":material/download:",
    )
