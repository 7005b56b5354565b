"""Show the columns that give the labels away, and let an analyst decide on each."""

from dataclasses import replace
from functools import partial

import streamlit as st

from wedge_core.errors import format_examples
from wedge_core.ui.actions import render_action_button
from wedge_core.ui.context import PageContext
from wedge_core.ui.widget_keys import build_widget_key
from wedge_core.workspace.project import Project

_MAX_NOTICE_COUNT = 2


def render_held_out_notices(context: PageContext) -> None:
    """Ask about each column that the current run holds out and that nobody has decided on."""
    snapshot = context.snapshot
    if not (snapshot.run and snapshot.run.held_out_columns and snapshot.is_prepared):
        return
    columns = list(snapshot.undecided_columns.items())
    for column, evidence in columns[:_MAX_NOTICE_COUNT]:
        key = build_widget_key("held-out", column)
        with st.container(key=f"notice-{key}", horizontal=True, vertical_alignment="center"):
            st.text(
                f"“{column}” gives your labels away, so the ranking does not use it. {evidence} "
                "Was it known before the outcome?",
                width="stretch",
            )
            render_action_button(
                context,
                "Yes, use it",
                partial(_set_known_before, column, True),
                key=f"confirm-{key}",
                size="small",
                help="The model learns from it again. You can take this back under Training.",
            )
            render_action_button(
                context,
                "No, leave it out",
                partial(_ignore_column, context, column),
                key=f"ignore-{key}",
                size="small",
                help=(
                    "It also leaves the map, the suggestions and the cards, for which the data is "
                    "prepared again. You can bring it back under Data, Narrow."
                ),
            )
    if other_names := [column for column, _ in columns[_MAX_NOTICE_COUNT:]]:
        st.text(f"Also held out, and asked about next: {format_examples(other_names)}.")


def render_confirmed_columns(context: PageContext) -> None:
    """List the columns that were confirmed as known before the outcome."""
    for column, entry in context.snapshot.annotations.state["column"].items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(
                f"“{column}” was known before the outcome, says {entry.author}.", width="stretch"
            )
            render_action_button(
                context,
                "Take back",
                partial(_set_known_before, column, False),
                key=build_widget_key("withdraw-column", column),
                size="small",
            )


def _set_known_before(column: str, is_known: bool, project: Project) -> None:
    project.labelling.set_known_before(column, is_known)


def _ignore_column(context: PageContext, column: str, project: Project) -> None:
    current = project.version.dataset_filter
    dataset_filter = replace(current, ignore=(*current.ignore, column))
    versions = context.workspace.versions
    versions.set_filter(project.id, dataset_filter, project.version.number).jobs.start_preparation()
