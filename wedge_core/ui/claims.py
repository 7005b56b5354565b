"""Claim, release and assign work while a team session is open."""

from collections.abc import Sequence

import streamlit as st

from wedge_core.ui.actions import get_widget_value, render_action_button
from wedge_core.ui.context import PageContext
from wedge_core.ui.widget_keys import build_widget_key


def can_claim(context: PageContext) -> bool:
    """Return whether a team session is open and the user may write in it."""
    annotations = context.snapshot.annotations
    return context.has_role("analyst") and annotations.current_session is not None


def render_claim_buttons(
    context: PageContext, subjects: Sequence[str], label: str = "Claim"
) -> None:
    """Render Claim or Release, and Assign for the session's lead.

    Args:
        subjects: Each is `account:ID`, `case:KEY` or `suggestion:KEY`.
    """
    if not subjects or not can_claim(context):
        return
    snapshot = context.snapshot
    claims = snapshot.annotations.claims
    own_subjects = [subject for subject in subjects if claims.get(subject) == snapshot.user_name]
    are_all_claimed = all(subject in claims for subject in subjects)
    if own_subjects and are_all_claimed:
        render_action_button(
            context,
            "Release",
            lambda project: project.team.assign_work(own_subjects, None),
            key=build_widget_key("release", *own_subjects),
            help="Let others take it.",
            size="small",
        )
    else:
        render_action_button(
            context,
            label,
            lambda project: project.team.claim_work(subjects),
            key=build_widget_key("claim", *subjects),
            icon=":material/front_hand:",
            disabled=are_all_claimed,
            help="Tell the others that you are on it.",
            size="small",
        )
    if snapshot.is_lead:
        with st.popover("Assign", type="tertiary"):
            st.selectbox("To", snapshot.analyst_names, key="assignee", persist_state="session")
            render_action_button(
                context,
                "Assign to them",
                lambda project: project.team.assign_work(subjects, get_widget_value("assignee")),
                key=build_widget_key("assign", *subjects),
            )


def format_claim_suffix(context: PageContext, subject: str) -> str:
    """Return a suffix for a title that names who has claimed `subject`, or ""."""
    snapshot = context.snapshot
    assignee = snapshot.annotations.claims.get(subject)
    if assignee is None:
        return ""
    return " · yours" if assignee == snapshot.user_name else f" · with {assignee}"
