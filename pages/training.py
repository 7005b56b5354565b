"""Training: the current run, its quality, earlier runs, and the research settings."""

from dataclasses import replace

import numpy as np
import streamlit as st

from wedge_core.formatting import format_count, format_list, format_local_time
from wedge_core.store.records import Run
from wedge_core.ui.actions import render_action_button
from wedge_core.ui.charts import build_line_chart, render_chart
from wedge_core.ui.navigation import render_page_button
from wedge_core.ui.page import PageContext, run_page
from wedge_core.ui.tables import render_table
from wedge_core.ui.training.config_form import render_config_form
from wedge_core.ui.training.evaluation_views import render_backtest_view, render_truth_view
from wedge_core.ui.training.held_out_view import render_confirmed_columns
from wedge_core.ui.training.history_view import render_history_view
from wedge_core.ui.training.quality_view import render_quality_view
from wedge_core.workspace.snapshot import ProjectSnapshot

VIEW_RENDERERS = {
    "How good is it?": render_quality_view,
    "Against truth": render_truth_view,
    "Backtest": render_backtest_view,
    "History": render_history_view,
}


def render_training_page(context: PageContext) -> None:
    run = context.snapshot.run
    run_column, view_column = st.columns([2, 3], gap="large")
    with run_column:
        # These parts come and go while a run trains. In one container they do not shift the form
        # below, which would collapse it.
        with st.container():
            st.subheader(f"Run {run.number}" if run else "No run yet")
            if run:
                render_run_summary(context, run)
            else:
                st.caption(
                    "Save a suspicious group or give a fraud verdict, and Wedge trains on it."
                )
                render_page_button("map", "Lasso a group on the map")
            render_confirmed_columns(context)
            render_loss_curves(context.snapshot)
        render_config_form(context)
    with view_column:
        view = st.segmented_control(
            "View",
            list(VIEW_RENDERERS),
            default="How good is it?",
            required=True,
            label_visibility="collapsed",
            key="training-view",
            persist_state="session",
        )
        VIEW_RENDERERS[view](context)


def render_run_summary(context: PageContext, run: Run) -> None:
    if run.source_run_number:
        model = f"The model of run {run.source_run_number}, unchanged"
    else:
        model = (
            f"The {run.config.model} model, from {format_count(run.group_count, 'group')} and "
            f"{format_count(run.verdict_count, 'verdict')}"
        )
    dataset_filter = replace(context.snapshot.version.dataset_filter, ignore=run.ignored_columns)
    held_out = f" Held out: {format_list(run.held_out_columns)}." if run.held_out_columns else ""
    st.text(
        f"{model}, on the {run.device}. Started by {run.author}, {format_local_time(run.time)}."
        f"{held_out} {dataset_filter}"
    )
    # Approving and withdrawing are separate buttons, so a repeated click cannot toggle back.
    render_action_button(
        context,
        "Withdraw approval" if run.is_approved else "Approve this run",
        lambda project: project.runs.set_approval(run.number, not run.is_approved),
        key=f"withdraw-approval-{run.number}" if run.is_approved else f"approve-{run.number}",
        help=(
            f"An approved run is kept for good. `wedge refresh --run {run.number}` scores new "
            "data with it."
        ),
    )
    if run.source_run_number:
        drifted_features = context.project.drift(run)
        st.caption(f"Features that have drifted since it was trained: {len(drifted_features)}.")
        if len(drifted_features):
            render_table(drifted_features, 220)


def render_loss_curves(snapshot: ProjectSnapshot) -> None:
    """Plot the losses of the run in progress, or else of the current run."""
    job = snapshot.get_active_job("training")
    losses = np.array(job.losses if job else snapshot.ranking.losses)
    if not len(losses):
        return
    steps = np.arange(1, len(losses) + 1)
    figure = build_line_chart(steps, deviation=losses[:, 0], contrastive=losses[:, 1])
    render_chart(figure, 250, "step", "loss", key="losses")
    st.caption(
        "Both fall as it learns: deviation as your groups score above the rest, and contrastive "
        "as they come to look like each other."
    )


run_page(render_training_page, topics=("groups", "verdicts", "quality", "progress"))
