"""Wedge's workbench: `streamlit run app.py`."""

from functools import partial

import streamlit as st

from wedge_core.ui.application import render_app
from wedge_core.ui.server.routes import create_routes
from wedge_core.ui.server.state import ServerState

server_state = ServerState()
app = st.App(
    partial(render_app, server_state),
    routes=create_routes(server_state),
    lifespan=server_state.manage_lifespan,
)
