"""Groups: which members carry each group's attention, shown to investigators as blame."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from wedge_core.data.labels import Group
from wedge_core.formatting import format_count, format_local_time
from wedge_core.models.ranking import get_critical_mask
from wedge_core.review.selection import EditedGroup, Selection
from wedge_core.review.tables import build_group_table
from wedge_core.store.event_log import Entry
from wedge_core.ui.account_table import create_drop_action, render_account_table
from wedge_core.ui.actions import create_callback, render_action_button
from wedge_core.ui.downloads import render_table_downloads
from wedge_core.ui.drafts import Draft, render_edit_popover
from wedge_core.ui.member_views import render_member_views
from wedge_core.ui.messages import render_notice
from wedge_core.ui.navigation import render_page_button, switch_page
from wedge_core.ui.notes import render_note_form, render_notes
from wedge_core.ui.page import PageContext, run_page
from wedge_core.ui.selectors import render_url_selector
from wedge_core.workspace.project import Project
from wedge_core.workspace.snapshot import ProjectSnapshot

LABEL_NAMES = {"suspicious": "suspicious", "fine": "looks fine"}


@dataclass(frozen=True, eq=False)
class GroupView:
    """One stored group under the current ranking.

    Attributes:
        entry: The group's latest entry in the event log.
        members: `id`, `rank` and `attention` by account index, most important first.
        has_attention: Whether the `attention` column is meaningful for this group.
    """

    key: str
    group: Group
    entry: Entry
    members: pd.DataFrame
    has_attention: bool

    @property
    def member_indices(self) -> np.ndarray:
        return self.members.index.to_numpy()


def render_groups_page(context: PageContext) -> None:
    snapshot = context.snapshot
    groups = snapshot.annotations.groups
    hidden_count = len(snapshot.annotations.state["group"]) - len(groups)
    if hidden_count:
        render_notice(
            "Hidden, because no member is in the present data: "
            f"{format_count(hidden_count, 'group')}. Nothing is deleted. "
            f"{snapshot.version.dataset_filter}",
            "hidden",
        )
    if groups:
        render_group(context, render_toolbar(context))
    elif hidden_count:
        render_page_button("data", "Widen the data, or restore a version")
    else:
        render_notice(
            "No groups yet. Save one, and this page shows which of its members Wedge blames."
        )
        render_page_button("map", "Lasso a group on the map")


def render_toolbar(context: PageContext) -> GroupView:
    """Render the group selector and its buttons, and return the selected group."""
    snapshot = context.snapshot
    titles = {
        key: (
            f"{group.name} · {format_count(len(group.members), 'account')} · "
            f"{LABEL_NAMES[group.label]}"
        )
        for key, group in reversed(snapshot.annotations.groups.items())
    }
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        view = build_group_view(snapshot, render_url_selector("group", titles))
        render_edit_popover(
            context,
            view.key,
            view.entry.revision,
            partial(render_group_fields, view.group),
            partial(save_group_fields, view),
        )
        st.button(
            "Change members",
            key=f"change-members-{view.key}",
            icon=":material/lasso_select:",
            on_click=create_callback(edit_members_on_map, context, view),
        )
        render_action_button(
            context,
            "Delete",
            lambda project: project.labelling.delete_group(view.key, view.entry.revision),
            key=f"delete-group-{view.key}",
            icon=":material/delete:",
            help="Undo brings it back.",
        )
        with st.popover("Export", icon=":material/download:"):
            render_table_downloads(
                context, "Groups with attention", "groups", partial(build_group_table, snapshot)
            )
    return view


def build_group_view(snapshot: ProjectSnapshot, key: str) -> GroupView:
    annotations = snapshot.annotations
    group = annotations.groups[key]
    members = snapshot.ranked.get_group_attention(group, snapshot.labels)
    has_attention = (
        group.label == "suspicious"
        and snapshot.ranked.is_supervised
        and snapshot.labels.is_active(np.sort(members.index))
    )
    if not has_attention:
        members = members.sort_values("rank")
    return GroupView(key, group, annotations.state["group"][key], members, has_attention)


def render_group(context: PageContext, view: GroupView) -> None:
    snapshot = context.snapshot
    chart_column, side_column = st.columns([58, 42], gap="medium")
    with chart_column:
        network_history = render_member_views(
            context,
            f"{view.key}/{view.entry.revision}",
            view.member_indices,
            view.members["attention"] if view.has_attention else None,
        )
    with side_column, st.container(key="beside", gap="xsmall"):
        summary = summarize_attention(snapshot, view)
        if missing_count := view.group.missing_count:
            missing = format_count(missing_count, "more member")
            summary = f"Not in the present data: {missing}. {summary}"
        render_notice(summary, "group")
        ticked_index = render_member_table(context, view)
        inspected_node = network_history.inspected_node
        if ticked_index is not None:
            render_reasons(snapshot, ticked_index)
        elif inspected_node is not None and inspected_node < len(snapshot.dataset.accounts):
            render_reasons(snapshot, inspected_node)
        else:
            render_reasons(snapshot, view.member_indices[0])
        saved_at = format_local_time(view.entry.time)
        st.text(f"Saved by {view.entry.author}, {saved_at}. {view.group.note}".rstrip())
        render_note_form(context, f"group:{view.key}")
        render_notes(snapshot.annotations.get_notes(f"group:{view.key}"))


def summarize_attention(snapshot: ProjectSnapshot, view: GroupView) -> str:
    """Say how the group's attention is distributed, or why it has none."""
    if view.group.label == "fine":
        return (
            "These accounts teach Wedge what is normal. Any that still rank high are worth a "
            "second look."
        )
    sorted_indices = np.sort(view.member_indices)
    if not snapshot.labels.is_active(sorted_indices):
        if snapshot.labels.is_incomplete(sorted_indices):
            return "The bad account could well be one of those, so this group does not count now."
        return "This group holds most of the accounts, so it singles nobody out and does not count."
    attention = view.members["attention"].to_numpy()
    if not attention.any():
        return "Every member is cleared or looks fine, so this group no longer counts."
    trained_groups = snapshot.ranked.suspicious_groups
    is_trained = any(group.members == view.group.members for group in trained_groups)
    if not (view.has_attention and is_trained):
        return (
            "The current run has not learned from this group yet. Retrain to see who carries its "
            "blame."
        )
    critical_count = int(get_critical_mask(attention).sum())
    summary = (
        f"{critical_count:,} of {format_count(len(attention), 'member')} "
        f"{'carries' if critical_count == 1 else 'carry'} at least half of the blame."
    )
    quality = snapshot.run.quality if snapshot.run else None
    if quality and view.group in [trained_groups[index] for index in quality.misfits]:
        summary += " No other group explains this one: it is a mistake, or a new kind of fraud."
    return summary


