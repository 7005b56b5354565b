"""Embeddings: maps made with different losses, encoders and pseudo-labels, side by side."""

from itertools import batched, product

import numpy as np
import streamlit as st

from wedge_core.analysis.embedding import Embedding
from wedge_core.data.writers import serialize_table
from wedge_core.embeddings.config import (
    DETECTOR_DISPLAY_NAMES,
    ENCODER_DISPLAY_NAMES,
    LOSS_DISPLAY_NAMES,
    EmbeddingConfig,
)
from wedge_core.formatting import format_count
from wedge_core.ui.actions import render_action_button
from wedge_core.ui.downloads import render_download_button
from wedge_core.ui.map.coloring import (
    BASE_COLOR_OPTIONS,
    Coloring,
    build_category_coloring,
    get_coloring,
)
from wedge_core.ui.map.embedding_chart import render_embedding_chart
from wedge_core.ui.map.group_form import render_group_form
from wedge_core.ui.messages import render_error
from wedge_core.ui.page import PageContext, run_page
from wedge_core.workspace.embedding_request import DEFAULT_EMBEDDING, EmbeddingRequest
from wedge_core.workspace.snapshot import ProjectSnapshot

MAX_PANEL_COUNT = 8


def render_embeddings_page(context: PageContext) -> None:
    requests, color_option = render_controls(context.snapshot)
    st.caption(
        "GAL pulls apart whatever its pseudo-labels mark, right or wrong. **Separation here is "
        "not evidence of fraud.** Lasso in one panel to find the same accounts in the others."
    )
    if len(requests) > MAX_PANEL_COUNT:
        st.caption(f"Showing the first {MAX_PANEL_COUNT} of {len(requests)} combinations.")
    requests = requests[:MAX_PANEL_COUNT]
    if context.has_role("analyst"):
        context.project.embeddings.start_embeddings(requests)
    column_count = 3 if len(requests) == 6 else min(4, max(2, len(requests)))
    height = 360 if len(requests) <= 2 else 280
    for row in batched(requests, column_count, strict=False):
        for column, request in zip(st.columns(column_count), row, strict=False):
            with column.container(border=True, gap="xsmall"):
                render_panel(context, request, color_option, height)
    if selected_count := context.tab.selection.account_count:
        with st.container(width=620, gap="xsmall"):
            st.markdown(f"**{format_count(selected_count, 'account')} selected**")
            render_group_form(context)


def render_controls(snapshot: ProjectSnapshot) -> tuple[list[EmbeddingRequest], str]:
    """Return the distinct embeddings that are selected, and the color option."""
    loss_column, encoder_column, detector_column, color_column = st.columns([3, 3, 3, 2])
    with loss_column:
        losses = render_multiselect("Losses", "losses", LOSS_DISPLAY_NAMES, ["gal", "walk"])
    with encoder_column:
        encoders = render_multiselect("Encoders", "encoders", ENCODER_DISPLAY_NAMES, ["fast"])
    with detector_column:
        detectors = render_multiselect(
            "GAL's pseudo-labels", "detectors", DETECTOR_DISPLAY_NAMES, ["all"]
        )
    color_names = {"pseudo-label": "Pseudo-label", **BASE_COLOR_OPTIONS}
    if snapshot.get_truth() is not None:
        color_names["truth"] = "Truth"
    color_option = color_column.selectbox(
        "Colour by",
        list(color_names),
        format_func=color_names.__getitem__,
        key="embedding-color",
        persist_state="session",
    )
    requests = (
        snapshot.create_embedding_request(EmbeddingConfig(loss, encoder, detector))
        for loss, encoder, detector in product(losses, encoders or ["fast"], detectors or ["all"])
    )
    return list({request.name: request for request in requests}.values()), color_option


def render_multiselect(
    label: str, key: str, display_names: dict[str, str], default: list[str]
) -> list[str]:
    return st.multiselect(
        label,
        display_names,
        default,
        display_names.__getitem__,
        key=f"embedding-{key}",
        persist_state="session",
        select_all=False,
    )


def render_panel(
    context: PageContext, request: EmbeddingRequest, color_option: str, height: int
) -> None:
    snapshot = context.snapshot
    st.markdown(f"**{request}**")
    embedding = snapshot.get_embedding(request)
    if embedding is None:
        render_job_status(context, request)
        return
    coloring = get_panel_coloring(context, embedding, color_option)
    render_embedding_chart(context, request.name, embedding.points, coloring, height)
    is_selected = request.name == snapshot.selected_embedding.name
    with st.container(horizontal=True, gap="xsmall"):
        render_action_button(
            context,
            "This is the map" if is_selected else "Use as the map",
            lambda project: project.embeddings.select_embedding(request),
            key=f"use-{request.name}",
            disabled=is_selected,
        )
        render_download_button(
            context,
            "Parquet",
            f"embedding-{request.name}.parquet",
            lambda: serialize_table(embedding.to_table(snapshot.dataset.accounts), "parquet"),
            ":material/download:",
        )


def render_job_status(context: PageContext, request: EmbeddingRequest) -> None:
    job = context.snapshot.get_job_status(request.job_key)
    if job and job.error:
        render_error(job.error, request.name)
        render_action_button(
            context,
            "Try again",
            lambda project: project.jobs.retry_job(request.job_key),
            key=f"retry-{request.name}",
        )
    elif job or context.has_role("analyst"):
        st.caption("Being drawn…")
    else:
        st.caption("No analyst has drawn this one yet.")


def get_panel_coloring(context: PageContext, embedding: Embedding, color_option: str) -> Coloring:
    snapshot = context.snapshot
    account_ids = snapshot.dataset.accounts
    if color_option == "pseudo-label":
        pseudo_labels = embedding.pseudo_labels
        # A loss without pseudo-labels shows those of the default embedding, for comparison.
        if not pseudo_labels.any() and (default := snapshot.get_embedding(DEFAULT_EMBEDDING)):
            pseudo_labels = default.pseudo_labels
        categories = [("pseudo-labelled", np.flatnonzero(pseudo_labels))]
        return build_category_coloring(len(account_ids), categories, "not marked")
    if color_option == "truth" and (truth := snapshot.get_truth()) is not None:
        categories = [("known bad", np.flatnonzero(account_ids.isin(truth.index[truth])))]
        return build_category_coloring(len(account_ids), categories, "good or unknown")
    return get_coloring(context, color_option)


run_page(render_embeddings_page, topics=("groups", "verdicts", "embeddings"))
