"""Select boxes for a column of a table, and for a stored group, case or session."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import streamlit as st

from wedge_core.errors import WedgeError


def render_column_selector(
    label: str, options: list[str], infer_column: Callable[[], str], **widget_options: Any
) -> str | None:
    """Start at the inferred column, or empty if `infer_column` raises `WedgeError`."""
    index = None
    with suppress(WedgeError):
        index = options.index(infer_column())
    return st.selectbox(
        label,
        options,
        index,
        lambda name: name or "(none)",
        placeholder="Choose one",
        **widget_options,
    )


def render_url_selector(parameter: str, titles: dict[str, str]) -> str:
    """Return the selected key of `titles`, which the query `parameter` holds for links and reloads.

    The default is written to the URL too, so that a colleague's new entry does not displace it.
    """
    state_key = f"url-selector-{parameter}"
    previous_widget_key, previous_value = st.session_state.get(state_key, (None, None))
    # The menu opens a page without a query string.
    selected = st.query_params.get(parameter, previous_value)
    if previous_widget_key:
        widget_value = st.session_state.get(previous_widget_key, previous_value)
        if widget_value != previous_value:
            selected = widget_value
    keys = list(titles)
    if selected not in keys:
        selected = keys[0]
    if st.query_params.get(parameter) != selected:
        st.query_params[parameter] = selected
    # The browser identifies an option by its title, so changed titles need a new widget.
    widget_key = f"{parameter}-{selected}-{hash(tuple(titles.values()))}"
    st.session_state[state_key] = widget_key, selected
    return st.selectbox(
        parameter.capitalize(),
        keys,
        keys.index(selected),
        titles.__getitem__,
        key=widget_key,
        label_visibility="collapsed",
    )
