"""Ask which values of an outcome column mean fraud, if they do not say so themselves."""

import pandas as pd
import streamlit as st

from wedge_core.data.outcomes import OutcomeValues, UnnamedOutcomeError, parse_outcomes
from wedge_core.formatting import format_count
from wedge_core.ui.widget_keys import build_widget_key

# For `replace_flags`.
OUTCOME_FIELD_LABELS = {"bad-value": "Means fraud", "good-value": "Means no fraud"}
_MAX_OPTION_COUNT = 100


def render_outcome_values(cells: pd.Series, key: str) -> OutcomeValues | None:
    """Return the user's choice, or without drawing anything None if `cells` need none."""
    try:
        parse_outcomes(cells, "", unknown_values=["unsure"])
    except UnnamedOutcomeError as error:
        counts = error.value_counts
    else:
        return None
    bad, good = (
        container.multiselect(
            label,
            list(counts)[:_MAX_OPTION_COUNT],
            format_func=lambda value: f"{value} ({format_count(counts[value], 'row')})",
            placeholder="Choose a value",
            select_all=False,
            key=build_widget_key(f"{key}-{flag}", str(cells.name)),
        )
        for container, (flag, label) in zip(
            st.columns(2), OUTCOME_FIELD_LABELS.items(), strict=True
        )
    )
    st.caption("Look up what these values mean in your system. Any other counts as unknown.")
    return OutcomeValues(bad, good)
