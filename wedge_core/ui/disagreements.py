"""The list of accounts with conflicting verdicts, which the session's lead settles."""

from functools import partial

import streamlit as st

from wedge_core.data.labels import Verdict
from wedge_core.ui.actions import create_callback, render_action_button
from wedge_core.ui.context import PageContext
from wedge_core.ui.navigation import open_account_page
from wedge_core.ui.widget_keys import build_widget_key, is_widget_mounted
from wedge_core.workspace.project import Project

_MAX_ROW_COUNT = 8
_STATE_KEY = "disagreement_rows"


def render_disagreements(context: PageContext) -> None:
    """Render the disagreements.

    A settled row keeps its position until the user clears it or leaves the page. Otherwise the
    next account would move under the pointer and receive a second or a late click.
    """
    annotations = context.snapshot.annotations
    disputes = {
        account_id: f"Fraud: {fraud_authors}. Cleared: {cleared_authors}."
        for account_id, fraud_authors, cleared_authors in annotations.get_disagreements().to_numpy()
    }
    st.subheader("Disagreements")
    st.caption(
        "Where one person says fraud and another cleared, the account counts as unsure, and "
        f"teaches nothing, until the lead settles it. Open now: {len(disputes) or 'none'}."
    )
    # The text of each listed row, by account id. An erasure starts a new version, which clears it.
    rows: dict[str, str] = context.tab.version_state.setdefault(_STATE_KEY, {})
    if not any(is_widget_mounted(build_widget_key("card", account_id)) for account_id in rows):
        rows.clear()
    for account_id, description in disputes.items():
        if account_id in rows or len(rows) < _MAX_ROW_COUNT:
            rows[account_id] = description
    for account_id, description in rows.items():
        _render_row(context, account_id, description, is_open=account_id in disputes)
    if rows.keys() - disputes.keys():
        st.button("Clear the settled ones", on_click=create_callback(rows.clear), type="tertiary")


def _render_row(context: PageContext, account_id: str, description: str, *, is_open: bool) -> None:
    snapshot = context.snapshot
    title = account_id
    if not is_open:
        title += f" · now {snapshot.verdicts.get(account_id, 'undisputed')}"
    with st.container(border=True, horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.text(f"{title}\n{description}", width="stretch")
        st.button(
            "Card",
            key=build_widget_key("card", account_id),
            disabled=not snapshot.dataset.has_account(account_id),
            on_click=create_callback(open_account_page, context, account_id),
        )
        if not snapshot.is_lead:
            return
        for verdict in ("fraud", "cleared"):
            render_action_button(
                context,
                verdict.capitalize(),
                partial(_settle_verdict, account_id=account_id, verdict=verdict),
                key=build_widget_key(f"settle-{verdict}", account_id),
                disabled=not is_open,
            )


def _settle_verdict(project: Project, account_id: str, verdict: Verdict) -> None:
    project.team.settle_verdict(account_id, verdict)
