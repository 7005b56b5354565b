"""Choose a known outcome, what to take it as, and which of its values mean fraud."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import pandas as pd
import streamlit as st

from wedge_core.data.column_names import is_outcome
from wedge_core.data.outcomes import OutcomeValues, UnnamedOutcomeError
from wedge_core.ui.data_management.corrections import Corrections
from wedge_core.ui.data_management.field_labels import IMPORT_TASK, format_message
from wedge_core.ui.data_management.task_results import set_task_result
from wedge_core.ui.tab_state import get_tab_state
from wedge_core.ui.training.outcome_form import render_outcome_values
from wedge_core.workspace.services.datasets import OutcomeOption

_USAGE_LABELS = {
    "truth": "Truth, to measure against",
    "fraud": "Verdicts: 1 is fraud",
    "verdicts": "Verdicts: 1 is fraud, 0 is cleared",
}


def render_outcome_fields(
    columns: Mapping[str, pd.Series], table_names: list[str], corrections: Corrections
) -> OutcomeOption | None:
    """Offer the unused `columns` and the side tables of outcomes, if there are any."""
    if not (columns or table_names):
        return None
    names = [*table_names, *sorted(columns, key=lambda name: not is_outcome(name))]
    left, right = st.columns(2)
    with left:
        name = corrections.render_selectbox(
            "outcome_column",
            "Known outcome",
            list(dict.fromkeys(names)),
            None,
            placeholder="None",
            help="A column such as is_fraud, or a side table. It is never used as evidence.",
        )
    with right:
        usage = corrections.render_labelled_selectbox(
            "outcome_usage", "Take it as", _USAGE_LABELS, "truth", disabled=not name
        )
    if not name:
        return None
    if name in table_names:
        return OutcomeOption(name, usage)
    return OutcomeOption(name, usage, render_named_values(columns[name], corrections))


def render_named_values(cells: pd.Series, corrections: Corrections) -> OutcomeValues | None:
    """Ask which values mean fraud, unless `cells`, the first of a column, have the usual ones."""
    corrections.values["outcome_name"] = cells.name
    value_counts = corrections.values.get(f"outcome_values.{cells.name}")
    if value_counts:
        cells = pd.Series(list(value_counts), name=cells.name).repeat(list(value_counts.values()))
    key = corrections.get_widget_key("outcome-values", cells.name)
    return render_outcome_values(cells.reset_index(drop=True), key)


@contextmanager
def remember_outcome_values(corrections: Corrections) -> Iterator[None]:
    """Rerun the page to offer the values of the whole column, if the block finds unnamed ones."""
    try:
        yield
    except UnnamedOutcomeError as error:
        field_name = f"outcome_values.{corrections.values.get('outcome_name')}"
        if corrections.values.get(field_name) == error.value_counts:
            raise
        corrections.values[field_name] = error.value_counts
        set_task_result(get_tab_state(), format_message(error, IMPORT_TASK))
        st.rerun()
