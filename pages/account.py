"""Account: one account's card, its network, its events and the accounts most similar to it."""

from dataclasses import replace

import numpy as np
import streamlit as st

from wedge_core.evidence.side_rows import build_timeline_table
from wedge_core.formatting import format_count, format_number
from wedge_core.review.cards import AccountCard, build_cards
from wedge_core.review.reports import render_card_html
from wedge_core.review.selection import Selection, find_account
from wedge_core.review.tables import build_member_table
from wedge_core.store.records import Run
from wedge_core.ui.account_table import TableAction, render_account_table
from wedge_core.ui.actions import (
    create_callback,
    get_widget_value,
    render_action_button,
    set_widget_value,
)
from wedge_core.ui.claims import can_claim
from wedge_core.ui.components import mount_component
from wedge_core.ui.messages import render_notice
from wedge_core.ui.navigation import open_account_page, open_case_page, switch_page
from wedge_core.ui.network.account_explorer import render_account_explorer
from wedge_core.ui.notes import render_note_form
from wedge_core.ui.page import PageContext, run_page
from wedge_core.ui.report_button import render_report_button
from wedge_core.ui.tables import render_table
from wedge_core.ui.verdict_buttons import render_verdict_buttons
from wedge_core.ui.widget_keys import build_widget_key
from wedge_core.workspace.project import Project
from wedge_core.workspace.snapshot import ProjectSnapshot

MAX_EVENT_ROWS = 10_000
SIMILAR_ACCOUNT_COUNT = 20


def render_account_page(context: PageContext) -> None:
    toolbar = st.container(horizontal=True, vertical_alignment="center", wrap=False)
    toolbar.text_input(
        "Search",
        key="account-search",
        placeholder="Find an account by id",
        icon=":material/search:",
        label_visibility="collapsed",
        on_change=create_callback(open_search_result, context),
    )
    account_index = resolve_account_index(context)
    if account_index is None:
        render_empty_state(context)
        return
    run = context.snapshot.run
    if linked_run := find_linked_run(context.snapshot):
        run = linked_run
        context = replace(context, snapshot=context.snapshot.with_run(run.number))
    (card,) = build_cards(context.snapshot, np.array([account_index]))
    with toolbar:
        if linked_run:
            st.button(
                f"From run {linked_run.number}; show the current run",
                on_click=create_callback(open_account_page, context, card.id),
            )
        render_account_actions(context, card, run)

    left, right = st.columns([42, 58], gap="medium")
    with left:
        render_card(context, card)
        render_note_form(context, f"account:{card.id}")
    with right:
        renderers = {
            "Network": render_account_explorer,
            "Events": render_events,
            "Timeline": render_timeline,
            "More like this": render_similar_accounts,
        }
        if not context.snapshot.dataset.side_tables:
            del renderers["Timeline"]
        view = st.segmented_control(
            "View",
            list(renderers),
            default="Network",
            required=True,
            label_visibility="collapsed",
            key="account-view",
            persist_state="session",
        )
        renderers.get(view, render_account_explorer)(context, account_index)


def resolve_account_index(context: PageContext) -> int | None:
    """Return the account in the URL, or else the tab's last one if it is still in the data."""
    dataset = context.snapshot.dataset
    dataset_state = context.tab.dataset_state
    account_id = st.query_params.get("id")
    if account_id is None:
        account_id = dataset_state.get("last_account_id")
        if account_id is None or not dataset.has_account(account_id):
            return None
        st.query_params["id"] = account_id
    (index,) = dataset.require_account_indices([account_id], "The link")
    dataset_state["last_account_id"] = account_id
    return int(index)


def find_linked_run(snapshot: ProjectSnapshot) -> Run | None:
    """Return the run in the URL if it is not the current one and can still rank this version."""
    linked_number = st.query_params.get("run")
    if linked_number is None or snapshot.run is None or linked_number == str(snapshot.run.number):
        return None
    for run in snapshot.list_runs():
        if str(run.number) == linked_number:
            return run if run.directory and run.version == snapshot.run.version else None
    return None


def open_search_result(context: PageContext) -> None:
    dataset = context.snapshot.dataset
    if (text := get_widget_value("account-search")).strip():
        account_id = dataset.accounts[find_account(dataset, text)]
        set_widget_value("account-search", "")
        open_account_page(context, account_id)


