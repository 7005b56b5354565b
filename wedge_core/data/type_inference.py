"""Infer the `ColumnType` of a column without a role, from its name and its cells."""

import re

import numpy as np
import pandas as pd
from pandas.api import types

from wedge_core.data.column_names import (
    CODE_WORDS,
    TEXT_WORDS,
    TIME_WORDS,
    is_event_id,
    is_identifier,
    is_outcome,
)
from wedge_core.data.column_schema import ColumnType
from wedge_core.data.inference.column_statistics import (
    FREE_TEXT_LENGTH,
    MAX_LOW_CARDINALITY,
    ColumnStatistics,
)
from wedge_core.data.tables import to_text
from wedge_core.data.time_parsers import MIN_EPOCH_SECONDS
from wedge_core.data.value_parsers import is_blank

EMPTY_REASON = "empty"

_LINK_WORDS = {
    "device", "ip", "card", "email", "mail", "address", "addr", "phone", "mobile", "msisdn",
    "fingerprint", "cookie", "iban", "imei", "pan", "cc", "ssn", "passport", "deviceid", "ipv",
    "ipaddress", "telephone", "street",
}  # fmt: skip
_FEATURE_NAME = re.compile(r"[a-xA-X]?_?\d+")
_PERSONAL_NAME_WORDS = {"first", "last", "firstname", "lastname", "surname", "given", "family"}
_DATE_WORDS = {*TIME_WORDS, "at", "on", "signup", "joined", "registered", "opened", "dob", "since"}
_DATE_WORDS |= {"closed"}
# These follow the noun that decides the type, as in `card_number`.
_ID_SUFFIX_WORDS = {"id", "hash", "number", "num", "no", "token", "uuid"}
_SERIAL_NUMBER_WORDS = {"no", "nr", "num", "number", "ref", "reference"}
# These start the name of a count or a flag, as in `n_device`.
_QUANTITY_PREFIX_WORDS = {"n", "num", "has", "is", "count", "same", "new", "number"}


def infer_column_type(
    cells: pd.Series, is_event_column: bool, is_complete: bool = True
) -> tuple[ColumnType, str]:
    """Return the type of `cells`, and the reason why it yields no feature ("" if it does).

    Args:
        is_event_column: Whether the column is in the event table rather than the account table.
        is_complete: Whether `cells` are all rows. If not, none is reported as empty or constant.
    """
    name = str(cells.name)
    if _is_plain_number(cells):
        return "number", ""
    values = cells[~is_blank(cells)]
    column = ColumnStatistics(values)
    if _is_display_name(column):
        return ("nothing", "it is a name") if is_event_column else ("name", "")
    if is_outcome(name) or column.words == ["target"]:
        return "nothing", "it looks like an outcome"
    if is_event_column and is_event_id(name):
        return "event id", ""
    column_type, reason = _infer_type_from_values(column, is_event_column)
    # An empty or constant column keeps its type and is stored, because later rows may differ.
    if is_complete and values.empty:
        is_stored = column_type in ("link", "category", "text")
        return column_type if is_stored else "nothing", EMPTY_REASON
    if is_complete and len(values) == len(cells) > 1 and _is_constant(values):
        return column_type, "constant"
    return column_type, reason


def _infer_type_from_values(
    column: ColumnStatistics, is_event_column: bool
) -> tuple[ColumnType, str]:
    name = column.name
    words = column.words or [""]
    numbers = column.numbers
    if column.values.empty and words[-1] in TEXT_WORDS:
        return "text", ""
    if column.has_written_dates or _has_numeric_dates(column):
        return "date", ""
    if column.is_time_of_day:
        return ("time of day", "") if is_event_column else ("nothing", "it has no date")

    noun = next((word for word in reversed(words) if word not in _ID_SUFFIX_WORDS), "")
    is_link_or_code = noun in _LINK_WORDS or noun in CODE_WORDS
    is_quantity = words[0] in _QUANTITY_PREFIX_WORDS
    is_serial = is_identifier(name) or (words[-1] in _SERIAL_NUMBER_WORDS and not is_quantity)
    if (
        is_event_column
        and is_serial
        and not is_link_or_code
        and column.is_unique
        and len(column.values)
    ):
        return "event id", ""
    if numbers is not None and (is_quantity or not (is_link_or_code or is_identifier(name))):
        return "number", ""

    text = column.text
    cardinality = column.cardinality
    is_low_cardinality = column.is_low_cardinality
    if {*words} - {"name"} and {*words} <= _PERSONAL_NAME_WORDS | {"name"}:
        return "nothing", "it is a name"
    if noun in _LINK_WORDS and not is_low_cardinality:
        return "link", ""
    if is_identifier(name) and not is_low_cardinality and noun not in CODE_WORDS:
        return ("link", "") if cardinality < len(text) else ("nothing", "it looks like an id")
    if text.str.startswith("[").all() and len(text):
        return "nothing", "it holds lists"
    if (
        not is_low_cardinality
        and numbers is None
        and (words[-1] in TEXT_WORDS or text.str.len().mean() > FREE_TEXT_LENGTH)
    ):
        return "text", ""
    if cardinality > max(MAX_LOW_CARDINALITY, len(text) / 2):
        is_token = "name" not in words and text.str.fullmatch(r"\S*\d\S*").all()
        if is_event_column and is_token and cardinality == len(text):
            return "event id", ""
        return "nothing", "nearly every value is different"
    return "category", ""


def _is_plain_number(cells: pd.Series) -> bool:
    """A fast path for wide tables: numbers that vary, under a name that says nothing, as `f12`."""
    if not isinstance(cells.dtype, np.dtype) or cells.dtype.kind not in "iuf" or cells.empty:
        return False
    numbers = cells.to_numpy()
    return bool(
        _FEATURE_NAME.fullmatch(str(cells.name))
        and np.fmin.reduce(numbers) < np.fmax.reduce(numbers)
    )


def _is_display_name(column: ColumnStatistics) -> bool:
    """Whether the column names its rows, as the `Label` of a graph's nodes does."""
    is_named = column.words in (["label"], ["name"], ["display", "name"])
    return is_named and column.numbers is None and column.cardinality > max(2, len(column.text) / 2)


def _is_constant(values: pd.Series) -> bool:
    values = values if types.is_numeric_dtype(values) else to_text(values)
    return bool((values == values.iloc[0]).all())


def _has_numeric_dates(column: ColumnStatistics) -> bool:
    """Whether a column that is named as a date holds epoch times, `20250131` or day numbers."""
    if _DATE_WORDS.isdisjoint(column.words) or not len(column.finite_numbers):
        return False
    if np.median(column.finite_numbers) > 5 * MIN_EPOCH_SECONDS:
        return True
    # Other quantities reach the range of spreadsheet day numbers too, durations above all.
    is_duration = "date" not in column.words and bool({"time", "day", "step"} & {*column.words})
    return not is_duration and bool(column.times.median() > MIN_EPOCH_SECONDS)
