"""Convert Python values, from JSON, sheets, queries and graphs, to typed columns."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

# Floats hold every integer below this.
MAX_EXACT_INTEGER = 2**53
CONTROL_CHARACTERS = r"[\x00-\x08\x0e-\x1f\x7f]"


def to_typed_series(values: Sequence[Any]) -> pd.Series:
    """Return numbers, datetimes or else text. Large integers are text, so that no id is rounded."""
    value_types = set(map(type, values)) - {type(None)}
    if value_types <= {int, float, Decimal} and (
        value_types == {float}
        or all(abs(value) < MAX_EXACT_INTEGER for value in values if value and value == value)
    ):
        return pd.Series(values, dtype=float if value_types - {int} else "Int64")
    if value_types <= {date, datetime}:
        return pd.to_datetime(pd.Series(values, dtype=object), utc=True, errors="coerce")
    cells = values if value_types == {str} else list(map(format_cell, values))
    try:
        return pd.Series(cells, dtype="str")
    except UnicodeEncodeError:
        # A lone surrogate, as in a truncated emoji, is valid JSON but not valid UTF-8.
        return pd.Series(
            [cell and cell.encode(errors="replace").decode() for cell in cells], dtype="str"
        )


def format_cell(value: object) -> str:
    """Return `value` as text: "" for None, JSON for a list, and `7` for 7.0."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        # Scientific notation marks a float that may have lost digits.
        return str(int(value)) if abs(value) < MAX_EXACT_INTEGER else format_rounded_number(value)
    if isinstance(value, Decimal) and value.is_finite():
        return str(int(value)) if value == int(value) else f"{value:f}"
    if isinstance(value, list | tuple | np.ndarray):
        return json.dumps(value, default=_to_json_value)
    if isinstance(value, bytes | bytearray | memoryview):
        return _format_binary(bytes(value))
    return "" if value is None else str(value)


def format_rounded_number(value: float) -> str:
    """Return text such as `4.1E+15`, which is valid as a number and rejected as an id."""
    return np.format_float_scientific(value, trim="0").upper()


def _format_binary(value: bytes) -> str:
    """Decode `value` if it is UTF-8 without control characters, or else spell it in hexadecimal."""
    with suppress(UnicodeDecodeError):
        if not re.search(CONTROL_CHARACTERS, text := value.decode()):
            return text
    return f"0x{value.hex()}"


def _to_json_value(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
