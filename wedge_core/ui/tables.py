"""Tables sized to their rows."""

from typing import Any

import pandas as pd
import streamlit as st

_ROW_HEIGHT = 28
_HEADER_HEIGHT = 38


def get_table_options(table: pd.DataFrame, max_height: int) -> dict[str, Any]:
    """Return `st.dataframe` options that fit the height to the rows, up to `max_height` pixels."""
    height = min(max_height, _HEADER_HEIGHT + _ROW_HEIGHT * max(len(table), 1))
    return {"hide_index": True, "row_height": _ROW_HEIGHT, "height": height}


def render_table(table: pd.DataFrame, max_height: int = 420, **options: Any) -> Any:
    return st.dataframe(table, **get_table_options(table, max_height), **options)
