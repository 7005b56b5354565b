"""Map: lasso accounts, or take a suggestion, and save them as a group."""

import streamlit as st

from wedge_core.ui.actions import render_action_button
from wedge_core.ui.map.canvas import render_map_canvas
from wedge_core.ui.map.coloring import get_coloring, list_color_options
from wedge_core.ui.map.lookup_forms import (
    render_lookup_error,
    render_lookup_forms,
    render_search_field,
)
from wedge_core.ui.map.selection_panel import render_selection_panel
from wedge_core.ui.map.suggestion_list import render_suggestion_list
from wedge_core.ui.messages import render_notice
from wedge_core.ui.page import PageContext, run_page
from wedge_core.workspace.embedding_request import DEFAULT_EMBEDDING, EmbeddingRequest


def render_map_page(context: PageContext) -> None:
    # The container is always present, so that an error does not rebuild the elements after it.
    error_container = st.container(key="lookup-error")
    map_column, side_column = st.columns([61, 39], gap="medium")
    with map_column:
        with st.container(horizontal=True, wrap=False):
            render_search_field(context)
            color_option = render_color_selector(context)
            with st.popover("More ways to group"):
                render_lookup_forms(context)
        render_map(context, color_option)
    with side_column, st.container(key="side", gap="xsmall"):
        if context.tab.selection.account_count:
            render_selection_panel(context)
        else:
            render_suggestion_list(context)
    with error_container:
        render_lookup_error(context)


def render_color_selector(context: PageContext) -> str:
    names = list_color_options(context.snapshot)
    return st.selectbox(
        "Colour by",
        list(names),
        format_func=lambda option: f"Colour by {names[option][0].lower()}{names[option][1:]}",
        key="map-color",
        label_visibility="collapsed",
        persist_state="session",
    )


def render_map(context: PageContext, color_option: str) -> None:
    """Render the team's map, or the default one if computing the team's has failed."""
    snapshot = context.snapshot
    request = snapshot.selected_embedding
    if snapshot.get_embedding(request) is None:
        job = snapshot.get_job_status(request.job_key)
        if (job and job.is_active) or snapshot.get_active_job("preparation"):
            render_notice("The map is being drawn. The suggestions and the queue are ready now.")
            return
        if job is None:  # The failure was dismissed, and its Retry button with it.
            render_redraw_notice(context, request)
        request = DEFAULT_EMBEDDING
    if embedding := snapshot.get_embedding(request):
        coloring = get_coloring(context, color_option)
        render_map_canvas(context, request.name, embedding.points, coloring)


def render_redraw_notice(context: PageContext, request: EmbeddingRequest) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        render_notice(f"The chosen map ({request}) could not be drawn for this data.", "map")
        render_action_button(
            context,
            "Try again",
            lambda project: project.embeddings.start_embeddings([request]),
            key=f"redraw-{request.name}",
        )


run_page(
    render_map_page,
    topics=("groups", "verdicts", "suggestions", "claims", "sessions", "embeddings"),
)
