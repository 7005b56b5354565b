"""Choose where a table comes from: uploads or, for an admin, a server path or a database."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Self, get_args

import streamlit as st

from wedge_core.data.loading import DataSource
from wedge_core.data.readers.graph_tables import SourceTables
from wedge_core.data.readers.query import Query
from wedge_core.data.sources import get_file_name, list_files, list_sheets
from wedge_core.data.value_parsers import DateOrder, DecimalMark
from wedge_core.ui.data_management.corrections import INFERRED_PLACEHOLDER
from wedge_core.ui.data_management.field_labels import FIELD_LABELS, IMPORT_TASK
from wedge_core.ui.page import WorkspaceContext
from wedge_core.ui.tab_state import TabState

PREVIEW_ROW_COUNT = 2000
_LABELS = FIELD_LABELS[IMPORT_TASK]
_ENCODINGS = ("utf-8", "cp1252", "utf-16", "latin-1", "gb18030", "shift_jis", "cp1251")
_FORMAT_CHOICES: dict[str, dict[Any, str]] = {
    "decimal": {mark: mark for mark in get_args(DecimalMark)},
    "dates": {order: order for order in get_args(DateOrder)},
    "header": {True: "names the columns", False: "is an event"},
}


@dataclass(frozen=True)
class SourceChoice:
    """A source and how to parse it.

    Attributes:
        format_options: Those of `decimal`, `dates` and `header` that the user has chosen.
        schema_file: The uploaded schema file, if any.
    """

    source: DataSource
    format_options: dict[str, Any]
    schema_file: BinaryIO | None = None

    @property
    def location(self) -> tuple[object, ...]:
        """Equal between two renders if they are about the same file, sheet or query."""
        return self.source.events, self.source.sheet

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal between two renders if the user changed nothing that affects the rows read."""
        source = self.source
        return *self.location, source.nodes, source.encoding, source.node_sheet, source.header

    @property
    def default_name(self) -> str:
        events = self.source.events
        if isinstance(events, Query):
            return "Query"
        first_file = Path(events) if isinstance(events, str) else list_files(events)[0]
        return get_file_name(first_file).partition(".")[0]

    def with_options(self, options: Mapping[str, Any]) -> Self:
        """Apply the `header` of `options`, unless the user has chosen one."""
        header = {"header": self.source.header, **options, **self.format_options}["header"]
        return replace(self, source=replace(self.source, header=header))


def render_source_picker(
    context: WorkspaceContext,
    prompt: str,
    key: str,
    *,
    has_account_table: bool = True,
    has_schema_file: bool = False,
    encoding: str | None = None,
) -> SourceChoice | None:
    """Return the chosen source, or None until there is one. `key` prefixes the widget keys.

    Args:
        has_account_table: Whether the source holds events. Any other table must have a header.
        encoding: The text encoding, if another form decides it.
    """
    events = _render_location_picker(context, prompt, key)
    if events is None:
        return None
    nodes = schema_file = None
    with st.container(horizontal=True, gap="xsmall"):
        if has_account_table:
            with st.popover(_LABELS["nodes"], icon=":material/add:"), st.container(width=520):
                nodes = _render_location_picker(
                    context, "One row for each account", f"{key}-accounts"
                )
        with st.popover("How to read it"):
            encoding = encoding or st.selectbox(
                _LABELS["encoding"], _ENCODINGS, key=f"{key}-encoding"
            )
            names = [name for name in _FORMAT_CHOICES if has_account_table or name != "header"]
            format_options = _render_format_fields(names, key)
        if has_schema_file:
            with st.popover(_LABELS["schema"], icon=":material/upload:"), st.container(width=520):
                schema_file = st.file_uploader(
                    "A reading that was downloaded here, or saved in the shell", key=f"{key}-schema"
                )
        # `delivery` checks the user's right to read the source, so it precedes any read.
        source = context.workspace.delivery(events, nodes, encoding=encoding)
        source = replace(
            source,
            header=format_options.get("header") if has_account_table else "required",
            sheet=_render_sheet_selector(context.tab, _LABELS["sheet"], events, f"{key}-sheet"),
            node_sheet=_render_sheet_selector(
                context.tab, _LABELS["node-sheet"], nodes, f"{key}-node-sheet"
            ),
        )
    return SourceChoice(source, format_options, schema_file)