def render_empty_state(context: PageContext) -> None:
    snapshot = context.snapshot
    top_account_id = snapshot.dataset.accounts[snapshot.ranking.order[0]]
    render_notice("Search for an account, or open one from the queue, the map or any network.")
    st.button(
        "Open the highest-ranked account",
        type="primary",
        on_click=create_callback(open_account_page, context, top_account_id),
    )


def render_account_actions(context: PageContext, card: AccountCard, run: Run | None) -> None:
    def open_case(project: Project) -> None:
        open_case_page(context, project.labelling.open_case(card.id, [card.id]))

    account_indices = np.array([card.index])
    render_verdict_buttons(context, card.index)
    render_second_opinion_button(context, card.id)
    render_action_button(
        context, "Open a case", open_case, key=build_widget_key("open-case", card.id)
    )
    render_report_button(
        context,
        "Report",
        "account.html",
        title=f"Account {card.id}",
        account_indices=account_indices,
        run=run,
    )


def render_second_opinion_button(context: PageContext, account_id: str) -> None:
    """Offer to make the user's verdict blind, if it is the only one on the account."""
    snapshot = context.snapshot
    consensus = snapshot.annotations.consensus.get(account_id)
    if consensus is None or consensus.is_blind or consensus.settlement or not can_claim(context):
        return
    if [entry.author for entry in consensus.opinions] != [snapshot.user_name]:
        return
    verdicts = {account_id: consensus.verdict}
    ranks = {account_id: consensus.deciding_entry.value["rank"]}
    render_action_button(
        context,
        "Ask for a second opinion",
        lambda project: project.labelling.give_verdicts(verdicts, ranks, blind=True),
        key=build_widget_key("second-opinion", account_id),
        help="Your verdict is hidden, and teaches nothing, until a colleague gives theirs.",
    )


def render_card(context: PageContext, card: AccountCard) -> None:
    snapshot = context.snapshot
    key = context.tab.get_versioned_key("card")

    def open_linked_account() -> None:
        if (index := get_widget_value(key).get("open")) is not None:
            open_account_page(context, snapshot.dataset.accounts[index])

    data = {"html": render_card_html(snapshot, card)}
    mount_component("card", key=key, data=data, on_open_change=create_callback(open_linked_account))


def render_events(context: PageContext, account_index: int) -> None:
    event_index = context.snapshot.study.event_index
    events = event_index.get_incident_events(np.array([account_index]))
    count_text = format_count(len(events), "event")
    if len(events) > MAX_EVENT_ROWS:
        count_text = f"The latest {format_number(MAX_EVENT_ROWS)} of {count_text}"
    st.caption(f"{count_text}. Click a heading to sort.")
    render_table(event_index.get_event_table(events[::-1][:MAX_EVENT_ROWS]), max_height=560)


def render_timeline(context: PageContext, account_index: int) -> None:
    event_index = context.snapshot.study.event_index
    table = build_timeline_table(event_index, account_index, MAX_EVENT_ROWS)
    scope = f"the latest {format_number(MAX_EVENT_ROWS)}" if len(table) == MAX_EVENT_ROWS else "all"
    st.caption(f"Its events and its rows in the side tables, {scope} of them, the newest first.")
    render_table(table, max_height=560, placeholder="")


def render_similar_accounts(context: PageContext, account_index: int) -> None:
    snapshot = context.snapshot
    similar_indices = snapshot.study.feature_statistics.find_most_similar(
        account_index, SIMILAR_ACCOUNT_COUNT
    )
    st.caption(
        "The accounts whose behaviour and surroundings are closest to this one's, closest first."
    )
    table = build_member_table(snapshot, similar_indices)

    def select_on_map(_project: Project, account_ids: list[str]) -> None:
        members = np.union1d([account_index], snapshot.dataset.find_account_indices(account_ids))
        name = f"Like {snapshot.dataset.accounts[account_index]}"
        context.tab.set_selection(Selection(members, name))
        switch_page("map")

    action = TableAction(
        "Make a group of the ticked", select_on_map, label_without_ticks="Make a group of them all"
    )
    render_account_table(context, f"similar-{account_index}", table, [action], max_height=400)


run_page(render_account_page, topics=("groups", "verdicts", "notes", "claims", "sessions"))
