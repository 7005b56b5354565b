"""Show how a new dataset's events and account table are read, with the questions they raise."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from wedge_core.data.column_schema import (
    COLUMN_ROLES,
    OPTIONAL_ROLES,
    ColumnSchema,
    get_stored_name,
)
from wedge_core.data.readers.graph_tables import SourceTables
from wedge_core.data.schema_file import read_schema
from wedge_core.data.tables import to_text
from wedge_core.errors import AmbiguousInputError, WedgeError
from wedge_core.ui.data_management.corrections import Corrections, get_corrections
from wedge_core.ui.data_management.field_labels import IMPORT_TASK, format_message
from wedge_core.ui.data_management.import_preview import (
    SHOWN_ROW_COUNT,
    PreviewReading,
    read_first_rows,
)
from wedge_core.ui.data_management.questions import Questions, get_questions
from wedge_core.ui.data_management.reading_options import (
    ReadingOptions,
    flatten_schema,
    get_entries,
    list_column_names,
    select_applicable_options,
    select_schema_options,
)
from wedge_core.ui.data_management.schema_editor import (
    get_role_labels,
    render_direction_fields,
    render_role_editor,
    render_type_editor,
)
from wedge_core.ui.data_management.source_picker import (
    SourceChoice,
    get_or_compute,
    is_complete_preview,
    read_preview,
)
from wedge_core.ui.data_management.value_fields import render_value_fields
from wedge_core.ui.messages import render_error
from wedge_core.ui.page import WorkspaceContext
from wedge_core.ui.tab_state import TabState
from wedge_core.ui.tables import render_table

_MAX_SHOWN_COLUMN_COUNT = 30


@dataclass(frozen=True, eq=False)
class EventDraft:
    """The events of a dataset that is not stored yet.

    Attributes:
        options: The schema file, overridden by the answers, overridden by the corrections.
        inputs: Equal between two renders if the events would be read alike.
        file_schema: The uploaded schema file; empty if there is none.
        is_complete: Whether `reading` is of all rows.
        unused_columns: The first cells of each column that no model would see.
    """

    choice: SourceChoice
    options: ReadingOptions
    inputs: object
    file_schema: ColumnSchema
    questions: Questions
    corrections: Corrections
    reading: PreviewReading
    is_complete: bool
    role_labels: dict[str, str]
    unused_columns: dict[str, pd.Series]

    @property
    def is_ready(self) -> bool:
        """Whether reading all rows can succeed. Later rows may resolve an error in the first."""
        return not (self.questions.is_waiting or (self.is_complete and self.reading.error))


def render_event_form(context: WorkspaceContext, choice: SourceChoice) -> EventDraft | None:
    """Return None while a question or an error keeps the file from being split into columns."""
    tab = context.tab
    questions = get_questions(tab, "events", choice.location)
    question_container = st.container(gap="xsmall")
    choice = choice.with_options(questions.get_options())
    try:
        preview = read_preview(tab, choice, "events")
    except WedgeError as error:
        questions.remove_outdated(choice.identity)
        if isinstance(error, AmbiguousInputError):
            questions.add_question(error, choice.identity)
        else:
            render_error(format_message(error, IMPORT_TASK), "data")
        with question_container:
            questions.render()
        return None

    corrections = get_corrections(tab, "importer", preview.events.columns)
    file_schema = _read_schema_file(tab, choice, corrections)
    last_reading = _get_last_reading(tab, choice)
    _keep_kind(corrections, last_reading)
    _swap_endpoints(corrections, last_reading)
    columns = {*preview.events, *(() if preview.nodes is None else preview.nodes)}
    answered = select_applicable_options(questions.get_options(), columns)
    chosen = select_applicable_options(select_schema_options(corrections.values), columns)
    chosen |= choice.format_options
    options = flatten_schema(file_schema) | answered | chosen
    inputs = (choice.identity, options)
    questions.remove_outdated(inputs, lambda key: key in answered and key not in chosen)

    is_complete = is_complete_preview(choice, preview)
    read_rows = partial(read_first_rows, preview, options, is_complete)
    reading = get_or_compute(tab, "events-reading", inputs, read_rows)
    if isinstance(reading.error, AmbiguousInputError):
        questions.add_question(reading.error, inputs)
    with question_container:
        questions.render(corrections.discard_values)

    shown = options
    if reading.schema:
        shown = options | flatten_schema(reading.schema)
        last_reading.clear()
        last_reading.update(shown)
    elif not isinstance(reading.error, AmbiguousInputError):
        # A mistake in one field does not empty the others.
        shown = last_reading | options
    render_role_editor(preview, shown, corrections)
    role_labels = get_role_labels(shown)
    _render_first_events(preview, reading, is_complete, role_labels)
    with st.expander("Direction, currency, time zone and ids", key="value-fields"):
        render_direction_fields(list(preview.events), shown, corrections)
        render_value_fields(shown, corrections)
    other_columns = _get_other_columns(preview, shown)
    types = get_entries(shown, "use")
    types = {name: types.get(name, types.get(get_stored_name(name))) for name in other_columns}
    with st.container():
        render_type_editor(other_columns, types, corrections)
    unused_columns = {
        name: cells for name, cells in other_columns.items() if types[name] == "nothing"
    }
    return EventDraft(
        choice,
        options,
        inputs,
        file_schema,
        questions,
        corrections,
        reading,
        is_complete,
        role_labels,
        unused_columns,
    )


def _get_last_reading(tab: TabState, choice: SourceChoice) -> ReadingOptions:
    """Return the mapping that holds the latest complete reading of the file in `choice`."""
    return get_or_compute(tab, "events-last-reading", choice.identity, dict)


def _keep_kind(corrections: Corrections, last_reading: ReadingOptions) -> None:
    """Keep the shown kind when a role is removed, as it may have been inferred from that role."""
    if any(
        corrections.values.get(role) == () and last_reading.get(role) for role in OPTIONAL_ROLES
    ):
        corrections.values.setdefault("kind", last_reading["kind"])


def _swap_endpoints(corrections: Corrections, last_reading: ReadingOptions) -> None:
    """Complete the swap when one endpoint is given the columns of the other."""
    source, target = last_reading.get("source"), last_reading.get("target")
    values = corrections.values
    if source and target and (values.get("source") == target or values.get("target") == source):
        for reading in (values, last_reading):
            reading.update(source=target, target=source)


def _read_schema_file(
    tab: TabState, choice: SourceChoice, corrections: Corrections
) -> ColumnSchema:
    """A new schema file replaces the corrections of the fields that it sets."""

    def read_file() -> ColumnSchema:
        if choice.schema_file is None:
            return ColumnSchema()
        schema = read_schema(choice.schema_file)
        corrections.discard_values(flatten_schema(schema))
        return schema

    return get_or_compute(tab, "events-schema-file", choice.schema_file, read_file)


def _render_first_events(
    preview: SourceTables, reading: PreviewReading, is_complete: bool, role_labels: dict[str, str]
) -> None:
    """Show the first rows as they are written, and as they are understood."""
    events = preview.events.head(SHOWN_ROW_COUNT)
    columns = list(events)[:_MAX_SHOWN_COLUMN_COUNT]
    if reading.schema and not reading.error:
        columns = reading.schema.event_columns
    render_table(events[columns].apply(to_text))
    # The container is always present, so that the fields below keep their position.
    with st.container(gap=None):
        if reading.sentences:
            st.text("\n".join(reading.sentences))
        elif reading.error is None:
            st.caption(
                "The first rows leave open how dates or numbers are written; later ones may say."
            )
        elif not isinstance(reading.error, AmbiguousInputError):
            caveat = "" if is_complete else " Only the first rows have been read so far."
            render_error(
                format_message(reading.error, IMPORT_TASK, role_labels) + caveat, "reading"
            )


def _get_other_columns(preview: SourceTables, reading: ReadingOptions) -> dict[str, pd.Series]:
    """Return the columns of both tables that have no role in `reading`."""
    role_columns = [
        name
        for role in (*COLUMN_ROLES, "direction")
        for name in list_column_names(reading.get(role))
    ]
    columns = dict(preview.events.drop(columns=role_columns, errors="ignore").items())
    if preview.nodes is None:
        return columns
    id_columns = list(list_column_names(reading.get("node_id")))
    return dict(preview.nodes.drop(columns=id_columns, errors="ignore").items()) | columns
