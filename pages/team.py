"""Team: the labeling session, its link, its disagreements and its summary."""

from collections import Counter

import streamlit as st

from wedge_core.data.writers import serialize_table, serialize_workbook
from wedge_core.formatting import format_count
from wedge_core.store.event_log import Entry
from wedge_core.ui.actions import get_widget_value, render_action_button, render_submit_button
from wedge_core.ui.authentication import is_sign_in_required
from wedge_core.ui.disagreements import render_disagreements
from wedge_core.ui.downloads import render_download_button
from wedge_core.ui.messages import render_notice
from wedge_core.ui.navigation import get_page, switch_page
from wedge_core.ui.page import PageContext, run_page
from wedge_core.ui.selectors import render_url_selector
from wedge_core.ui.server.security import get_public_url
from wedge_core.ui.tables import render_table
from wedge_core.workspace.annotations import AnnotationState
from wedge_core.workspace.project import Project
from wedge_core.workspace.session_summary import TOP_COUNT

SECOND_OPINION_LABELS = {0.0: "Only when asked", 0.2: "One verdict in five", 1.0: "Every verdict"}


def render_team_page(context: PageContext) -> None:
    left, right = st.columns([45, 55], gap="large")
    with left:
        with st.container():
            if session := context.snapshot.annotations.current_session:
                render_open_session(context, *session)
            else:
                render_session_form(context)
        render_disagreements(context)
    with right:
        render_session_summary(context)


def render_session_form(context: PageContext) -> None:
    def open_session(project: Project) -> None:
        name = get_widget_value("session-name")
        key = project.team.open_session(name, get_widget_value("second-opinion-share"))
        switch_page("team", {"dataset": str(project.id), "session": key})

    st.subheader("Label together")
    st.caption(
        "Open a session and share its link. Everyone sees the others' labels as they come, and "
        "can claim suggestions, queue entries and cases so that no work is done twice."
    )
    if not is_sign_in_required():
        st.caption("Only you can reach this server. `docs/teams.md` says how to let colleagues in.")
    with st.form("session", border=False):
        left, right = st.columns(2)
        left.text_input("Session name", key="session-name", placeholder="Monday's mule hunt")
        right.selectbox(
            "Blind second opinions",
            SECOND_OPINION_LABELS,
            format_func=SECOND_OPINION_LABELS.__getitem__,
            key="second-opinion-share",
            help=(
                "Such a verdict is hidden, and teaches nothing, until a second person gives theirs."
            ),
        )
        render_submit_button(
            context, "Open the session", open_session, key="open-session", type="primary"
        )


def render_open_session(context: PageContext, key: str, entry: Entry) -> None:
    snapshot = context.snapshot
    session = entry.value
    share = session["second_opinions"]
    share_label = SECOND_OPINION_LABELS.get(share, f"{share:.0%}").lower()
    st.subheader("A session is open")
    render_notice(
        f"{session['name']}, led by {session['lead']}. Second opinions: {share_label}.", "session"
    )
    base_url = get_public_url() or (st.context.url or "").rpartition("/")[0]
    link = f"{base_url}/team?dataset={snapshot.dataset_id}&session={key}"
    st.code(link, language=None, wrap_lines=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.page_link(get_page("map"), label="Label on the map", icon=":material/arrow_forward:")
        st.page_link(get_page("queue"), label="Work the queue", icon=":material/arrow_forward:")
        st.space("stretch")
        if snapshot.is_lead:
            render_action_button(
                context,
                "Close the session",
                lambda project: project.team.close_session(key),
                key=f"close-session-{key}",
            )
    if lines := describe_open_work(snapshot.annotations):
        st.text("\n".join(lines))


def describe_open_work(annotations: AnnotationState) -> list[str]:
    """Return one line for each user's undecided claims, and one for the blind verdicts."""
    blind_authors = annotations.blind_verdict_authors
    decided_ids = annotations.consensus.keys() | blind_authors.keys()
    claim_counts = Counter(
        assignee
        for subject, assignee in annotations.claims.items()
        if subject.removeprefix("account:") not in decided_ids
    )
    lines = [
        f"{assignee} has claimed {format_count(count, 'piece')} of work."
        for assignee, count in sorted(claim_counts.items())
    ]
    if blind_authors:
        lines.append(
            f"Waiting for a second opinion: {format_count(len(blind_authors), 'verdict')}. See "
            "the queue's Status."
        )
    return lines


def render_session_summary(context: PageContext) -> None:
    snapshot = context.snapshot
    st.subheader("Summary")
    titles = {
        key: f"{entry.value['name']} · {'so far' if entry.value['closed'] is None else 'closed'}"
        for key, entry in reversed(snapshot.annotations.state["session"].items())
    }
    if not titles:
        st.caption(
            "A session's summary says who labelled what, how far they agreed, and how the top "
            f"{TOP_COUNT} changed."
        )
        return
    with st.container(horizontal=True, wrap=False):
        summary = snapshot.get_session_summary(render_url_selector("session", titles))
        for label, file_name, build_content in (
            ("Excel", "session.xlsx", lambda: serialize_workbook(summary.to_tables())),
            ("CSV", "session.csv", lambda: serialize_table(summary.labels, "csv")),
        ):
            render_download_button(context, label, file_name, build_content, ":material/download:")
    render_notice(str(summary), "summary")
    if summary.people.empty:
        return
    render_table(summary.people)
    labels_tab, top_tab = st.tabs(["Labels", f"Changes to the top {TOP_COUNT}"])
    with labels_tab:
        render_table(summary.labels[::-1], max_height=300)
    with top_tab:
        render_table(summary.top, max_height=300)


run_page(render_team_page, topics=("groups", "verdicts", "claims", "sessions"))
