"""Edit a dataset's filter: its ignored columns, muted values and period."""

import pandas as pd
import streamlit as st

from wedge_core.data.filters import DatasetFilter
from wedge_core.errors import ConflictError
from wedge_core.ui.data_management.task_results import run_task
from wedge_core.ui.page import PageContext

_BASE_VERSION_KEY = "filter_base_version"
_SUBMISSION_COUNT_KEY = "filter_submission_count"
# In a dataset without dates, a larger time is taken for a Unix timestamp rather than a step.
_MAX_STEP_NUMBER = 1e8


def render_filter_form(context: PageContext) -> None:
    """Render the Narrow form. Its fields keep their text if a colleague changes the data."""
    snapshot = context.snapshot
    state = context.tab.dataset_state
    current = snapshot.version.dataset_filter
    has_dates = snapshot.dataset.has_dates
    columns = context.workspace.versions.list_optional_columns(snapshot.dataset_id)
    # A successful submission changes the keys, so that the fields show the filter as stored.
    key = f"filter-{snapshot.dataset_id}-{state.get(_SUBMISSION_COUNT_KEY, 0)}"
    if f"{key}-mute" not in st.session_state:
        state[_BASE_VERSION_KEY] = snapshot.version.number
    with st.form(key, border=False):
        ignored_columns = st.multiselect(
            "Leave out",
            list(dict.fromkeys([*columns, *current.ignore])),
            current.ignore,
            placeholder="Protected traits, or columns filled in after the outcome",
            select_all=False,
            key=f"{key}-ignore",
        )
        muted_text = st.text_area(
            "Mute, one to a line",
            "\n".join(current.mute),
            placeholder="Your own treasury account, a best-seller, the office's address",
            help=(
                "Accounts, items or link values known to be good. Their links are no longer "
                "evidence."
            ),
            key=f"{key}-mute",
        )
        bounds = {"From": current.since, "Until": current.until}
        since, until = (
            container.text_input(
                label,
                _format_bound(bounds[label], has_dates),
                placeholder="2025, 2025-01 or 2025-01-31" if has_dates else "any",
                key=f"{key}-{label.lower()}",
            )
            for container, label in zip(st.columns(2), bounds, strict=True)
        )
        st.caption("Nothing is deleted, and every run records what was left out and muted.")
        if not st.form_submit_button("Apply", type="primary"):
            return

    def submit_filter() -> str:
        muted_values = list(filter(None, map(str.strip, muted_text.splitlines())))
        dataset_filter = context.workspace.versions.parse_filter(
            snapshot.dataset_id, ignored_columns, muted_values, since, until
        )
        try:
            message = apply_dataset_filter(context, dataset_filter, state[_BASE_VERSION_KEY])
        except ConflictError:
            # The user now sees the newer version, so a second Apply may replace it.
            state[_BASE_VERSION_KEY] = snapshot.version.number
            raise
        state[_SUBMISSION_COUNT_KEY] = state.get(_SUBMISSION_COUNT_KEY, 0) + 1
        return message

    run_task(context.tab, "Applying…", submit_filter)


def apply_dataset_filter(
    context: PageContext, dataset_filter: DatasetFilter, base_version: int
) -> str:
    """Store `dataset_filter` as the version after `base_version`, and return its description."""
    versions = context.workspace.versions
    versions.set_filter(context.project.id, dataset_filter, base_version).jobs.start_preparation()
    return str(dataset_filter) or "All events and columns are in use."


def _format_bound(time: float | None, has_dates: bool) -> str:
    """Format a bound of the period as text that parses back to the same bound."""
    if time is None:
        return ""
    if not has_dates and time <= _MAX_STEP_NUMBER:
        return f"{time:.15g}"
    timestamp = str(pd.Timestamp(int(time), unit="s"))
    return timestamp.removesuffix(" 00:00:00").removesuffix(" 23:59:59")