def render_member_table(context: PageContext, view: GroupView) -> int | None:
    """Return the index of the member that was ticked last."""
    verdicts = context.snapshot.verdicts
    table = view.members.round({"attention": 3}).assign(
        verdict=[verdicts.get(account_id, "") for account_id in view.members["id"].tolist()]
    )
    return render_account_table(
        context,
        view.key,
        table if view.has_attention else table.drop(columns="attention"),
        [create_drop_action(partial(drop_members, view))],
        max_height=270,
        has_verdict_buttons=True,
        reports_last_tick=True,
    )


def render_reasons(snapshot: ProjectSnapshot, account_index: int) -> None:
    account_id = snapshot.dataset.accounts[account_index]
    rank = snapshot.ranking.ranks[account_index]
    (reasons,) = snapshot.ranked.get_reasons(np.array([account_index]))
    adverse_reasons = [reason.text for reason in reasons if reason.weight >= 0]
    st.text("\n".join([f"Why {account_id} ranks {rank:,}:", *adverse_reasons[:2]]))


def render_group_fields(group: Group, draft: Draft) -> None:
    st.text_input("Name", group.name, key=draft.get_widget_key("name"))
    st.text_area("Description", group.note, key=draft.get_widget_key("note"))
    st.radio(
        "Label",
        list(LABEL_NAMES),
        list(LABEL_NAMES).index(group.label),
        LABEL_NAMES.__getitem__,
        horizontal=True,
        key=draft.get_widget_key("label"),
    )


def save_group_fields(view: GroupView, project: Project, draft: Draft) -> None:
    values = {field: draft.get_value(field) for field in ("name", "note", "label")}
    project.labelling.edit_group(view.key, replace(view.group, **values), draft.base_revision)


def drop_members(view: GroupView, project: Project, account_ids: list[str]) -> None:
    dropped_ids = set(account_ids)
    remaining_ids = tuple(member for member in view.group.members if member not in dropped_ids)
    group = replace(view.group, members=remaining_ids)
    project.labelling.edit_group(view.key, group, view.entry.revision)


def edit_members_on_map(context: PageContext, view: GroupView) -> None:
    group = view.group
    absent_ids = context.snapshot.annotations.find_absent_ids(view.entry.value["members"])
    edited_group = EditedGroup(
        view.key, group.label, view.entry.revision, tuple(sorted(absent_ids))
    )
    context.tab.set_selection(
        Selection(np.sort(view.member_indices), group.name, group.note, edited_group=edited_group)
    )
    switch_page("map")


run_page(render_groups_page, topics=("groups", "verdicts", "notes", "quality"))
