"""A Plotly scatter plot of one embedding, whose lasso changes the tab's selection."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from wedge_core.evidence import palette
from wedge_core.review.selection import find_points_in_polygon
from wedge_core.ui.actions import create_callback, get_widget_value
from wedge_core.ui.charts import escape_labels
from wedge_core.ui.map.coloring import Coloring
from wedge_core.ui.page import PageContext

_MAX_BACKGROUND_POINTS = 4000
_MAX_HIGHLIGHTED_POINTS = 1500
# The color indices at which a continuous scale is split into its middle and high traces.
_MIDDLE_COLOR_INDEX = 6
_HIGH_COLOR_INDEX = 16


def render_embedding_chart(
    context: PageContext, embedding_name: str, points: np.ndarray, coloring: Coloring, height: int
) -> None:
    """Large datasets are drawn as a sample, but a lasso selects among all `points`."""
    selection = context.tab.selection
    key = context.tab.get_versioned_key(f"{embedding_name}-{selection.serial}")
    account_ids = context.snapshot.dataset.accounts
    figure = _build_figure(account_ids, points, coloring, selection.account_indices)
    st.plotly_chart(
        figure.update_layout(height=height),
        key=key,
        on_select=create_callback(_apply_lasso, context, key, points),
        selection_mode="lasso",
        config={"displayModeBar": False, "scrollZoom": True},
    )


def _apply_lasso(context: PageContext, key: str, points: np.ndarray) -> None:
    enclosed = [
        find_points_in_polygon(points, np.array([lasso["x"], lasso["y"]]).T)
        for lasso in get_widget_value(key)["selection"]["lasso"]
    ]
    if enclosed:
        account_indices = np.unique(np.concatenate(enclosed))
        context.tab.set_selection(context.tab.selection.apply_gesture(account_indices, "replace"))


def _build_figure(
    account_ids: pd.Index, points: np.ndarray, coloring: Coloring, selected_indices: np.ndarray
) -> go.Figure:
    figure = go.Figure()

    def add_trace(name: str, indices: np.ndarray, max_count: int, **marker: object) -> None:
        sampled_indices = indices[:: 1 + len(indices) // max_count]
        x, y = points[sampled_indices].T
        figure.add_scattergl(
            x=x,
            y=y,
            mode="markers",
            name=escape_labels([name])[0],
            text=escape_labels(account_ids[sampled_indices].tolist()),
            hoverinfo="text",
            marker={"size": 4} | marker,
        )

    if coloring.ramp_labels:
        for name, band in (
            ("low", range(_MIDDLE_COLOR_INDEX)),
            ("middle", range(_MIDDLE_COLOR_INDEX, _HIGH_COLOR_INDEX)),
            (coloring.ramp_labels[1], range(_HIGH_COLOR_INDEX, len(coloring.colors))),
        ):
            add_trace(
                name,
                np.flatnonzero(np.isin(coloring.color_indices, band)),
                _MAX_BACKGROUND_POINTS,
                color=coloring.colors[band[len(band) // 2]],
            )
    for color_index, label in coloring.legend_entries:
        add_trace(
            label,
            np.flatnonzero(coloring.color_indices == color_index),
            _MAX_HIGHLIGHTED_POINTS if color_index else _MAX_BACKGROUND_POINTS,
            color=coloring.colors[color_index],
            opacity=0.9 if color_index else 0.5,
        )
    if len(selected_indices):
        add_trace(
            "selected", selected_indices, _MAX_HIGHLIGHTED_POINTS, color=palette.ACCENT, size=7
        )
    hidden_axis = {"visible": False, "range": [-0.03, 1.03]}
    return figure.update_layout(
        dragmode="lasso",
        xaxis=hidden_axis,
        yaxis=hidden_axis,
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        legend={"orientation": "h", "y": 0, "itemsizing": "constant"},
    )
