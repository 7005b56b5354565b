"""The server's half of `Tab.reset_page`."""

from types import SimpleNamespace

import streamlit as st

RESET_PARAMETER = "reset-tab"
RESET_MESSAGE = "This tab is reset."


def add_tab_reset(render_menu):
    """Wrap `render_menu`, so that `RESET_PARAMETER` in the URL clears the session's state."""

    def render_menu_or_reset():
        page = render_menu()
        if RESET_PARAMETER not in st.query_params:
            return page
        st.session_state.clear()
        return SimpleNamespace(run=lambda: st.text(RESET_MESSAGE))

    return render_menu_or_reset
