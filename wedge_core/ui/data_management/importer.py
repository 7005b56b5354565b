"""Import a new dataset, after the user has answered its questions and checked its reading."""

import uuid
from dataclasses import replace

import streamlit as st

from wedge_core.data.column_schema import COLUMN_ROLES, ColumnSchema
from wedge_core.data.schema_file import format_schema
from wedge_core.errors import AmbiguousInputError, DatabaseUnavailableError, WedgeError
from wedge_core.ui.actions import create_callback, render_inline_button
from wedge_core.ui.data_management.event_form import EventDraft, render_event_form
from wedge_core.ui.data_management.field_labels import IMPORT_TASK, format_message
from wedge_core.ui.data_management.outcome_fields import (
    remember_outcome_values,
    render_outcome_fields,
)
from wedge_core.ui.data_management.reading_options import build_overrides
from wedge_core.ui.data_management.side_table_editor import SideTableDraft, render_side_table_editor
from wedge_core.ui.data_management.source_picker import render_source_picker
from wedge_core.ui.data_management.task_results import set_task_result
from wedge_core.ui.messages import render_error
from wedge_core.ui.page import WorkspaceContext
from wedge_core.ui.tab_state import Download, select_dataset
from wedge_core.workspace.project import Project
from wedge_core.workspace.services.datasets import OutcomeOption

SIDE_TABLE_PROMPT = "Logins, devices, KYC or chargebacks, by account or by event id"
_SIDE_TABLE_KEYS = "side_table_keys"


def render_importer(context: WorkspaceContext) -> Project | None:
    """Return the new project in the render that imported and selected it, else None."""
    choice = render_source_picker(
        context, "One row for each review, payment or link", "events", has_schema_file=True
    )
    if choice is None:
        st.caption(
            "CSV, Excel, Parquet, JSON, an edge list or a graph file, also zipped. Two columns are "
            "enough: who, and whom or what. Amounts, times, devices, addresses and text all help."
        )
        return None
    events = render_event_form(context, choice)
    if events is None:
        return None
    side_tables, are_all_ready = _render_side_tables(context, events)
    outcome_tables = [
        table.name for table in side_tables if table.schema and table.schema.purpose == "outcomes"
    ]
    outcome = render_outcome_fields(events.unused_columns, outcome_tables, events.corrections)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = events.corrections.render_text_input("name", "Name", choice.default_name)
        _render_side_table_button(context, len(side_tables))
        _render_schema_download(context, events, side_tables)
        is_ready = events.is_ready and are_all_ready
        is_submitted = render_inline_button(
            "Load", type="primary", key="load-dataset", disabled=not is_ready
        )
    if events.questions.is_waiting or any(table.questions.is_waiting for table in side_tables):
        st.caption("Nothing is loaded until the question above is answered.")
    # A click can arrive together with a change that has just disabled the button.
    if not (is_submitted and is_ready):
        return None
    try:
        with remember_outcome_values(events.corrections):
            return _import_dataset(context, name, events, side_tables, outcome)
    except AmbiguousInputError as error:
        subjects = [table for table in side_tables if table.is_subject_of(error)]
        draft: SideTableDraft | EventDraft = subjects[0] if subjects else events
        draft.questions.add_question(error, draft.inputs)
        st.rerun()
    except DatabaseUnavailableError:
        raise
    except WedgeError as error:
        render_error(format_message(error, IMPORT_TASK, events.role_labels), "load")
    return None


