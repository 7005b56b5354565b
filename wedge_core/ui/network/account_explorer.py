"""One account's network, with shortest paths, money tracing and a period filter."""

from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
import streamlit as st

from wedge_core.evidence.events import Period
from wedge_core.review.selection import find_account
from wedge_core.ui.actions import create_callback, get_widget_value
from wedge_core.ui.context import PageContext
from wedge_core.ui.messages import render_notice
from wedge_core.ui.network.history import NetworkHistory, get_network_history
from wedge_core.ui.network.operations import add_shortest_paths, show_money_trace
from wedge_core.ui.network.view import render_graphml_button, render_network

_NETWORK_KEY = "account-network"
_NETWORK_HEIGHT = "max(18rem, 100vh - 27rem)"
_LAST_SECOND_OF_DAY = 86_400 - 1e-3
_MONEY_BUTTON_LABELS: dict[Literal["forward", "back"], str] = {
    "back": "Where from?",
    "forward": "Where to?",
}


def render_account_explorer(context: PageContext, account_index: int) -> None:
    account_indices = np.array([account_index])
    history = get_network_history(_NETWORK_KEY, context, str(account_index), account_indices)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        _render_trace_controls(context, history, account_index)
    body = st.container()
    footer = st.container(horizontal=True, vertical_alignment="center", gap="medium")
    with footer:
        period = _render_period_slider(context)
    with body:
        network = render_network(
            _NETWORK_KEY, context, history, account_indices, _NETWORK_HEIGHT, period=period
        )
        if description := history.state.description:
            render_notice(description, "path")
    with footer:
        render_graphml_button(context, network)


def _render_trace_controls(context: PageContext, history: NetworkHistory, start: int) -> None:
    snapshot = context.snapshot
    event_index = snapshot.study.event_index
    add_paths = partial(add_shortest_paths, event_index=event_index, start=start)
    show_trace = partial(show_money_trace, event_index=event_index, start=start)

    def show_path_to_typed_account() -> None:
        if (text := get_widget_value("path-to")).strip():
            targets = np.array([find_account(snapshot.dataset, text)])
            history.apply_operation(partial(add_paths, targets=targets))

    st.text_input(
        "Path to",
        key="path-to",
        placeholder="Path to account…",
        label_visibility="collapsed",
        on_change=create_callback(show_path_to_typed_account),
    )
    fraud_indices = snapshot.labels.fraud
    st.button(
        "Path to fraud",
        help="The shortest way to any confirmed fraud.",
        disabled=not (fraud_indices != start).any(),
        on_click=create_callback(
            history.apply_operation, partial(add_paths, targets=fraud_indices)
        ),
    )
    if snapshot.dataset.kind != "transactions":
        return
    for direction, label in _MONEY_BUTTON_LABELS.items():
        st.button(
            label,
            help=f"Follow the money {direction}, in time order.",
            on_click=create_callback(
                history.apply_operation, partial(show_trace, direction=direction)
            ),
        )


def _render_period_slider(context: PageContext) -> Period | None:
    """Return the chosen period, or None if it is the whole period or there is none to choose."""
    snapshot = context.snapshot
    whole_period = snapshot.study.event_index.period
    if whole_period is None:
        return None
    has_dates = snapshot.dataset.has_dates
    first, last = (
        pd.Timestamp(time, unit="s").date() if has_dates else time for time in whole_period
    )
    if first == last:
        return None
    start, end = st.slider(
        "Period",
        first,
        last,
        (first, last),
        key=context.tab.get_versioned_key("period"),
        label_visibility="collapsed",
        persist_state="session",
    )
    if (start, end) == (first, last):
        return None
    if has_dates:
        return pd.Timestamp(start).timestamp(), pd.Timestamp(end).timestamp() + _LAST_SECOND_OF_DAY
    return start, end
