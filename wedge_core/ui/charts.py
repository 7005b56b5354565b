"""Plotly charts. Plotly interprets tags in labels, so users' text passes through escape_labels."""

import html
from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from wedge_core.evidence import palette
from wedge_core.evidence.events import EventIndex
from wedge_core.evidence.visualization import aggregate_money_flows, build_lockstep_matrix

_MAX_TIMELINE_MARKERS = 5000
_MAX_TICK_LENGTH = 24


def render_chart(
    figure: go.Figure,
    height: int | Literal["stretch"],
    x_title: str = "",
    y_title: str = "",
    key: str | None = None,
) -> None:
    figure.update_layout(
        margin={"l": 0, "r": 8, "t": 8, "b": 8},
        xaxis_title=x_title,
        yaxis_title=y_title,
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
    )
    st.plotly_chart(figure, height=height, config={"displayModeBar": False}, key=key)


def escape_labels(texts: Iterable[str]) -> list[str]:
    return [html.escape(text, quote=False) for text in texts]


def build_line_chart(x: Iterable[float], **series: Iterable[float]) -> go.Figure:
    """Plot one or two `series` against `x`, each named by its keyword."""
    colors = (palette.ACCENT, palette.OUTGOING)
    return go.Figure(
        [
            go.Scatter(x=np.array(x), y=np.array(y), name=name, mode="lines", line_color=color)
            for (name, y), color in zip(series.items(), colors, strict=False)
        ]
    )


def build_matrix_chart(event_index: EventIndex, account_indices: np.ndarray) -> go.Figure:
    """Plot the accounts against the items that they share, which shows lockstep as a block."""
    matrix = build_lockstep_matrix(event_index, account_indices)
    column_labels = escape_labels(matrix.columns)
    cell_labels = [
        [f"{row_label} · {column_label}" for column_label in column_labels]
        for row_label in escape_labels(matrix.index)
    ]
    heatmap = go.Heatmap(
        z=matrix.to_numpy(),
        customdata=cell_labels,
        xgap=1,
        ygap=1,
        colorscale=["#f5c26b", "#b3200e"],
        colorbar={"title": "events" if event_index.rating is None else "rating", "thickness": 10},
        hoverongaps=False,
        hovertemplate="%{customdata}: %{z}<extra></extra>",
    )
    return (
        go.Figure(heatmap)
        .update_xaxes(**_get_axis_options(matrix.columns))
        .update_yaxes(**_get_axis_options(matrix.index), autorange="reversed")
    )


def build_flow_chart(event_index: EventIndex, account_indices: np.ndarray) -> go.Figure:
    """Plot the money into, within and out of the accounts as a Sankey diagram."""
    flows = aggregate_money_flows(event_index, account_indices)
    # A non-member gets one node on each side, so that money flows from left to right.
    endpoints = [
        ("member" if node in account_indices else side, node)
        for side in ("source", "target")
        for node in flows[side]
    ]
    node_numbers = {endpoint: number for number, endpoint in enumerate(dict.fromkeys(endpoints))}
    aggregate_labels = {"source": "other senders", "target": "other recipients"}
    labels = escape_labels(
        aggregate_labels[side] if node < 0 else event_index.node_ids[node]
        for side, node in node_numbers
    )
    colors = [palette.ACCENT if side == "member" else palette.MUTED for side, _ in node_numbers]
    sources, targets = np.array([node_numbers[endpoint] for endpoint in endpoints]).reshape(2, -1)
    sankey = go.Sankey(
        node={"label": labels, "color": colors, "pad": 13, "thickness": 12, "line": {"width": 0}},
        link={
            "source": sources,
            "target": targets,
            "value": flows["amount"],
            "color": "rgba(141,153,168,0.3)",
        },
        textfont={"shadow": "none"},
    )
    return go.Figure(sankey)


def build_timeline_chart(event_index: EventIndex, account_indices: np.ndarray) -> go.Figure:
    """Plot events by time with one row for each account, so joint activity shows as columns."""
    dataset = event_index.dataset
    sent_name = f"{dataset.schema.terminology.event}s" if dataset.bipartite else "sent"
    sent = event_index.get_sent_events(account_indices)
    received = event_index.get_received_events(account_indices)
    figure = go.Figure()
    for name, events, event_accounts, color in (
        (sent_name, sent, event_index.source, palette.OUTGOING),
        ("received", received, event_index.target, palette.ACCENT),
    ):
        if not len(events):
            continue
        sampled_events = events[:: 1 + len(events) // _MAX_TIMELINE_MARKERS]
        table = event_index.get_event_table(sampled_events)
        figure.add_scatter(
            x=table["time"],
            y=pd.Index(account_indices).get_indexer(event_accounts[sampled_events]),
            name=name,
            mode="markers",
            marker={"color": color, "size": 6, "opacity": 0.7},
            text=escape_labels(table.iloc[:, 0] + " → " + table.iloc[:, 1]),
            hovertemplate="%{text}<br>%{x}<extra></extra>",
        )
    axis_options = _get_axis_options(event_index.node_ids[account_indices])
    return figure.update_yaxes(**axis_options, autorange="reversed")


def _get_axis_options(labels: pd.Index) -> dict[str, object]:
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": escape_labels(labels.str[:_MAX_TICK_LENGTH]),
        "tickfont_size": 10,
        "showgrid": False,
        "zeroline": False,
    }
