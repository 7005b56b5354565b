"""Save the selection as a new group, or as the new members of the group being edited."""

from dataclasses import replace
from functools import partial

import streamlit as st

from wedge_core.data.labels import Group, GroupLabel
from wedge_core.errors import ConflictError
from wedge_core.formatting import format_count
from wedge_core.review.selection import EditedGroup, Selection
from wedge_core.ui.actions import get_widget_value, render_action_button
from wedge_core.ui.messages import render_notice
from wedge_core.ui.navigation import switch_page
from wedge_core.ui.page import PageContext
from wedge_core.workspace.project import Project


def render_group_form(context: PageContext) -> None:
    """The buttons save the selection that they were rendered with, so nothing unseen is saved."""
    if not context.has_role("analyst"):
        return
    selection = context.tab.selection
    fields = {"name": selection.name, "note": selection.note}
    for column, (field, value) in zip(st.columns(2), fields.items(), strict=True):
        column.text_input(
            field.capitalize(),
            value,
            key=f"{field}-{selection.serial}",
            placeholder=f"{field.capitalize()} (optional)",
            label_visibility="collapsed",
            persist_state="session",
        )
    if selection.edited_group:
        render_notice(
            f"You are changing the members of “{selection.name}”. Clear leaves it as it was.",
            "edit",
        )
        render_action_button(
            context,
            "Save changes",
            partial(_save_edited_group, context, selection, selection.edited_group),
            key=f"save-changes-{selection.serial}",
            type="primary",
            width="stretch",
        )
        return
    suspicious_column, fine_column = st.columns(2)
    with suspicious_column:
        render_action_button(
            context,
            "Save as suspicious",
            partial(_save_new_group, context, selection, "suspicious"),
            key=f"save-suspicious-{selection.serial}",
            type="primary",
            width="stretch",
            help="At least one of these accounts is bad. Wedge works out which.",
        )
    with fine_column:
        render_action_button(
            context,
            "Save as looks fine",
            partial(_save_new_group, context, selection, "fine"),
            key=f"save-fine-{selection.serial}",
            width="stretch",
            help="None of these accounts seems bad.",
        )


def _save_new_group(
    context: PageContext, selection: Selection, label: GroupLabel, project: Project
) -> None:
    group = _read_group(context, selection, label)
    project.labelling.add_groups([group], selection.suggestion_key)
    _confirm_saved(context, group)


def _save_edited_group(
    context: PageContext, selection: Selection, edited_group: EditedGroup, project: Project
) -> None:
    group = _read_group(context, selection, edited_group.label)
    try:
        project.labelling.edit_group(edited_group.key, group, edited_group.base_revision)
    except ConflictError:
        # The error reports the colleague's change, so a second save overwrites it knowingly.
        # If the group was deleted, the selection can be saved as a new one.
        latest = project.desk().annotations
        rebased = replace(edited_group, base_revision=latest.revision)
        is_stored = edited_group.key in latest.state["group"]
        context.tab.set_selection(replace(selection, edited_group=rebased if is_stored else None))
        raise
    _confirm_saved(context, group)
    switch_page("groups", {"group": edited_group.key})


def _read_group(context: PageContext, selection: Selection, label: GroupLabel) -> Group:
    """Read the fields at the time of the click, because text may arrive together with it."""
    name = get_widget_value(f"name-{selection.serial}")
    note = get_widget_value(f"note-{selection.serial}")
    return replace(selection, name=name, note=note).to_group(context.snapshot.dataset, label)


def _confirm_saved(context: PageContext, group: Group) -> None:
    label = "suspicious" if group.label == "suspicious" else "looking fine"
    context.tab.set_selection(None)
    context.tab.add_toast(f"Saved {format_count(len(group.members), 'account')} as {label}.")
