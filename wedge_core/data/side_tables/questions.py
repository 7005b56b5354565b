"""Ask which reading of a side table is meant."""

from collections.abc import Iterable, Mapping

import pandas as pd

from wedge_core.data.tables import to_text
from wedge_core.errors import AmbiguousInputError, Choice

_EVIDENCE_ROW_COUNT = 5
_MAX_EVIDENCE_COLUMN_COUNT = 8


def create_choice(table_name: str, label: str, options: Mapping[str, str]) -> Choice:
    """Return the choice that sets `options`, which are fields of `SideTableSchema`."""
    side_schema = {f"{table_name}.{option}": value for option, value in options.items()}
    return Choice(label, {"side_schema": side_schema})


def create_question(
    table_name: str,
    table: pd.DataFrame,
    question: str,
    options_by_label: Mapping[str, Mapping[str, str]],
    columns: Iterable[str],
) -> AmbiguousInputError:
    """Return the error that asks `question`, with the first cells of `columns` as evidence."""
    choices = [create_choice(table_name, *choice) for choice in options_by_label.items()]
    evidence = {
        name: to_text(table[name].head(_EVIDENCE_ROW_COUNT)).tolist()
        for name in list(columns)[:_MAX_EVIDENCE_COLUMN_COUNT]
    }
    return AmbiguousInputError(question, choices, evidence)
