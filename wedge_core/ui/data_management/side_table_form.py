"""Add, extend, replace or remove a stored dataset's side tables, or take one as outcomes."""

from functools import partial
from typing import Any

import streamlit as st

from wedge_core.data.dataset import Dataset
from wedge_core.data.loading import DataSource
from wedge_core.data.side_tables.outcomes import list_outcome_tables
from wedge_core.data.side_tables.summary import describe_side_table
from wedge_core.errors import WedgeError
from wedge_core.ui.actions import render_inline_button
from wedge_core.ui.data_management.importer import SIDE_TABLE_PROMPT
from wedge_core.ui.data_management.questions import Questions, get_questions
from wedge_core.ui.data_management.reading_options import get_entries
from wedge_core.ui.data_management.refresh_submission import (
    RefreshRequest,
    render_refresh_submission,
)
from wedge_core.ui.data_management.side_table_editor import render_side_table_editor
from wedge_core.ui.data_management.source_picker import (
    SourceChoice,
    get_or_compute,
    render_source_picker,
)
from wedge_core.ui.data_management.task_results import run_task
from wedge_core.ui.page import PageContext
from wedge_core.ui.widget_keys import build_widget_key
from wedge_core.workspace.services.datasets import OutcomeUsage

_COMMIT_COUNT_KEY = "side_table_commit_count"
_USAGE_LABELS: dict[OutcomeUsage, str] = {
    "fraud": "Verdicts of fraud",
    "verdicts": "Verdicts of fraud, and cleared where a row says no fraud",
    "truth": "Truth, to measure against",
}


def render_side_table_form(context: PageContext) -> None:
    open_dataset = partial(context.workspace.versions.open_unfiltered_dataset, context.project.id)
    dataset = get_or_compute(
        context.tab, "unfiltered-dataset", context.snapshot.dataset, open_dataset
    )
    # A commit changes every key, which empties the form.
    key = f"side-table-{context.tab.dataset_state.get(_COMMIT_COUNT_KEY, 0)}"
    name = ""
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    if dataset.side_tables:
        name = toolbar.selectbox(
            "Side table",
            ["", *dataset.side_tables],
            format_func=lambda name: name or "(a new one)",
            key=f"{key}-name",
            width=220,
        )
    if not name:
        _render_new_table(context, dataset, key)
        return
    actions = ["Add rows", "Replace or correct", "Remove"]
    if name in list_outcome_tables(dataset):
        actions.insert(0, "Use its outcomes")
    key = build_widget_key(key, name)
    action = toolbar.segmented_control(
        "Action", actions, default=actions[0], required=True, key=f"{key}-action"
    )
    st.text(describe_side_table(dataset, dataset.side_tables[name]))
    match action:
        case "Use its outcomes":
            _render_outcome_import(context, name)
        case "Add rows":
            _render_extension(context, name, key)
        case "Replace or correct":
            _render_new_table(context, dataset, key, name)
        case "Remove":
            request = _create_request(context, name, Questions(), [], remove_side_tables=[name])
            render_refresh_submission(context, "Remove the table", request, "Yes, remove it")


def _render_new_table(
    context: PageContext, dataset: Dataset, key: str, replaced_name: str | None = None
) -> None:
    """Read a table afresh. One that replaces another starts from that one's reading."""
    prompt = "The whole table, new or to be read otherwise" if replaced_name else SIDE_TABLE_PROMPT
    choice = render_source_picker(context, prompt, key, has_account_table=False)
    request = None
    if choice:
        known_schemas = (
            {replaced_name: dataset.side_tables[replaced_name].schema} if replaced_name else {}
        )
        draft = render_side_table_editor(
            context, key, choice, dataset, known_schemas, name=replaced_name
        )
        if not replaced_name and draft.name in dataset.side_tables:
            raise WedgeError(
                "The dataset has a side table of this name. Choose it under “Side table” to add "
                "rows or to replace it, or give this one another name."
            )
        if draft.is_ready:
            request = _create_request(
                context,
                draft.inputs,
                draft.questions,
                [_create_source(draft.name, choice)],
                remove_side_tables=[replaced_name] if replaced_name else [],
                side_schema=draft.side_schema,
            )
    label = "Replace the table" if replaced_name else "Add the table"
    render_refresh_submission(context, label, request, "Yes, replace it")


def _render_extension(context: PageContext, name: str, key: str) -> None:
    choice = render_source_picker(
        context, "New rows, with the same columns", key, has_account_table=False
    )
    request = None
    if choice:
        questions = get_questions(context.tab, f"{key}-rows", choice.location)
        chosen = choice.format_options | {"sheet": choice.source.sheet}
        chosen = {f"{name}.{option}": value for option, value in chosen.items() if value}
        side_schema = get_entries(questions.get_options(), "side_schema") | chosen
        inputs = (choice.identity, name, side_schema)
        questions.remove_outdated(inputs, lambda key: key.partition(".")[2] not in chosen)
        questions.render()
        sources = [_create_source(name, choice)]
        request = _create_request(context, inputs, questions, sources, side_schema=side_schema)
    st.caption("Rows that the table already has are not counted twice.")
    render_refresh_submission(context, "Add the rows", request)


def _render_outcome_import(context: PageContext, name: str) -> None:
    usage = st.radio("Take it as", _USAGE_LABELS, format_func=_USAGE_LABELS.__getitem__)
    st.caption("Verdicts teach the model, and keep their dates. No model sees truth.")
    if render_inline_button("Use the outcomes", type="primary"):
        task = partial(context.workspace.datasets.import_outcomes, context.project.id, name, usage)
        run_task(context.tab, "Importing…", task)


def _create_source(name: str, choice: SourceChoice) -> DataSource:
    source = choice.source
    return DataSource(None, encoding=source.encoding, side_tables={name: source.events})


def _create_request(
    context: PageContext,
    inputs: object,
    questions: Questions,
    sources: list[DataSource],
    **options: Any,
) -> RefreshRequest:
    """`options` are keyword arguments of `VersionService.plan_refresh`."""
    state = context.tab.dataset_state

    def reset_form() -> None:
        state[_COMMIT_COUNT_KEY] = state.get(_COMMIT_COUNT_KEY, 0) + 1

    plan_refresh = context.workspace.versions.plan_refresh
    return RefreshRequest(
        inputs,
        questions,
        partial(plan_refresh, context.project.id, sources, False, **options),
        is_destructive=bool(options.get("remove_side_tables")),
        on_commit=reset_form,
    )
