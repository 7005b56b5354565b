"""The network, matrix or money flow, and timeline of a group's or a case's members."""

import numpy as np
import pandas as pd
import streamlit as st

from wedge_core.ui.charts import (
    build_flow_chart,
    build_matrix_chart,
    build_timeline_chart,
    render_chart,
)
from wedge_core.ui.context import PageContext
from wedge_core.ui.network.history import NetworkHistory, get_network_history
from wedge_core.ui.network.view import render_graphml_button, render_network

_NETWORK_HEIGHT = "max(20rem, 100vh - 16.2rem)"
# For each view: the function that builds its chart, and the maximum number of members in it.
_CHARTS = {
    "Money flow": (build_flow_chart, 18),
    "Matrix": (build_matrix_chart, 36),
    "Timeline": (build_timeline_chart, 36),
}


def render_member_views(
    context: PageContext,
    subject: str,
    account_indices: np.ndarray,
    attention: pd.Series | None = None,
) -> NetworkHistory:
    """Render the chosen view of the members, and return the network's history.

    Args:
        subject: Identifies the group or case.
        account_indices: Most important first, because the charts show only a prefix.
        attention: By account index. It sets the size and color of the nodes.
    """
    snapshot = context.snapshot
    event_index = snapshot.study.event_index
    # Groups and Cases each keep their own network. Every run changes the order of the members,
    # so the subject depends on their set alone.
    key = "case-network" if subject in snapshot.annotations.cases else "group-network"
    subject = f"{subject}/{len(account_indices)}/{account_indices.sum()}"
    history = get_network_history(key, context, subject, account_indices)

    views = ["Network", "Money flow" if snapshot.dataset.kind == "transactions" else "Matrix"]
    if event_index.time is not None:
        views.append("Timeline")
    toolbar = st.container(horizontal=True, vertical_alignment="center")
    view = toolbar.segmented_control(
        "View",
        views,
        default="Network",
        required=True,
        label_visibility="collapsed",
        key=f"{key}-view",
        persist_state="session",
    )
    if view == "Network":
        network = render_network(
            key, context, history, account_indices, _NETWORK_HEIGHT, attention=attention
        )
        with toolbar:
            st.caption("Click to inspect, double-click to expand.", width="stretch")
            render_graphml_button(context, network)
        return history

    build_chart, max_count = _CHARTS[view]
    if len(account_indices) > max_count:
        toolbar.caption(f"The first {max_count} of {len(account_indices):,} members.")
    with st.container(key="tall-chart"):
        render_chart(build_chart(event_index, account_indices[:max_count]), "stretch")
    return history
