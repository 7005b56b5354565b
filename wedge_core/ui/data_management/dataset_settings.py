"""Rename or delete a dataset."""

import streamlit as st

from wedge_core.errors import WedgeError
from wedge_core.formatting import format_count
from wedge_core.ui.actions import create_callback, get_widget_value
from wedge_core.ui.data_management.task_results import set_task_result
from wedge_core.ui.messages import render_notice
from wedge_core.ui.page import PageContext
from wedge_core.ui.tab_state import select_dataset


def render_dataset_settings(context: PageContext) -> None:
    _render_rename_form(context)
    if context.has_role("admin"):
        _render_delete_form(context)
    else:
        st.caption("Only an admin can delete a dataset.")


def _render_rename_form(context: PageContext) -> None:
    dataset_id = context.snapshot.dataset_id
    key = f"new-name-{dataset_id}"

    def rename_dataset() -> None:
        if (name := get_widget_value(key)) != context.snapshot.name:
            context.workspace.datasets.rename_dataset(dataset_id, name)
            set_task_result(context.tab, "Renamed.")

    with (
        st.form(f"rename-{dataset_id}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("New name", context.snapshot.name, key=key)
        st.form_submit_button("Rename", on_click=create_callback(rename_dataset))


def _render_delete_form(context: PageContext) -> None:
    snapshot = context.snapshot
    key = f"confirm-name-{snapshot.dataset_id}"
    entries = snapshot.annotations.state
    render_notice(
        f"Deleting {snapshot.name} also deletes its "
        f"{format_count(len(entries['group']), 'group')}, "
        f"{format_count(len(entries['verdict']), 'verdict')} and "
        f"{format_count(len(snapshot.list_runs()), 'run')}. It cannot be undone.",
        "delete",
    )

    def delete_dataset() -> None:
        # The text may have changed since the render that enabled the button.
        if get_widget_value(key).strip() != snapshot.name:
            raise WedgeError("The name does not match, so nothing was deleted.")
        context.workspace.datasets.delete_dataset(snapshot.dataset_id)
        select_dataset(context.tab, None)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        typed_name = st.text_input("Type its name to confirm", key=key, live=True)
        st.button(
            "Delete for good",
            icon=":material/delete:",
            disabled=typed_name.strip() != snapshot.name,
            key=f"delete-dataset-{snapshot.dataset_id}",
            on_click=create_callback(delete_dataset),
        )
