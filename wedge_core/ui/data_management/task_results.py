"""Run a task that changes the data, and report its result in the next render."""

from collections.abc import Callable
from typing import NoReturn

import streamlit as st

from wedge_core.ui.messages import render_notice
from wedge_core.ui.tab_state import TabState

_RESULT_KEY = "task_result"


def set_task_result(tab: TabState, message: str) -> None:
    tab.dataset_state[_RESULT_KEY] = message


def render_task_result(tab: TabState) -> None:
    """Show the result of the last task once."""
    # The container is always present, so that the form below keeps its position and its state.
    with st.container():
        if message := tab.dataset_state.get(_RESULT_KEY):
            render_notice(message, "done")
            del tab.dataset_state[_RESULT_KEY]


def run_task(tab: TabState, spinner_text: str, task: Callable[[], str]) -> NoReturn:
    """Run `task`, which returns its result message, and rerun the page on the changed data.

    A callback cannot show a spinner, so tasks that take time run in the script's body.
    """
    with st.spinner(spinner_text):
        # Inside the block: a waiting rerun stops the script when the spinner is removed.
        set_task_result(tab, task())
    st.rerun()
