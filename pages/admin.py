"""Admin: the audit trail, users' roles, and erasure."""

from datetime import date, timedelta
from typing import Any

import pandas as pd
import streamlit as st

from wedge_core.errors import DatabaseUnavailableError, WedgeError
from wedge_core.formatting import format_count
from wedge_core.store.audit import AUDIT_ACTIONS
from wedge_core.store.user_repository import ROLES
from wedge_core.ui.actions import create_callback, get_widget_value
from wedge_core.ui.authentication import is_sign_in_required
from wedge_core.ui.data_management.erasure_form import render_erasure_form
from wedge_core.ui.downloads import render_table_downloads
from wedge_core.ui.messages import render_error
from wedge_core.ui.page import WorkspaceContext, run_workspace_page
from wedge_core.ui.tables import render_table

_MAX_AUDIT_ROWS_SHOWN = 2000
_FORM_WIDTH = 760


def render_admin_page(context: WorkspaceContext) -> None:
    context.workspace.user.require_role("admin")
    views = {
        "Audit trail": _render_audit_trail,
        "People": _render_roles,
        "Erase an account": _render_erasure,
    }
    view = st.segmented_control(
        "View", list(views), default="Audit trail", required=True, label_visibility="collapsed"
    )
    views[view](context)


def _render_audit_trail(context: WorkspaceContext) -> None:
    admin = context.workspace.admin
    names = {record.id: record.name for record in context.workspace.datasets.list_records()}
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        filters: dict[str, Any] = {
            "dataset_id": st.selectbox(
                "Dataset", names, None, names.__getitem__, placeholder="Any", key="audit-dataset"
            ),
            "author": st.text_input("Person", placeholder="Anyone").strip(),
            "action": st.selectbox("Action", AUDIT_ACTIONS, None, placeholder="Any"),
            "summary_substring": st.text_input(
                "Mentions", placeholder="An id, a name, a run"
            ).strip(),
        }
        if first_day := st.date_input("From", None):
            filters["since"] = _to_timestamp(first_day)
        if last_day := st.date_input("Until", None):
            filters["until"] = _to_timestamp(last_day + timedelta(days=1))
        with st.popover("Export", icon=":material/download:"):
            render_table_downloads(
                context, "All that matches", "audit", lambda: admin.get_audit_trail(**filters)
            )
    table = admin.get_audit_trail(max_rows=_MAX_AUDIT_ROWS_SHOWN, **filters)
    prefix = "The latest " if len(table) == _MAX_AUDIT_ROWS_SHOWN else ""
    st.caption(
        f"{prefix}{format_count(len(table), 'entry', 'entries')}. None can be changed. "
        "`wedge reproduce DATASET RUN` makes any run again from what is recorded here."
    )
    render_table(table, 560, column_config={"author": st.column_config.TextColumn(width=170)})


def _to_timestamp(day: date) -> float:
    """Return the Unix time at which `day` starts in UTC."""
    return pd.Timestamp(day).timestamp()


def _render_roles(context: WorkspaceContext) -> None:
    admin = context.workspace.admin

    def set_role() -> None:
        role = get_widget_value("new-role")
        admin.set_role(get_widget_value("new-role-user"), None if role == "none" else role)

    with st.container(width=_FORM_WIDTH):
        st.markdown(
            "A **viewer** looks. An **analyst** also labels, trains, uploads and exports. An "
            "**admin** also reads the server's files and databases, deletes, erases, and sees "
            "this page."
        )
        if not is_sign_in_required():
            st.caption("Roles take effect once sign-in is set up; see `docs/teams.md`.")
        with (
            st.form("roles", border=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            st.text_input("E-mail address", key="new-role-user")
            st.selectbox(
                "Role", [*ROLES, "none"], ROLES.index("analyst"), key="new-role", width=160
            )
            st.form_submit_button("Set role", type="primary", on_click=create_callback(set_role))
        if roles := admin.list_roles():
            render_table(pd.DataFrame(roles.items(), columns=["person", "role"]))


def _render_erasure(context: WorkspaceContext) -> None:
    with st.container(width=_FORM_WIDTH):
        try:
            render_erasure_form(context)
        except DatabaseUnavailableError:
            raise
        except WedgeError as error:
            render_error(str(error), "erasure")


run_workspace_page(render_admin_page)
