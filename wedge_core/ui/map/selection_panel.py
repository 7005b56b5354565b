"""The side panel for a selection: its distinctive features, its network and its members."""

from functools import partial

import numpy as np
import streamlit as st

from wedge_core.formatting import format_count
from wedge_core.review.tables import build_member_table
from wedge_core.ui.account_table import TableAction, render_account_table
from wedge_core.ui.actions import create_callback, render_action_button
from wedge_core.ui.claims import format_claim_suffix, render_claim_buttons
from wedge_core.ui.map.group_form import render_group_form
from wedge_core.ui.navigation import open_account_page
from wedge_core.ui.network.history import get_network_history
from wedge_core.ui.network.view import render_network
from wedge_core.ui.page import PageContext
from wedge_core.ui.tables import render_table
from wedge_core.workspace.project import Project

_MAX_LISTED_MEMBERS = 2000
_DISTINCTIVE_FEATURE_COUNT = 4


def render_selection_panel(context: PageContext) -> None:
    account_indices = context.tab.selection.account_indices
    ranks = context.snapshot.ranking.ranks
    ranked_indices = account_indices[np.argsort(ranks[account_indices])]
    _render_header(context)
    _render_description(context)
    render_group_form(context)
    _render_distinctive_features(context, ranked_indices)
    network_tab, members_tab = st.tabs(["Network", "Members"])
    with network_tab:
        _render_selection_network(context, ranked_indices)
    with members_tab:
        _render_members(context, ranked_indices)


def _render_header(context: PageContext) -> None:
    selection = context.tab.selection
    with st.container(horizontal=True, vertical_alignment="center"):
        title = f"{format_count(selection.account_count, 'account')} selected"
        st.subheader(title, width="stretch")
        if selection.account_count == 1:
            account_id = context.snapshot.dataset.accounts[selection.account_indices[0]]
            st.button("Open card", on_click=create_callback(open_account_page, context, account_id))
        if selection.suggestion_key:
            render_action_button(
                context,
                "Dismiss",
                partial(_dismiss_suggestion, context, selection.suggestion_key),
                key=f"dismiss-suggestion-{selection.suggestion_key}",
                help="Not worth a label. It will not be suggested again.",
            )
        st.button(
            "Back" if selection.suggestion_key else "Clear",
            on_click=create_callback(context.tab.set_selection, None),
            type="tertiary",
            icon=":material/close:",
        )


def _render_description(context: PageContext) -> None:
    """Render a suggestion's evidence and claim, or the id of a single account."""
    selection = context.tab.selection
    snapshot = context.snapshot
    if not selection.suggestion_key and selection.account_count > 1:
        return
    description = selection.note or snapshot.dataset.accounts[selection.account_indices[0]]
    subjects = [f"suggestion:{selection.suggestion_key}"] if selection.suggestion_key else []
    claim_suffix = "".join(format_claim_suffix(context, subject) for subject in subjects)
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
        st.text(description + claim_suffix, width="stretch")
        render_claim_buttons(context, subjects)


def _render_distinctive_features(context: PageContext, account_indices: np.ndarray) -> None:
    statistics = context.snapshot.study.feature_statistics
    table = statistics.compare_with_population(account_indices, _DISTINCTIVE_FEATURE_COUNT)
    if table.empty:
        st.caption("Nothing clearly sets these accounts apart from everyone else.")
    else:
        render_table(table.set_axis(["What sets them apart", "These", "Everyone"], axis=1))


def _render_selection_network(context: PageContext, ranked_indices: np.ndarray) -> None:
    key = "selection-network"
    # The subject changes with the members, but not with their order, which every run changes.
    subject = f"{context.tab.selection.serial}/{len(ranked_indices)}/{ranked_indices.sum()}"
    history = get_network_history(key, context, subject, ranked_indices)
    render_network(
        key,
        context,
        history,
        ranked_indices,
        "max(15rem, 100vh - 38.5rem)",
        on_drop=partial(_drop_accounts, context),
    )


def _render_members(context: PageContext, ranked_indices: np.ndarray) -> None:
    snapshot = context.snapshot
    listed_indices = ranked_indices[:_MAX_LISTED_MEMBERS]
    event_counts = snapshot.study.event_index.event_counts[listed_indices]
    table = build_member_table(snapshot, listed_indices).assign(events=event_counts)
    if len(listed_indices) < len(ranked_indices):
        st.caption(f"The {_MAX_LISTED_MEMBERS:,} that rank highest.")
    subject = f"selection-{context.tab.selection.serial}"
    drop_action = TableAction(
        "Drop ticked members",
        lambda _, ids: _drop_accounts(context, snapshot.dataset.find_account_indices(ids)),
    )
    render_account_table(context, subject, table, [drop_action], max_height=220)


def _drop_accounts(context: PageContext, account_indices: np.ndarray) -> None:
    context.tab.set_selection(context.tab.selection.apply_gesture(account_indices, "remove"))


def _dismiss_suggestion(context: PageContext, suggestion_key: str, project: Project) -> None:
    project.labelling.dismiss_suggestion(suggestion_key)
    context.tab.set_selection(None)
