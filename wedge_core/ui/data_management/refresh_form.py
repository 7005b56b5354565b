"""Add or replace a dataset's events, which are read as its first ones were."""

from dataclasses import replace
from functools import partial

import streamlit as st

from wedge_core.data.loading import DataSource
from wedge_core.ui.actions import render_inline_button
from wedge_core.ui.data_management.corrections import Corrections
from wedge_core.ui.data_management.filter_form import apply_dataset_filter
from wedge_core.ui.data_management.questions import get_questions
from wedge_core.ui.data_management.reading_options import flatten_schema, get_keyword_options
from wedge_core.ui.data_management.refresh_submission import (
    WIDENED_FILTER_KEY,
    RefreshRequest,
    render_refresh_submission,
)
from wedge_core.ui.data_management.source_picker import (
    SourceChoice,
    get_or_compute,
    render_source_picker,
)
from wedge_core.ui.data_management.task_results import run_task
from wedge_core.ui.data_management.value_fields import render_value_fields
from wedge_core.ui.data_management.version_history import render_replaced_events
from wedge_core.ui.page import PageContext


def render_refresh_form(context: PageContext) -> None:
    _render_last_refresh(context)
    choice = render_source_picker(context, "New events, with the same columns", "refresh")
    reading_container = st.container(gap="xsmall")
    is_replacement = st.toggle(
        "Replace all the events",
        help="Labels stay, also those of accounts that are no longer there.",
    )
    st.caption(
        "Events that the dataset already has are not counted twice. Labels follow accounts by id."
    )
    request = None
    if choice:
        with reading_container:
            request = _render_reading(context, choice, is_replacement)
    label = "Replace the events" if is_replacement else "Add the events"
    render_refresh_submission(context, label, request)


def _render_reading(
    context: PageContext, choice: SourceChoice, is_replacement: bool
) -> RefreshRequest:
    """Show the questions about the new files, and the fields that say how values are read."""
    questions = get_questions(context.tab, "refresh", choice.location)
    corrections = get_or_compute(context.tab, "refresh-corrections", choice.location, Corrections)
    choice = choice.with_options(questions.get_options())
    chosen = corrections.values | choice.format_options
    options = questions.get_options() | chosen
    inputs = (choice.identity, options)
    questions.remove_outdated(inputs, lambda key: key not in chosen)
    with st.container(gap="xsmall"):
        questions.render(corrections.discard_values)
    with st.expander("Currency, time zone and ids", key="refresh-value-fields"):
        render_value_fields(flatten_schema(context.snapshot.dataset.schema) | options, corrections)
    compute_plan = partial(
        context.workspace.versions.plan_refresh,
        context.project.id,
        _split_files(choice.source),
        is_replacement,
        **get_keyword_options(options),
    )
    return RefreshRequest(inputs, questions, compute_plan, is_destructive=is_replacement)


def _split_files(source: DataSource) -> list[DataSource]:
    """Return one source for each uploaded file. Only the first has the account table."""
    files = source.events if isinstance(source.events, list) else [source.events]
    return [
        replace(source, events=file, nodes=source.nodes if index == 0 else None)
        for index, file in enumerate(files)
    ]


def _render_last_refresh(context: PageContext) -> None:
    """Offer to show the events that the latest refresh hid, and list those that it replaced."""
    version = context.snapshot.version.number
    base_version, widened_filter = context.tab.dataset_state.get(WIDENED_FILTER_KEY, (None, None))
    with st.container():
        if base_version == version and render_inline_button(
            "Widen the period to include the new events"
        ):
            task = partial(apply_dataset_filter, context, widened_filter, base_version)
            run_task(context.tab, "Applying…", task)
        render_replaced_events(context, version)
