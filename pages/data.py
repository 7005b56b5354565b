"""Data: load a sample or a new dataset, and choose or maintain a stored one."""

import streamlit as st

from wedge_core.data.samples import SAMPLES
from wedge_core.errors import DamagedFileError, DatabaseUnavailableError, WedgeError
from wedge_core.formatting import format_count, format_local_time
from wedge_core.ui.actions import create_callback, get_widget_value, set_widget_value
from wedge_core.ui.data_management.dataset_settings import render_dataset_settings
from wedge_core.ui.data_management.field_labels import (
    FILTER_TASK,
    IMPORT_TASK,
    REFRESH_TASK,
    SIDE_TABLE_TASK,
    VERDICT_TASK,
    format_message,
)
from wedge_core.ui.data_management.filter_form import render_filter_form
from wedge_core.ui.data_management.importer import render_importer
from wedge_core.ui.data_management.profile_view import render_profile
from wedge_core.ui.data_management.refresh_form import render_refresh_form
from wedge_core.ui.data_management.side_table_form import render_side_table_form
from wedge_core.ui.data_management.task_results import render_task_result
from wedge_core.ui.data_management.verdict_importer import render_verdict_importer
from wedge_core.ui.data_management.version_history import render_version_history
from wedge_core.ui.messages import render_error, render_notice
from wedge_core.ui.navigation import switch_page
from wedge_core.ui.page import (
    PageContext,
    WorkspaceContext,
    open_current_project,
    run_workspace_page,
)
from wedge_core.ui.tab_state import select_dataset
from wedge_core.workspace.project import Project
from wedge_core.workspace.snapshot import ProjectSnapshot

_SAMPLE_DESCRIPTIONS = {
    "marketplace": (
        "Marketplace reviews",
        "Paid-review rings hide among shoppers, fan clubs and flash sales.",
    ),
    "payments": (
        "Payment network",
        "Mules, cycles and structuring hide among payroll, rent and savings clubs.",
    ),
}
_TASK_KEY = "data-task"
_PROFILE_TASK = "Profile"
_MAINTENANCE_TASKS = {
    _PROFILE_TASK: render_profile,
    REFRESH_TASK: render_refresh_form,
    SIDE_TABLE_TASK: render_side_table_form,
    FILTER_TASK: render_filter_form,
    VERDICT_TASK: render_verdict_importer,
    "Versions": render_version_history,
    "Rename or delete": render_dataset_settings,
}


def render_data_page(context: WorkspaceContext) -> None:
    left, right = st.columns([2, 3], gap="large")
    with left:
        project_context = _render_current_dataset(context)
        if context.has_role("analyst"):
            _render_samples(context, is_primary=project_context is None)
    with right, st.container(gap="xsmall"):
        _render_task(context, project_context)


def _render_current_dataset(context: WorkspaceContext) -> PageContext | None:
    """Return the context of the tab's dataset, or None if there is none or it is damaged."""
    try:
        project = open_current_project(context)
    except DamagedFileError as error:
        _render_dataset_picker(context, None)
        render_error(str(error), "damage")
        return None
    if project is None:
        st.header("Point at a group. Wedge finds who is to blame.")
        st.markdown(
            "1. **Load** a sample, or your own reviews or transactions.\n"
            "2. **Lasso** accounts on the map that look wrong, and save them as suspicious.\n"
            "3. **Work down the queue** that Wedge learns from them, a second later."
        )
        return None
    snapshot = project.desk()
    _render_dataset_picker(context, project)
    st.text(_describe_dataset(snapshot))
    return PageContext(
        workspace=context.workspace,
        tab=context.tab,
        role=context.role,
        project=project,
        snapshot=snapshot,
    )


def _render_dataset_picker(context: WorkspaceContext, project: Project | None) -> None:
    """`project` is None if the tab's dataset cannot be opened."""
    st.subheader("Your datasets")
    records = reversed(context.workspace.datasets.list_records())
    names = {record.id: record.name for record in records}
    dataset_id = context.tab.dataset_id
    # A selectbox keeps its label and value while its key is unchanged.
    key = f"dataset-{dataset_id}-{hash(tuple(names.values()))}"
    with st.container(horizontal=True):
        st.selectbox(
            "Dataset",
            names,
            list(names).index(dataset_id) if dataset_id in names else None,
            names.__getitem__,
            key=key,
            label_visibility="collapsed",
            on_change=create_callback(lambda: select_dataset(context.tab, get_widget_value(key))),
        )
        st.button("Open", disabled=project is None, on_click=create_callback(switch_page, "map"))


def _describe_dataset(snapshot: ProjectSnapshot) -> str:
    dataset = snapshot.dataset
    version = snapshot.version
    account_count = format_count(len(dataset.accounts), "account")
    event_count = format_count(len(dataset.event_store), "event")
    lines = [
        f"{account_count} and {event_count}. {version.dataset_filter}",
        str(dataset.schema),
        f"Last changed by {version.author}, {format_local_time(version.time)}. "
        f"Last import: {version.report}",
        *map(format_message, version.report.notes),
    ]
    return "\n".join(lines)


def _render_samples(context: WorkspaceContext, is_primary: bool) -> None:
    st.subheader("Try a sample")
    for name, (title, description) in _SAMPLE_DESCRIPTIONS.items():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            options = {}
            with st.container(gap="xsmall"):
                st.markdown(f"**{title}**  \n{description}")
                if name == "payments" and st.checkbox(
                    "With logins, which reveal account takeovers"
                ):
                    options = {"with_logins": True}
            if st.button(
                f"Load {name}", type="primary" if is_primary else "secondary", key=f"load-{name}"
            ):
                with st.spinner("Generating…"):
                    sample = SAMPLES[name](**options)
                    dataset_name = f"{title}{' with logins' if options else ''} (sample)"
                    project = context.workspace.add(dataset_name, sample.build_dataset())
                    project.labelling.set_truth(sample.truth.set_index("id")["bad"] == 1)
                select_dataset(context.tab, project.id)
                switch_page("map")


def _render_task(context: WorkspaceContext, project_context: PageContext | None) -> None:
    if not context.has_role("analyst"):
        render_notice("As a viewer you can look at everything, but change nothing.")
        if project_context:
            render_profile(project_context)
        return
    task = IMPORT_TASK
    if project_context is None:
        st.subheader("Load your own")
    else:
        st.session_state.setdefault(_TASK_KEY, IMPORT_TASK)
        task = (
            st.segmented_control(
                "Task",
                [IMPORT_TASK, *_MAINTENANCE_TASKS],
                required=True,
                label_visibility="collapsed",
                key=_TASK_KEY,
            )
            or IMPORT_TASK
        )
    render_task_result(context.tab)
    try:
        if project_context and task != IMPORT_TASK:
            _MAINTENANCE_TASKS[task](project_context)
        elif render_importer(context):
            set_widget_value(_TASK_KEY, _PROFILE_TASK)
            st.rerun()
    except DatabaseUnavailableError:
        raise
    except WedgeError as error:
        render_error(format_message(error, task), "data")


run_workspace_page(render_data_page)
