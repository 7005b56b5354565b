"""Cases: accounts that are investigated together, with a status, notes and a report."""

from dataclasses import replace

import numpy as np
import streamlit as st

from wedge_core.data.labels import parse_id_list
from wedge_core.formatting import format_count
from wedge_core.review.tables import build_member_table
from wedge_core.ui.account_table import create_drop_action, render_account_table
from wedge_core.ui.actions import create_action_callback, get_widget_value, render_action_button
from wedge_core.ui.claims import format_claim_suffix, render_claim_buttons
from wedge_core.ui.drafts import Draft, render_edit_popover
from wedge_core.ui.member_views import render_member_views
from wedge_core.ui.messages import render_notice
from wedge_core.ui.navigation import render_page_button
from wedge_core.ui.notes import render_note_form, render_notes
from wedge_core.ui.page import PageContext, run_page
from wedge_core.ui.report_button import render_report_button
from wedge_core.ui.selectors import render_url_selector
from wedge_core.workspace.annotations import CASE_STATUSES, Case
from wedge_core.workspace.project import Project


def render_cases_page(context: PageContext) -> None:
    snapshot = context.snapshot
    annotations = snapshot.annotations
    if not annotations.cases:
        render_notice(
            "No cases yet. In the queue, turn on “Fold into rings” and press “Case” on a ring. An "
            "account's card can open one too."
        )
        render_page_button("queue", "Go to the queue")
        return

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        key = render_case_selector(context)
        case = annotations.cases[key]
        revision = annotations.state["case"][key].revision
        subject = f"case:{key}"
        notes = annotations.get_notes(subject)
        member_indices = snapshot.dataset.require_account_indices(case.members, "The case")
        member_indices = member_indices[np.argsort(snapshot.ranking.ranks[member_indices])]
        render_status_control(context, key, case, revision)
        render_claim_buttons(context, [subject])
        render_case_editor(context, key, case, revision)
        render_action_button(
            context,
            "Delete",
            lambda project: project.labelling.delete_case(key, revision),
            key=f"delete-case-{key}",
            icon=":material/delete:",
            help="Undo brings it back.",
        )
        render_report_button(
            context,
            "Report",
            "case.html",
            title=f"Case: {case.name}",
            account_indices=member_indices,
            run=snapshot.run,
            status=case.status,
            notes=notes,
        )

    left, right = st.columns([58, 42], gap="medium")
    with left:
        render_member_views(context, key, member_indices)
    with right:
        render_members(context, key, case, revision, member_indices)
        render_note_form(context, subject)
        render_notes(notes)


def render_case_selector(context: PageContext) -> str:
    """Return the key of the chosen case. The newest is listed first."""
    titles = {
        key: f"{case.name} · {format_count(len(case.members), 'account')} · {case.status}"
        + format_claim_suffix(context, f"case:{key}")
        for key, case in reversed(context.snapshot.annotations.cases.items())
    }
    return render_url_selector("case", titles)


def render_status_control(context: PageContext, key: str, case: Case, revision: int) -> None:
    widget_key = f"case-status-{key}"

    def save_status(project: Project) -> None:
        edited_case = replace(case, status=get_widget_value(widget_key))
        project.labelling.save_case(edited_case, key, revision)

    # The control always shows the stored status, also after a colleague's change or a failed write.
    st.session_state[widget_key] = case.status
    st.segmented_control(
        "Status",
        CASE_STATUSES,
        format_func=str.capitalize,
        required=True,
        key=widget_key,
        label_visibility="collapsed",
        disabled=not context.has_role("analyst"),
        on_change=create_action_callback(context, save_status),
    )


def render_case_editor(context: PageContext, key: str, case: Case, revision: int) -> None:
    def render_fields(draft: Draft) -> None:
        st.text_input("Name", case.name, key=draft.get_widget_key("name"))
        st.text_area("Add accounts by id", key=draft.get_widget_key("added_ids"))

    def save_draft(project: Project, draft: Draft) -> None:
        added_ids = parse_id_list(draft.get_value("added_ids"), project.dataset.has_account)
        members = [*case.members, *added_ids]
        edited_case = replace(case, name=draft.get_value("name"), members=members)
        project.labelling.save_case(edited_case, key, draft.base_revision)

    render_edit_popover(context, key, revision, render_fields, save_draft)


def render_members(
    context: PageContext, key: str, case: Case, revision: int, member_indices: np.ndarray
) -> None:
    table = build_member_table(context.snapshot, member_indices)

    def drop_members(project: Project, account_ids: list[str]) -> None:
        remaining_ids = table["id"][~table["id"].isin(account_ids)].tolist()
        project.labelling.save_case(replace(case, members=remaining_ids), key, revision)

    actions = [create_drop_action(drop_members)]
    render_account_table(context, key, table, actions, max_height=330, has_verdict_buttons=True)


run_page(render_cases_page, topics=("cases", "verdicts", "notes", "claims", "sessions"))
