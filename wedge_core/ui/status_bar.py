"""The bar on top of every page about a dataset, and the list of failed jobs under it."""

import streamlit as st

from wedge_core.ui.actions import create_action_callback, render_action_button
from wedge_core.ui.authentication import is_sign_in_required, render_sign_out_button
from wedge_core.ui.components import mount_component
from wedge_core.ui.context import PageContext
from wedge_core.ui.messages import to_code_span
from wedge_core.ui.server.status import PROGRESS_JOB_KINDS
from wedge_core.ui.widget_keys import build_widget_key
from wedge_core.workspace.jobs import JobStatus

_JOB_BUTTON_WIDTH = 110
_FAILURE_PREFIXES = {
    "preparation": "Preparation failed.",
    "training": "Training failed; the ranking is unchanged.",
    "quality": "The quality check failed.",
    "embedding": "A map could not be drawn.",
}


def render_status_bar(context: PageContext) -> None:
    """The browser redraws the summary, the progress and Undo from pushed changes, with no rerun."""
    snapshot = context.snapshot
    status = context.status
    with st.container(horizontal=True, vertical_alignment="center", key="status", wrap=False):
        mount_component("status", key="summary", data={"part": "summary", "status": status})
        if dataset_filter := snapshot.version.dataset_filter:
            filter_text = to_code_span(str(dataset_filter))
            st.badge("Narrowed", icon=":material/filter_alt:", color="orange", help=filter_text)
        mount_component("status", key="progress", data={"part": "progress", "status": status})
        _render_undo_button(context)
        _render_auto_toggle(context)
        _render_job_button(context)
        if is_sign_in_required():
            with st.popover(":material/account_circle:", help="You"):
                st.text(f"{snapshot.user_name}, {context.role}")
                render_sign_out_button(context.tab)


def render_job_failures(context: PageContext) -> None:
    for job in context.snapshot.job_statuses:
        # The Embeddings page shows the failures of embeddings that are not the team's map.
        is_other_embedding = (
            job.kind == "embedding" and job.key != context.snapshot.selected_embedding.job_key
        )
        if job.state == "failed" and not is_other_embedding:
            _render_job_failure(context, job)


def _render_job_failure(context: PageContext, job: JobStatus) -> None:
    key = build_widget_key("job", repr(job.key))
    with st.container(key=f"problem-{key}", horizontal=True, vertical_alignment="center"):
        st.text(f"{_FAILURE_PREFIXES[job.kind]} {job.error}", width="stretch")
        if job.kind == "preparation" and not context.snapshot.is_prepared:
            return  # The page offers "Go on".
        render_action_button(
            context,
            "Retry",
            lambda project: project.jobs.retry_job(job.key),
            key=f"retry-{key}",
            size="small",
        )
        render_action_button(
            context,
            "Dismiss",
            lambda project: project.jobs.dismiss_job(job.key),
            key=f"dismiss-{key}",
            size="small",
        )


def _render_undo_button(context: PageContext) -> None:
    status = context.status
    data = {
        "datasetId": context.snapshot.dataset_id,
        "canWrite": context.has_role("analyst"),
        "status": {"revision": status["revision"], "undoableChange": status["undoableChange"]},
    }
    mount_component("undo_button", key="undo", data=data, width="content")


def _render_auto_toggle(context: PageContext) -> None:
    is_enabled = context.snapshot.auto_retrain
    st.toggle(
        "Auto",
        is_enabled,
        # A new key resets the toggle to the stored value, also after a failed write.
        key=f"auto-{is_enabled}-{context.tab.error_count}",
        help="Retrain by itself after every label.",
        disabled=not context.has_role("analyst"),
        on_change=create_action_callback(
            context, lambda project: project.set_auto_retrain(not is_enabled)
        ),
    )


def _render_job_button(context: PageContext) -> None:
    snapshot = context.snapshot
    if snapshot.get_active_job("training") or not snapshot.is_prepared:
        render_action_button(
            context,
            "Cancel",
            lambda project: project.jobs.cancel_jobs(),
            key="cancel-jobs",
            disabled=snapshot.get_active_job(*PROGRESS_JOB_KINDS) is None,
            icon=":material/close:",
            width=_JOB_BUTTON_WIDTH,
        )
    else:
        render_action_button(
            context,
            "Retrain",
            lambda project: project.runs.start_training(),
            key="retrain",
            disabled=not snapshot.can_retrain,
            icon=":material/refresh:",
            width=_JOB_BUTTON_WIDTH,
            type="primary" if snapshot.is_stale else "secondary",
        )
