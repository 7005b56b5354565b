"""Show the role or type of each column of a table, and record corrections.

Each function shows the reading that it is given, whose fields are None where the inference has
stopped at a question or an error. A correction takes effect in the next render.
"""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from wedge_core.data.column_names import is_outcome
from wedge_core.data.column_schema import (
    COLUMN_ROLES,
    COLUMN_TYPES,
    SHARED_TARGET_NOUNS,
    ColumnType,
)
from wedge_core.data.readers.graph_tables import SourceTables
from wedge_core.data.tables import to_text
from wedge_core.ui.actions import get_widget_value
from wedge_core.ui.data_management.corrections import Corrections
from wedge_core.ui.data_management.field_labels import FIELD_LABELS, IMPORT_TASK
from wedge_core.ui.data_management.reading_options import ReadingOptions, list_column_names
from wedge_core.ui.tables import get_table_options

_LABELS = FIELD_LABELS[IMPORT_TASK]
_KIND_LABELS = {
    "reviews": "Reviews",
    "transactions": "Transactions",
    "cards": "Card payments",
    "graph": "Plain graph",
}
_ENDPOINT_LABELS = {
    "reviews": {"source": "Reviewer", "target": "Item"},
    "cards": {"source": "Customer", "target": "Merchant"},
    "graph": {"source": "One end", "target": "Other end"},
}
_SIGN_LABELS = {
    "negative-out": "is money out",
    "positive-out": "is money in",
    "keep": "is a refund",
    "ignore": "counts as positive",
}
_MAX_LISTED_COLUMNS = 60
_TYPE_COLUMN = _LABELS["use"]


def get_role_labels(reading: ReadingOptions) -> dict[str, str]:
    """Return the label of each role's field, which depends on the kind of dataset."""
    labels = {role: _LABELS[role] for role in COLUMN_ROLES}
    if (noun := reading.get("shared_target")) in SHARED_TARGET_NOUNS:
        return labels | {"source": "Customer", "target": noun.capitalize()}
    return labels | _ENDPOINT_LABELS.get(reading.get("kind", ""), {})


def get_role_columns(reading: ReadingOptions, role: str) -> tuple[str, ...] | None:
    return None if reading.get(role) is None else list_column_names(reading[role])


def render_role_editor(
    preview: SourceTables, reading: ReadingOptions, corrections: Corrections
) -> None:
    """Show the kind, the columns of the five roles, and the account table's id."""
    labels = get_role_labels(reading)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        kind = corrections.render_segmented_control(
            "kind", _LABELS["kind"], _KIND_LABELS, reading.get("kind")
        )
        # The field stays while a corrected side is in the way of a kind that ranks both.
        if kind in ("reviews", "cards") or reading.get("side") == "target":
            sides = {role: f"{labels[role].lower()}s" for role in ("source", "target")}
            corrections.render_labelled_selectbox(
                "side", _LABELS["side"], sides, reading.get("side", "source"), width=140
            )
        is_multiple = st.toggle(
            "Combine columns",
            key="combine-columns",
            help=(
                "For an id made of bank and account, a time made of date, time of day and zone, "
                "or an amount given as money out and then money in."
            ),
        )
    columns = list(preview.events)
    roles = [*COLUMN_ROLES, *([] if preview.nodes is None else ["node_id"])]
    has_long_values = is_multiple or any(len(get_role_columns(reading, r) or ()) > 1 for r in roles)
    row_length = 3 if has_long_values else len(roles)
    containers = [cell for _ in range(0, len(roles), row_length) for cell in st.columns(row_length)]
    for role, container in zip(roles, containers, strict=False):
        with container:
            corrections.render_role_selector(
                role,
                labels.get(role, _LABELS["node-id"]),
                list(preview.nodes) if role == "node_id" and preview.nodes is not None else columns,
                get_role_columns(reading, role),
                is_optional=role not in ("target", "node_id"),
                is_multiple=is_multiple and role != "rating",
            )


def render_direction_fields(
    columns: list[str], reading: ReadingOptions, corrections: Corrections
) -> None:
    """Show who pays whom, and in which currency."""
    left, middle, right = st.columns(3)
    with left:
        corrections.render_optional_column(
            "direction",
            _LABELS["direction"],
            columns,
            reading.get("direction"),
            help="A column that says whether money goes out or comes in, such as debit or credit.",
        )
        targets = {"": "another party"} | {n: f"a shared {n}" for n in SHARED_TARGET_NOUNS}
        corrections.render_labelled_selectbox(
            "shared_target",
            _LABELS["shared-target"],
            targets,
            reading.get("shared_target"),
            help="If the data names no other party, customers are tied by what they share.",
        )
    with middle:
        corrections.render_text_input(
            "outgoing",
            _LABELS["outgoing"],
            reading.get("outgoing"),
            placeholder="debit, DR, out…",
            disabled=not (reading.get("direction") or reading.get("outgoing")),
        )
        corrections.render_optional_column(
            "currency", _LABELS["currency"], columns, reading.get("currency")
        )
    with right:
        corrections.render_labelled_selectbox(
            "sign", _LABELS["sign"], _SIGN_LABELS, reading.get("sign")
        )


def render_type_editor(
    columns: Mapping[str, pd.Series],
    types: Mapping[str, ColumnType | None],
    corrections: Corrections,
) -> None:
    """List `columns`, which have no role, each with its editable entry of `types`."""
    if not columns:
        return
    names = sorted(columns, key=lambda name: not is_outcome(name))[:_MAX_LISTED_COLUMNS]
    examples = [", ".join(to_text(columns[name]).str[:40].unique()[:4]) for name in names]
    table = pd.DataFrame(
        {"other column": names, _TYPE_COLUMN: list(map(types.get, names)), "such as": examples}
    )
    # The editor reports edits by row index, so its key must change whenever its rows do.
    key = corrections.get_widget_key("column-types", names)

    def record_corrections() -> None:
        for row_index, cells in get_widget_value(key)["edited_rows"].items():
            if column_type := cells.get(_TYPE_COLUMN):
                corrections.values[f"use.{names[int(row_index)]}"] = column_type

    type_selector = st.column_config.SelectboxColumn(
        options=COLUMN_TYPES,
        required=True,
        help=(
            "A link, such as a device or an address, ties the accounts that share a value. "
            "Double-click to change."
        ),
    )
    st.data_editor(
        table,
        **get_table_options(table, 178),
        disabled=["other column", "such as"],
        column_config={_TYPE_COLUMN: type_selector},
        placeholder="",
        key=key,
        on_change=record_corrections,
    )
