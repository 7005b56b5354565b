"""The app's shell and routes around two minimal pages, with short tokens and a query counter.

Run it with `streamlit run`. Its pages render in milliseconds, so pushed reruns follow each other
much faster than on the real pages. Training uses the fake ranker, and blocks until it is released.
"""

import itertools
import threading
from functools import partial

import pytest
import sqlalchemy as sa
import streamlit as st
from starlette.responses import JSONResponse
from starlette.routing import Route

from tests.support.fake_ranker import FakeTrainer
from tests.support.tab_reset import add_tab_reset
from wedge_core.ui import application
from wedge_core.ui.actions import render_action_button
from wedge_core.ui.page import run_page
from wedge_core.ui.server.routes import create_routes
from wedge_core.ui.server.state import ServerState
from wedge_core.ui.server.tokens import TokenSigner

TOKEN_LIFETIME_SECONDS = 3

server_state = ServerState(signer=TokenSigner(TOKEN_LIFETIME_SECONDS))
statements = []
note_numbers = itertools.count(1)
is_training_released = threading.Event()


def render_counter_page(context):
    annotations = context.snapshot.annotations
    st.text(f"Colleague's notes: {len(annotations.get_notes('case:colleague'))}.")
    render_action_button(
        context,
        "Write",
        lambda project: project.labelling.add_note("case:click", "Clicked"),
        key="write",
    )
    # A button in the script's body is the kind that a rerun can swallow most easily.
    if st.button("Count"):
        context.tab.dataset_state["count"] = context.tab.dataset_state.get("count", 0) + 1
    st.button("Leave", on_click=lambda: st.switch_page(create_pages()[1]))
    written_count = len(annotations.get_notes("case:click"))
    st.text(f"Clicks: {written_count + context.tab.dataset_state.get('count', 0)}.")


def create_pages():
    def run_counter_page():
        run_page(render_counter_page, ["notes"])

    def run_other_page():
        run_page(lambda _: st.text("The other page"), ["notes"])

    return [
        st.Page(run_counter_page, title="Counter", default=True),
        st.Page(run_other_page, title="Other", url_path="other"),
    ]


def add_colleague_note(request):
    workspace = server_state.get_workspace(None)
    project = workspace.open(request.path_params["dataset_id"])
    project.labelling.add_note("case:colleague", f"Note {next(note_numbers)}")
    return JSONResponse(None)


sa.event.listen(sa.Engine, "before_cursor_execute", lambda *event: statements.append(event[2]))
application.render_menu = add_tab_reset(lambda: st.navigation(create_pages(), position="top"))
FakeTrainer(on_fit=lambda *_: is_training_released.wait()).install(pytest.MonkeyPatch())
server_state.start_warm_up = lambda: None
app = st.App(
    partial(application.render_app, server_state),
    routes=[
        *create_routes(server_state),
        Route("/test/notes/{dataset_id:int}", add_colleague_note),
        Route("/test/release-training", lambda _: JSONResponse(is_training_released.set())),
        Route("/test/query-count", lambda _: JSONResponse(len(statements))),
    ],
    lifespan=server_state.manage_lifespan,
)
