"""The common steps of every page: sign-in, the snapshot, the status bar and error handling."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

import streamlit as st

from wedge_core.errors import DatabaseUnavailableError, WedgeError
from wedge_core.ui.actions import create_callback, render_action_button
from wedge_core.ui.authentication import identify_user, render_access_denied
from wedge_core.ui.context import PageContext, WorkspaceContext
from wedge_core.ui.messages import render_error, render_notice
from wedge_core.ui.navigation import render_page_button, switch_page
from wedge_core.ui.server.status import build_workspace_status
from wedge_core.ui.status_bar import render_job_failures, render_status_bar
from wedge_core.ui.tab_state import (
    PageSubscription,
    TabState,
    get_tab_state,
    initialize_tab_state,
    select_dataset,
)
from wedge_core.ui.training.held_out_view import render_held_out_notices
from wedge_core.workspace.project import Project
from wedge_core.workspace.snapshot import Topic

__all__ = [
    "PageContext",
    "WorkspaceContext",
    "open_current_project",
    "run_page",
    "run_workspace_page",
]

_STATUS_BAR_TOPICS = ("dataset", "runs", "failures", "activity", "controls")
_LAST_CONTEXT_KEY = "last_page_context"


def run_page(
    render_page: Callable[[PageContext], None], topics: Sequence[Topic | Literal["progress"]] = ()
) -> None:
    """Run a page about the tab's dataset, once that dataset is prepared.

    Args:
        topics: The topics whose change reruns the page, beyond those of the status bar.
            "progress" changes whenever a job reports progress.
    """
    tab = get_tab_state()
    status_container = st.container(key="status-bar")
    with _display_errors(tab) as error_container:
        context = _load_page_context(tab, (*_STATUS_BAR_TOPICS, *topics))
        if context is None:
            return
        with status_container:
            render_status_bar(context)
        with error_container:
            render_job_failures(context)
            render_held_out_notices(context)
        if context.snapshot.is_prepared:
            render_page(context)
        else:
            _render_preparation_notice(context)


def run_workspace_page(render_page: Callable[[WorkspaceContext], None]) -> None:
    """Run a page that needs no dataset. It reruns when a role or a dataset's data changes."""
    tab = get_tab_state()
    tab.dataset_state.pop(_LAST_CONTEXT_KEY, None)
    with _display_errors(tab):
        if context := _load_workspace_context(tab):
            render_page(context)


def open_current_project(context: WorkspaceContext) -> Project | None:
    """Open the tab's dataset, else the one in the URL, else the newest; None if there is none."""
    tab = context.tab
    ids_by_text = {
        str(record.id): record.id for record in context.workspace.datasets.list_records()
    }
    if not ids_by_text:
        return None
    query = st.query_params.to_dict()
    linked_id = ids_by_text.get(query.get("dataset", ""))
    if linked_id and tab.dataset_id not in (None, linked_id) and query.keys() & {"id", "case"}:
        # The browser's history has led to an account or a case of another dataset.
        select_dataset(tab, linked_id)
        initialize_tab_state(tab.server)
        st.query_params.from_dict(query)
    requested_id = str(tab.dataset_id or st.query_params.get("dataset", list(ids_by_text)[-1]))
    if requested_id not in ids_by_text:
        select_dataset(tab, None)
        tab.add_error("That dataset is not in this workspace; it may have been deleted.")
        switch_page("data")
    tab.dataset_id = ids_by_text[requested_id]
    if st.query_params.get("dataset") != requested_id:
        st.query_params["dataset"] = requested_id
    project = context.workspace.open(tab.dataset_id)
    tab.set_version(project.version.number, project.dataset)
    return project


def _load_workspace_context(tab: TabState) -> WorkspaceContext | None:
    """Return the context, or explain why the user is not admitted and return None."""
    if claims := identify_user(tab):
        tab.subscription = PageSubscription(None, ("workspace",), None)
        workspace = tab.server.get_workspace(claims.user_name)
        # The status is read first, so that a change during the render causes another render.
        if role := workspace.user.get_role():
            status = build_workspace_status(workspace)
            tab.subscription = PageSubscription(None, ("workspace",), status)
            return WorkspaceContext(workspace, tab, role)
    tab.subscription = None
    tab.dataset_state.pop(_LAST_CONTEXT_KEY, None)
    render_access_denied(tab)
    return None


def _load_page_context(tab: TabState, topics: tuple[str, ...]) -> PageContext | None:
    """Return the context, or explain why there is none and return None.

    During an outage this returns the previous render's context, so that the page stays.
    """
    try:
        workspace_context = _load_workspace_context(tab)
        if workspace_context is None:
            return None
        project = open_current_project(workspace_context)
        if project is None:
            render_notice("There is no data yet.")
            render_page_button("data", "Load a sample or a file")
            return None
        project.jobs.start_preparation()
        snapshot = project.desk()
    except DatabaseUnavailableError:
        if _LAST_CONTEXT_KEY not in tab.dataset_state:
            raise
        tab.subscription = PageSubscription(tab.dataset_id, topics, None)
        return tab.dataset_state[_LAST_CONTEXT_KEY]
    context = PageContext(
        workspace_context.workspace, tab, workspace_context.role, project, snapshot
    )
    tab.subscription = PageSubscription(project.id, topics, context.status)
    tab.dataset_state[_LAST_CONTEXT_KEY] = context
    return context


@contextmanager
def _display_errors(tab: TabState) -> Iterator[st.delta_generator.DeltaGenerator]:
    """Render the tab's error list, and after it any `WedgeError` that the block raises.

    Yields the list's container. It is always present, so that a new error does not change the
    position of the page's elements, which would make the browser rebuild them.
    """
    error_container = st.container(key="problems")
    try:
        yield error_container
    except DatabaseUnavailableError as error:
        render_error(str(error), "page")
        st.caption("This page comes back by itself when the database does.")
        if subscription := tab.subscription:
            tab.subscription = PageSubscription(subscription.dataset_id, subscription.topics, None)
    except WedgeError as error:
        render_error(str(error), "page")
        st.button("Go to your datasets", type="primary", on_click=switch_page, args=("data",))
    if tab.subscription:
        with error_container:
            _render_error_list(tab)


def _render_error_list(tab: TabState) -> None:
    for error_id, message in tab.errors.items():
        with st.container(key=f"problem-{error_id}", horizontal=True, vertical_alignment="center"):
            st.text(message, width="stretch")
            dismiss = create_callback(tab.errors.pop, error_id, "")
            st.button("Dismiss", f"dismiss-error-{error_id}", on_click=dismiss, size="small")


def _render_preparation_notice(context: PageContext) -> None:
    jobs = [job for job in context.snapshot.job_statuses if job.kind == "preparation"]
    if not jobs or any(job.is_active for job in jobs):
        render_notice(
            "Wedge is describing every account and looking for patterns. This happens once for "
            "each version of the data, and goes on if you leave this page."
        )
        return
    render_notice("Preparation has stopped. It can go on from where it was.")
    render_action_button(
        context,
        "Go on",
        lambda project: project.jobs.retry_job(jobs[0].key),
        key="resume-preparation",
        role="viewer",
        type="primary",
    )
