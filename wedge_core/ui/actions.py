"""Buttons and callbacks that write: each acts once, and keeps its error on screen.

A callback must not access `st.session_state` or draw, because a waiting rerun would abort it
there. It uses `get_widget_value`, `set_widget_value` and the tab's state instead.
"""

import uuid
from collections.abc import Callable
from typing import Any

import streamlit as st

from wedge_core.errors import WedgeError
from wedge_core.store.user_repository import Role
from wedge_core.ui.context import PageContext
from wedge_core.ui.tab_state import get_tab_state, read_session_state
from wedge_core.workspace.project import Project

type Action = Callable[[Project], object]


def render_action_button(
    context: PageContext,
    label: str,
    action: Action,
    *,
    key: str,
    role: Role = "analyst",
    disabled: bool = False,
    **options: Any,
) -> None:
    """Render a button that calls `action(project)`.

    Args:
        key: Names the intent and the target, as in `approve-3`. A click that was meant for an
            earlier render then cannot reach another target or the opposite action.
        role: The least role for which the button is enabled.
        options: Passed to `st.button`.
    """
    st.button(
        label,
        key=key,
        disabled=disabled or not context.has_role(role),
        on_click=create_action_callback(context, action),
        **options,
    )


def render_submit_button(
    context: PageContext,
    label: str,
    action: Action,
    *,
    key: str,
    role: Role = "analyst",
    disabled: bool = False,
    **options: Any,
) -> None:
    """Render the `render_action_button` of an `st.form`."""
    st.form_submit_button(
        label,
        key=key,
        disabled=disabled or not context.has_role(role),
        on_click=create_action_callback(context, action),
        **options,
    )


def render_inline_button(label: str, *, key: str | None = None, **options: Any) -> bool:
    """Return whether the button was clicked, for work that draws and so cannot be a callback.

    Unlike the result of `st.button`, the click survives a rerun that aborts the script before it
    reaches the button. It expires with the next complete render.
    """
    tab = get_tab_state()
    name = key or label

    def record_click() -> None:
        tab.inline_click = (name, tab.render_id)

    st.button(label, key=key, on_click=record_click, **options)
    is_clicked = tab.inline_click == (name, tab.render_id)
    if is_clicked:
        tab.inline_click = None
    return is_clicked


def create_action_callback(context: PageContext, action: Action) -> Callable[[], None]:
    """Return a callback that passes `action` the project with an idempotency key.

    A repetition after a failure has the same key, in case the failed write was committed.
    """
    key = uuid.uuid4().hex

    def run_action() -> None:
        nonlocal key
        action(context.project.with_idempotency_key(key))
        key = uuid.uuid4().hex  # A component may send another event before the next render.

    return create_callback(run_action)


def create_callback[**Parameters](
    function: Callable[Parameters, object], *args: Parameters.args, **kwargs: Parameters.kwargs
) -> Callable[[], None]:
    """Return a widget callback that adds a `WedgeError` to the tab's error list.

    Once `function` has succeeded, the callback ignores a repetition with the same widget values:
    a second click that arrives before the next render still finds this callback.
    """
    handled_values: dict[str, Any] | None = None

    def run_once() -> None:
        nonlocal handled_values
        widget_values = read_session_state()
        if handled_values is not None and _are_equal(widget_values, handled_values):
            return
        handled_values = widget_values
        try:
            function(*args, **kwargs)
        except WedgeError as error:
            handled_values = None
            get_tab_state().add_error(str(error))

    return run_once


def get_widget_value(key: str, default: Any = None) -> Any:
    """Return the value of the widget with `key`, or `default` if there is no such widget."""
    return read_session_state().get(key, default)


def set_widget_value(key: str, value: object) -> None:
    """Assign `value` to the widget with `key` when the next render starts."""
    get_tab_state().pending_widget_values[key] = value


def _are_equal(first: dict[str, Any], second: dict[str, Any]) -> bool:
    try:
        return first == second
    except ValueError:  # Arrays have no truth value; two distinct ones count as different.
        return False
