"""Choose a side table's file, show how it is read, and take corrections."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from wedge_core.data.dataset import Dataset
from wedge_core.data.side_tables.joins import match_rows
from wedge_core.data.side_tables.reading import parse_side_tables
from wedge_core.data.side_tables.schema import (
    SIDE_OPTIONS,
    SIDE_ROLES,
    SideTableSchema,
    apply_side_options,
    validate_table_name,
)
from wedge_core.data.side_tables.table import SideTable
from wedge_core.errors import AmbiguousInputError, WedgeError
from wedge_core.ui.data_management.corrections import Corrections, get_corrections
from wedge_core.ui.data_management.field_labels import (
    SIDE_OPTION_LABELS,
    SIDE_TABLE_TASK,
    format_message,
)
from wedge_core.ui.data_management.questions import Questions, get_questions
from wedge_core.ui.data_management.reading_options import (
    ReadingOptions,
    flatten_options,
    get_entries,
    list_column_names,
)
from wedge_core.ui.data_management.schema_editor import get_role_columns, render_type_editor
from wedge_core.ui.data_management.source_picker import (
    SourceChoice,
    get_or_compute,
    is_complete_preview,
    read_preview,
)
from wedge_core.ui.messages import render_error
from wedge_core.ui.page import WorkspaceContext

_PURPOSE_LABELS = {"evidence": "Evidence", "outcomes": "Outcomes"}
_PARTY_LABELS = {"source": "the sender", "target": "the recipient"}


@dataclass(frozen=True, eq=False)
class SideTableDraft:
    """A side table that is not stored yet.

    Attributes:
        options: What the user has chosen, by the names of `SIDE_OPTIONS` and `use.COLUMN`.
        inputs: Equal between two renders if the table would be read alike.
        schema: The reading of the first rows; None if it has stopped at a question or an error.
        is_ready: Whether reading all rows can succeed.
    """

    name: str
    choice: SourceChoice
    options: ReadingOptions
    questions: Questions
    inputs: object
    schema: SideTableSchema | None
    is_ready: bool

    @property
    def side_schema(self) -> dict[str, Any]:
        """The options as the `side_schema` argument of `wedge_core.load`."""
        return {f"{self.name}.{option}": value for option, value in self.options.items()}

    def is_subject_of(self, error: AmbiguousInputError) -> bool:
        options = flatten_options(error.choices[0].options)
        return bool(get_entries(options, f"side_schema.{self.name}"))


def render_side_table_editor(
    context: WorkspaceContext,
    key: str,
    choice: SourceChoice,
    dataset: Dataset | None,
    known_schemas: Mapping[str, SideTableSchema],
    *,
    name: str | None = None,
    has_all_events: bool = True,
) -> SideTableDraft:
    """Render the reading of the side table in `choice`, with its questions.

    Args:
        dataset: What the table's keys are matched with; None while the events are not readable.
        known_schemas: By table name, the earlier or uploaded readings to start from.
        name: The table's name, if the user cannot choose it.
        has_all_events: Whether `dataset` is more than a preview.
    """
    preview = read_preview(context.tab, choice, key)
    rows = preview.events
    corrections = get_corrections(context.tab, key, rows.columns)
    toolbar = st.container(horizontal=True, vertical_alignment="bottom")
    if name is None:
        with toolbar:
            default_name = choice.default_name.replace("=", " ").strip()
            name = corrections.render_text_input("name", "Table name", default_name).strip()
    validate_table_name(name)
    questions = get_questions(context.tab, key, (choice.location, name))
    prefix = f"side_schema.{name}"
    chosen = corrections.values | choice.format_options | {"sheet": choice.source.sheet}
    chosen = _select_applicable_options(chosen, rows)
    known = _select_applicable_options(_flatten_side_schema(known_schemas.get(name)), rows)
    known.pop("sheet", None)
    answered = _select_applicable_options(get_entries(questions.get_options(), prefix), rows)
    options = _drop_types_of_roles(known | answered | chosen)
    inputs = (choice.identity, name, options, dataset)
    questions.remove_outdated(
        inputs, lambda option: option.removeprefix(f"{prefix}.") not in chosen
    )

    result = None
    if dataset is not None:
        result = get_or_compute(
            context.tab, f"{key}-table", inputs, lambda: _parse_rows(name, rows, dataset, options)
        )
    is_complete = has_all_events and is_complete_preview(choice, preview)
    if isinstance(result, AmbiguousInputError):
        questions.add_question(result, inputs)
    questions.render(lambda answer: corrections.discard_values(get_entries(answer, prefix)))
    schema = result[0].schema if isinstance(result, tuple) else None
    reading = options if schema is None else _flatten_side_schema(schema)
    with toolbar:
        corrections.render_segmented_control(
            "purpose", SIDE_OPTION_LABELS["purpose"], _PURPOSE_LABELS, reading.get("purpose")
        )
    _render_role_fields(list(rows), reading, dataset, corrections)
    other_columns = dict(rows.drop(columns=_list_role_columns(reading), errors="ignore").items())
    render_type_editor(other_columns, get_entries(reading, "use"), corrections)
    if isinstance(result, tuple):
        _render_match_count(len(result[0].rows), result[1], is_complete)
    elif result is not None and not isinstance(result, AmbiguousInputError):
        caveat = "" if is_complete else " Only the first rows have been read so far."
        render_error(format_message(result, SIDE_TABLE_TASK) + caveat, key)
    has_failed = is_complete and isinstance(result, WedgeError)
    is_ready = not (has_failed or questions.is_waiting)
    return SideTableDraft(name, choice, options, questions, inputs, schema, is_ready)


def _parse_rows(
    name: str, rows: pd.DataFrame, dataset: Dataset, options: ReadingOptions
) -> tuple[SideTable, int] | WedgeError:
    """Return the parsed table and its number of matching rows, or the question or the error."""
    if name in dataset.side_tables:
        other_tables = [table for table in dataset.side_tables.values() if table.name != name]
        dataset = dataset.with_side_tables(other_tables)
    try:
        overrides = apply_side_options({}, {f"{name}.{key}": item for key, item in options.items()})
        (table,), _ = parse_side_tables({name: rows}, dataset, overrides)
    except WedgeError as error:
        return error
    return table, match_rows(dataset, table).index.nunique()


def _render_role_fields(
    columns: list[str], reading: ReadingOptions, dataset: Dataset | None, corrections: Corrections
) -> None:
    labels = SIDE_OPTION_LABELS
    subjects = {"account": "an account", "event": "an event"}
    if dataset is not None and dataset.bipartite:
        terms = dataset.schema.terminology
        subjects |= {"account": f"the {terms.account}", "item": f"the {terms.item}"}
    fields = iter([cell for _ in range(2) for cell in st.columns(4)])
    with next(fields):
        corrections.render_role_selector(
            "key",
            labels["key"],
            columns,
            get_role_columns(reading, "key"),
            is_optional=False,
            is_multiple=dataset is not None and len(dataset.schema.get_columns("source")) > 1,
        )
    with next(fields):
        corrections.render_labelled_selectbox(
            "describes", labels["describes"], subjects, reading.get("describes")
        )
    has_verdict = reading.get("purpose") == "outcomes" or reading.get("verdict")
    has_currency = reading.get("amount") or reading.get("currency")
    for role in ("time", "amount", "currency", "verdict"):
        if {"currency": has_currency, "verdict": has_verdict}.get(role, True):
            with next(fields):
                corrections.render_optional_column(role, labels[role], columns, reading.get(role))
    if reading.get("verdict"):
        for option in ("bad_value", "good_value"):
            with next(fields):
                corrections.render_text_input(
                    option,
                    labels[option],
                    reading.get(option),
                    placeholder="The usual words",
                    help="A cell of the verdict column. Join several with +.",
                )
    if reading.get("describes") == "event" and dataset is not None:
        first, second = st.columns(2)
        with first:
            id_columns = dataset.list_columns(dataset.event_sample, "event id", "link")
            corrections.render_selectbox(
                "event_column", labels["event_column"], id_columns, reading.get("event_column")
            )
        if not dataset.bipartite:
            with second:
                corrections.render_labelled_selectbox(
                    "party", labels["party"], _PARTY_LABELS, reading.get("party", "source")
                )


def _render_match_count(row_count: int, matched_count: int, is_complete: bool) -> None:
    if is_complete:
        st.caption(f"Rows that match the data: {matched_count:,} of {row_count:,}.")
    else:
        st.caption(f"Rows that match in the preview: {matched_count:,} of {row_count:,}.")


def _flatten_side_schema(schema: SideTableSchema | None) -> ReadingOptions:
    schema = schema or SideTableSchema()
    return flatten_options({option: getattr(schema, option) for option in SIDE_OPTIONS})


def _list_role_columns(options: ReadingOptions) -> list[str]:
    return [name for role in ("key", *SIDE_ROLES) for name in list_column_names(options.get(role))]


def _select_applicable_options(options: ReadingOptions, rows: pd.DataFrame) -> ReadingOptions:
    """Return the side table options that are set, except those that name an absent column."""

    def is_applicable(key: str, value: Any) -> bool:
        option, _, column = key.partition(".")
        if option == "key" and isinstance(value, str):  # It may join several columns.
            return True
        names = [column] if option == "use" else _list_role_columns({option: value})
        return option in SIDE_OPTIONS and value is not None and set(names) <= set(rows)

    return {key: value for key, value in options.items() if is_applicable(key, value)}


def _drop_types_of_roles(options: ReadingOptions) -> ReadingOptions:
    role_keys = {f"use.{column}" for column in _list_role_columns(options)}
    return {key: value for key, value in options.items() if key not in role_keys}
