"""Classify an event id column by how reliably it identifies events across files.

A column that is named like an id may hold a payer's free text, a placeholder, or a row number that
restarts in every export.
"""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.parse_hints import DECLARED_ID_SUFFIX
from wedge_core.data.row_matching import BLANK, compute_occurrence_keys
from wedge_core.data.tables import normalize_name
from wedge_core.data.value_parsers import NULL_TOKENS

type IdColumnType = Literal["primary key", "reference", "label", "row number"]

_PRIMARY_KEY_NAME = re.compile(
    r"(tx|txn|trans|transaction|transfer|payment|review|event)(id|uuid|hash|num|number|no)"
    r"|uuid|hash"
)
# A value without a digit, such as "RENT", is text unless it is as long as a random token.
_ID_VALUE = r".*\d.*|\S{16,}"
# A spreadsheet's row numbers start below its header.
_FIRST_ROW_NUMBER = "0*[12]"


@dataclass(frozen=True, eq=False)
class IdColumn:
    """The evidence that one column gives about the rows of a table.

    Rows of different files with the same value and the same two ends are one event if `id_type`
    is "primary key". If it is "reference", they may be, provided that their times agree too. A
    "label" only distinguishes events, and a "row number" is ignored.

    Attributes:
        codes: The cells as by `encode_cells`, with placeholders such as "N/A" as `BLANK`.
        is_reused: Whether the cells show that one value can stand for events at different times.
        is_id: Per row, whether its value is an id, rather than text or a row number.
        is_key: Per row, whether it is an id that no other row of its file has for the same ends.
    """

    name: str
    id_type: IdColumnType
    codes: np.ndarray
    is_reused: bool
    is_id: np.ndarray
    is_key: np.ndarray

    @property
    def is_named_as_key(self) -> bool:
        """Whether it is a primary key or is named `id`, and so is not user-entered text."""
        return self.id_type == "primary key" or normalize_name(self.name) == "id"


def list_id_columns(schema: ColumnSchema, events: pd.DataFrame) -> list[str]:
    return [name for name in events if schema.use.get(name) == "event id"]


def classify_id_column(
    events: pd.DataFrame,
    file_indices: np.ndarray,
    name: str,
    schema: ColumnSchema,
    known_type: IdColumnType | None = None,
) -> IdColumn:
    """Classify column `name` of parsed `events`; `file_indices` gives the file of each row.

    Args:
        known_type: The type, if `events` is only a part of the table that was classified.
    """
    codes, distinct = events[name].factorize()
    is_placeholder = distinct.str.lower().isin(["", *NULL_TOKENS])
    is_placeholder |= distinct.str.fullmatch("0+")
    is_filled = ~is_placeholder[codes]
    rows = events.filter(["source", "target", "time", "amount"])
    rows = rows.assign(value=codes, file=file_indices)[is_filled]
    file_count = int(file_indices.max(initial=0)) + 1
    value_in_file = pd.Series(codes * file_count + file_indices)[is_filled]
    repeated_rows = rows[value_in_file.duplicated(keep=False).to_numpy()]
    differences = _compare_shared_values(rows, len(distinct))

    # The legs of one transaction differ in their ends, but not also in their time.
    is_reused = bool((differences["ends"] & differences["time"]).mean() > 0.5)
    if "time" in rows:
        is_reused |= bool((repeated_rows.groupby(["file", "value"])["time"].nunique() > 1).any())
    id_type: IdColumnType = "reference"
    if _is_row_number(rows, distinct[~is_placeholder], distinct[differences.index], differences):
        id_type = "row number"
    elif (
        _PRIMARY_KEY_NAME.fullmatch(normalize_name(name))
        or name + DECLARED_ID_SUFFIX in schema.parse_hints
    ):
        id_type = "primary key"
    elif len(repeated_rows):
        id_type = "label"

    id_type = known_type or id_type
    is_id = is_filled & distinct.str.fullmatch(_ID_VALUE)[codes]
    is_id &= id_type in ("primary key", "reference")
    is_ambiguous = repeated_rows.duplicated(["file", "value", "source", "target"], keep=False)
    is_key = is_id & ~events.index.isin(repeated_rows.index[is_ambiguous])
    return IdColumn(name, id_type, np.where(is_filled, codes, BLANK), is_reused, is_id, is_key)


def _compare_shared_values(rows: pd.DataFrame, value_count: int) -> pd.DataFrame:
    """For each value code in several files, whether its rows differ in ends, time and amount."""
    codes = rows["value"].to_numpy()
    representatives = np.zeros(value_count, int)
    representatives[codes] = np.arange(len(rows))
    differs = pd.DataFrame(False, range(value_count), ["source", "target", "time", "amount"])
    for name, column in rows.drop(columns="value").items():
        cells = np.nan_to_num(column.to_numpy())
        is_different = cells != cells[representatives[codes]]
        differs[name] = np.bincount(codes[is_different], minlength=value_count) > 0
    differs = differs[differs["file"]]
    return differs[["time", "amount"]].assign(ends=differs["source"] | differs["target"])


def _is_row_number(
    rows: pd.DataFrame, values: pd.Index, shared_values: pd.Index, differences: pd.DataFrame
) -> bool:
    """Whether the numbering restarts in each file, and equal events get different numbers."""
    has_shared_start = shared_values.str.fullmatch(_FIRST_ROW_NUMBER).any()
    if not has_shared_start or not values.str.fullmatch("[0-9]+").all():
        return False
    agreeing_count = (~differences.any(axis="columns")).sum()
    # Equal events that are in several files, whatever their values.
    keys = compute_occurrence_keys(rows.drop(columns=["value", "file"]), rows["file"].to_numpy())
    repeated_count = (pd.Series(keys).value_counts() > 1).sum()
    return bool(2 * agreeing_count < len(differences) or repeated_count > agreeing_count)
