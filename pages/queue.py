"""Queue: the top K accounts, to be given verdicts one by one or ring by ring."""

from dataclasses import replace
from functools import partial

import streamlit as st

from wedge_core.formatting import format_count
from wedge_core.review.queue import get_account_claims
from wedge_core.review.reports import MAX_REPORT_CARDS
from wedge_core.review.statistics import ReviewStatistics
from wedge_core.review.tables import build_group_table, build_queue_table, build_verdict_table
from wedge_core.ui.actions import create_callback
from wedge_core.ui.claims import render_claim_buttons
from wedge_core.ui.downloads import render_table_downloads
from wedge_core.ui.messages import render_notice
from wedge_core.ui.page import PageContext, run_page
from wedge_core.ui.queue.filters import render_queue_filters
from wedge_core.ui.queue.progress import render_review_progress
from wedge_core.ui.queue.state import QueueState, get_queue_state, restart_queue
from wedge_core.ui.queue.view import get_queue_key, render_queue, sync_cursor
from wedge_core.ui.report_button import render_report_button
from wedge_core.ui.widget_keys import is_widget_mounted

MAX_EXPLAINED_SCORES = 1000
CLAIM_BATCH_SIZE = 10
NO_FRAUD_STREAK_LENGTH = 10


def render_queue_page(context: PageContext) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        options = render_queue_filters(context.snapshot)
        st.space("stretch")
        progress = st.popover(
            "Progress", icon=":material/trending_up:", on_change="rerun", key="queue-progress"
        )
        export = st.popover(
            "Export", icon=":material/download:", on_change="rerun", key="queue-export"
        )
    state = get_queue_state(context, options, is_mounted=is_widget_mounted(get_queue_key(context)))
    sync_cursor(context, state)
    # The list keeps its own ranking while newer runs finish.
    list_context = replace(context, snapshot=context.snapshot.with_result(state.result))

    with st.container(horizontal=True, vertical_alignment="center", key="queue-note"):
        render_list_status(context, state)
        st.space("stretch")
        render_batch_claim(context, state)
    if state.rows.empty:
        render_notice("No account passes these filters. Choose another status or group above.")
    else:
        render_queue(list_context, state)
    if progress.open:
        with progress:
            render_review_progress(ReviewStatistics.from_annotations(context.snapshot.annotations))
    if export.open:
        with export:
            render_exports(list_context, state)


def render_list_status(context: PageContext, state: QueueState) -> None:
    """Render the list's run and progress, and a button for a new list when one is due."""
    snapshot = context.snapshot
    verdicts = list(filter(None, map(snapshot.verdicts.get, state.rows["id"].tolist())))
    run_number = snapshot.run.number if snapshot.run else None
    has_other_run = run_number != state.run_number
    is_finished = 0 < len(verdicts) == len(state.rows) and state.options.status == "to review"
    streak = verdicts[-NO_FRAUD_STREAK_LENGTH:]

    sentences = [
        f"Ranked by run {state.run_number}."
        if state.run
        else "**Unsupervised ranking:** no label shaped it, so expect innocent oddities.",
        f"{len(verdicts):,} of these {len(state.rows):,} "
        f"{'has' if len(verdicts) == 1 else 'have'} a verdict.",
    ]
    if is_finished:
        sentences.append(f"**Done: {verdicts.count('fraud'):,} fraud.**")
    elif (
        run_number
        and has_other_run
        and len(streak) == NO_FRAUD_STREAK_LENGTH
        and "fraud" not in streak
    ):
        sentences.append(
            f"**No fraud in the last {len(streak)}; a newer run has learned from them.**"
        )
    st.caption(" ".join(sentences), width="content")

    if is_finished:
        label = f"Next {state.options.top_k}"
    elif has_other_run:
        label = (
            f"Switch to run {run_number}" if run_number else "Switch to the unsupervised ranking"
        )
    else:
        return
    st.button(
        label,
        key=f"restart-{state.list_id}",
        icon=":material/sync:",
        type="primary",
        size="small",
        on_click=create_callback(restart_queue, context, state.options),
    )


def render_batch_claim(context: PageContext, state: QueueState) -> None:
    """Offer the next accounts from the cursor that have neither a verdict nor a claim."""
    snapshot = context.snapshot
    claims = get_account_claims(snapshot)
    subjects = [
        f"account:{account_id}"
        for account_id in state.rows["id"].tolist()[state.cursor :]
        if account_id not in snapshot.verdicts and account_id not in claims
    ][:CLAIM_BATCH_SIZE]
    render_claim_buttons(context, subjects, f"Claim the next {len(subjects)}")


def render_exports(context: PageContext, state: QueueState) -> None:
    snapshot = context.snapshot
    for title, file_stem, build_table in (
        ("This queue", "queue", partial(build_queue_table, snapshot, state.rows)),
        ("All scores", "scores", partial(state.result.scores, explained=MAX_EXPLAINED_SCORES)),
        ("Verdicts", "verdicts", partial(build_verdict_table, snapshot)),
        ("Groups with attention", "groups", partial(build_group_table, snapshot)),
    ):
        render_table_downloads(context, title, file_stem, build_table)
    render_report_button(
        context,
        "Printable report on this queue",
        "queue.html",
        title=f"{format_count(len(state.rows), 'account')} from the queue",
        account_indices=state.rows.index.to_numpy(),
        run=state.run,
    )
    st.caption(
        f"All scores has reasons for the top {MAX_EXPLAINED_SCORES:,}. A report holds up to "
        f"{MAX_REPORT_CARDS} cards."
    )


run_page(render_queue_page, topics=("groups", "verdicts", "notes", "claims", "sessions"))
