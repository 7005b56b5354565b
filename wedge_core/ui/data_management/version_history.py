"""List the versions of a dataset's data, and restore one."""

import streamlit as st

from wedge_core.formatting import format_count
from wedge_core.ui.actions import render_inline_button
from wedge_core.ui.data_management.task_results import run_task
from wedge_core.ui.downloads import render_table_downloads
from wedge_core.ui.page import PageContext
from wedge_core.ui.tables import render_table

_MAX_EVENTS_SHOWN = 1000


def render_version_history(context: PageContext) -> None:
    versions = context.workspace.versions
    latest = context.snapshot.version.number
    render_table(versions.list_versions(context.project.id), 240)
    st.caption("Restoring a version brings back its events, attributes and period. Labels stay.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.selectbox(
            "Version", range(latest, 0, -1), min(1, latest - 1), key=f"version-{latest}", width=140
        )
        is_submitted = render_inline_button(
            f"Restore version {number}",
            type="primary",
            disabled=number == latest,
            key=f"restore-version-{number}",
        )

    def restore_version() -> str:
        versions.restore_version(context.project.id, number).jobs.start_preparation()
        return f"The data is that of version {number} again."

    if is_submitted:
        run_task(context.tab, "Restoring…", restore_version)
    render_replaced_events(context, number)


def render_replaced_events(context: PageContext, version: int) -> None:
    """List the stored events that `version` replaced with corrections, if any."""
    events = context.workspace.versions.get_replaced_events(context.project.id, version)
    if len(events):
        with st.expander(f"Version {version} corrected {format_count(len(events), 'event')}"):
            st.caption("These are the rows as they were stored before.")
            render_table(events.head(_MAX_EVENTS_SHOWN), 210)
            render_table_downloads(context, "All replaced events", "replaced", lambda: events)