def read_preview(tab: TabState, choice: SourceChoice, key: str) -> SourceTables:
    """Return the first `PREVIEW_ROW_COUNT` rows, reading them once for each choice."""

    def read_rows() -> SourceTables:
        tables = choice.source.read_tables(PREVIEW_ROW_COUNT)
        # A graph file is always read whole.
        return replace(tables, events=tables.events.head(PREVIEW_ROW_COUNT))

    return get_or_compute(tab, f"{key}-preview", choice.identity, read_rows)


def is_complete_preview(choice: SourceChoice, preview: SourceTables) -> bool:
    """Whether `preview` has all rows. It has only those of each table's first file."""
    tables = ((choice.source.events, preview.events), (choice.source.nodes, preview.nodes))
    # A reader may count titles and empty rows towards its limit.
    return all(
        rows is None or (len(rows) < PREVIEW_ROW_COUNT // 2 and len(list_files(source)) <= 1)
        for source, rows in tables
    )


def _render_format_fields(names: list[str], key: str) -> dict[str, Any]:
    """Return the options among `names` that the user has not left to the inference."""
    values = {
        name: st.selectbox(
            _LABELS[name],
            _FORMAT_CHOICES[name],
            None,
            _FORMAT_CHOICES[name].__getitem__,
            placeholder=INFERRED_PLACEHOLDER,
            key=f"{key}-{name}",
        )
        for name in names
    }
    return {name: value for name, value in values.items() if value is not None}


def _render_location_picker(context: WorkspaceContext, prompt: str, key: str) -> Any | None:
    """Return a list of uploaded files, a path, a `Query`, or None."""
    location = "Upload"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(prompt, width="stretch")
        if context.has_role("admin"):
            location = st.segmented_control(
                prompt,
                ["Upload", "Path", "Database"],
                default=location,
                required=True,
                key=f"{key}-location",
                label_visibility="collapsed",
            )
    if location == "Upload":
        files = st.file_uploader(
            prompt, accept_multiple_files=True, key=f"{key}-upload", label_visibility="collapsed"
        )
        return files or None
    if location == "Path":
        path = st.text_input("A file or a folder on the server", key=f"{key}-path")
        return path.strip().strip("\"'") or None
    url = st.text_input(
        "Database URL",
        key=f"{key}-url",
        type="password",
        autocomplete="off",
        placeholder="postgresql://user:password@host/database",
        help="It is used for this one read-only query, and is not stored.",
    )
    sql = st.text_area("Query", key=f"{key}-sql", placeholder="select * from payments", height=68)
    return Query(url, sql) if url.strip() and sql.strip() else None


def _render_sheet_selector(tab: TabState, label: str, location: Any, key: str) -> str | None:
    """Return None, and render nothing, unless `location` has several sheets."""
    sheets = get_or_compute(tab, f"{key}-names", location, partial(list_sheets, location))
    if len(sheets) < 2:
        return None
    return st.selectbox(
        label,
        sheets,
        format_func=lambda sheet: f"{label}: {sheet}",
        label_visibility="collapsed",
        key=key,
    )


def get_or_compute[Value](
    tab: TabState, key: str, inputs: object, compute: Callable[[], Value]
) -> Value:
    """Return the value stored under `key`, computing it again when `inputs` change."""
    if key not in tab.dataset_state or tab.dataset_state[key][0] != inputs:
        tab.dataset_state[key] = inputs, compute()
    return tab.dataset_state[key][1]