def _render_side_tables(
    context: WorkspaceContext, events: EventDraft
) -> tuple[list[SideTableDraft], bool]:
    """Return the side tables that have a file, and whether all of them can be read."""
    keys: list[str] = context.tab.dataset_state.setdefault(_SIDE_TABLE_KEYS, [])
    known_schemas = events.file_schema.side_tables
    drafts: list[SideTableDraft] = []
    are_all_ready = True
    with st.container(gap="xsmall"):
        for key in keys:
            with st.container(border=True, gap="xsmall", key=f"{key}-form"):
                try:
                    draft = _render_side_table(context, key, events)
                    if draft and draft.name in [other.name for other in drafts]:
                        raise WedgeError("Another side table has this name. Change one.")
                except WedgeError as error:
                    render_error(format_message(error, IMPORT_TASK), f"{key}-source")
                    are_all_ready = False
                else:
                    drafts += [draft] if draft else []
                remove_form = create_callback(keys.remove, key)
                st.button(
                    "Remove this table",
                    f"{key}-remove",
                    on_click=remove_form,
                    icon=":material/close:",
                    type="tertiary",
                )
    if missing_names := known_schemas.keys() - {draft.name for draft in drafts}:
        st.text(f"The schema file also has these side tables: {', '.join(sorted(missing_names))}.")
    return drafts, are_all_ready and all(draft.is_ready for draft in drafts)


def _render_side_table_button(context: WorkspaceContext, draft_count: int) -> None:
    """Add a form for one more side table, once each of the present forms has its table."""
    keys: list[str] = context.tab.dataset_state[_SIDE_TABLE_KEYS]

    def add_form() -> None:
        if len(keys) == draft_count:
            keys.append(f"side-{uuid.uuid4().hex}")

    st.button(
        "Side table",
        icon=":material/add:",
        help="Further evidence or outcomes, such as logins, devices, KYC or chargebacks.",
        disabled=len(keys) > draft_count,
        on_click=add_form,
    )


def _render_side_table(
    context: WorkspaceContext, key: str, events: EventDraft
) -> SideTableDraft | None:
    choice = render_source_picker(
        context,
        SIDE_TABLE_PROMPT,
        key,
        has_account_table=False,
        encoding=events.choice.source.encoding,
    )
    if choice is None:
        return None
    return render_side_table_editor(
        context,
        key,
        choice,
        events.reading.dataset,
        events.file_schema.side_tables,
        has_all_events=events.is_complete and events.choice.source.nodes is None,
    )


def _render_schema_download(
    context: WorkspaceContext, events: EventDraft, side_tables: list[SideTableDraft]
) -> None:
    """The file describes only the user's own upload, so it is not an audited export."""
    schema = events.reading.schema

    def export_schema() -> None:
        assert schema is not None
        complete_schema = replace(
            schema,
            side_tables={table.name: table.schema for table in side_tables if table.schema},
        )
        content = format_schema(complete_schema).encode()
        context.tab.downloads[uuid.uuid4().hex] = Download("schema.json", content)

    st.button(
        "Schema file",
        key="download-draft-schema",
        icon=":material/download:",
        help="This reading, to upload with another file or to give to the shell or to Python.",
        disabled=schema is None or not events.is_ready,
        on_click=create_callback(export_schema),
    )


def _import_dataset(
    context: WorkspaceContext,
    name: str,
    events: EventDraft,
    side_tables: list[SideTableDraft],
    outcome: OutcomeOption | None,
) -> Project:
    options = dict(events.options)
    for table in side_tables:
        options |= {f"side_schema.{path}": value for path, value in table.side_schema.items()}
    sources = {table.name: table.choice.source.events for table in side_tables}
    progress_bar = st.progress(0.0, "Reading")

    def show_progress(stage: str, fraction: float) -> None:
        progress_bar.progress(fraction, stage)

    try:
        project = context.workspace.datasets.import_dataset(
            name,
            replace(events.choice.source, side_tables=sources),
            build_overrides(options),
            outcome=outcome,
            progress=show_progress,
        )
    except WedgeError:
        progress_bar.empty()
        raise
    project.jobs.start_preparation()
    select_dataset(context.tab, project.id)
    message = f"Loaded: {project.version.report}"
    if not _has_same_roles(events.reading.schema, project.dataset.schema):
        message += " With all its rows, the file reads otherwise than its first ones. "
        message += str(project.dataset.schema)
    set_task_result(context.tab, message)
    return project


def _has_same_roles(shown: ColumnSchema | None, stored: ColumnSchema) -> bool:
    return shown is not None and all(
        (getattr(shown, name) or None) == (getattr(stored, name) or None)
        for name in ("kind", *COLUMN_ROLES, "node_id", "direction", "sign")
    )
