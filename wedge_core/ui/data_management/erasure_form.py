"""Preview the erasure of an account by dataset, carry it out, or lift it."""

import uuid
from dataclasses import dataclass, field

import streamlit as st

from wedge_core.store.erasure.mentions import IdType
from wedge_core.ui.data_management.task_results import render_task_result, run_task
from wedge_core.ui.messages import render_error, render_notice
from wedge_core.ui.page import WorkspaceContext
from wedge_core.workspace.services.erasure import ErasureReport

_ID_TYPES: dict[str, IdType | None] = {
    "Whatever the data says": None,
    "An account": "account",
    "An item, such as a seller": "item",
}
_PREVIEW_KEY = "erasure_preview"


@dataclass(frozen=True)
class _ErasurePreview:
    """The report before any choice of datasets or locations.

    `key` prefixes the widget keys, so that no choice carries over to another account's preview.
    """

    account_id: str
    id_type: IdType | None
    report: ErasureReport
    key: str = field(default_factory=lambda: uuid.uuid4().hex)


def render_erasure_form(context: WorkspaceContext) -> None:
    erasure = context.workspace.erasure
    state = context.tab.dataset_state
    st.markdown(
        "Erasure removes one account's events and attributes, the labels and notes about it, and "
        "its place in the runs, and keeps it out of later imports. **It cannot be undone.** "
        "Earlier backups and exports still hold the account."
    )
    with (
        st.form("erasure-subject", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        account_id = st.text_input("Account id", autocomplete="off")
        id_type = _ID_TYPES[st.selectbox("It is", list(_ID_TYPES), width=220)]
        is_preview = st.form_submit_button("Preview", type="primary")
        is_lift = st.form_submit_button(
            "Let it back in", help="For an id that was erased: later imports may bring it back."
        )
    if is_preview or is_lift:
        state.pop(_PREVIEW_KEY, None)
    if is_lift:
        erasure.lift_erasure(account_id)
        render_notice(
            "Later imports may bring that id back. What was erased stays erased.", "lifted"
        )
    if is_preview:
        with st.spinner("Searching…"):
            report = erasure.preview_erasure(account_id, id_type=id_type)
            state[_PREVIEW_KEY] = _ErasurePreview(account_id, id_type, report)
    if _PREVIEW_KEY in state:
        _render_preview(context, state[_PREVIEW_KEY])
    else:
        render_task_result(context.tab)


def _render_preview(context: WorkspaceContext, preview: _ErasurePreview) -> None:
    erasure = context.workspace.erasure
    summaries = [
        summary
        for summary in preview.report.summaries
        if summary.has_changes or summary.describe_remaining()
    ]
    if not summaries:
        render_notice("No dataset holds that account. Ids must match exactly.", "absent")
        return
    names = {summary.dataset_id: summary.name for summary in summaries}
    default_ids = [summary.dataset_id for summary in summaries if summary.is_selected]
    left, right = st.columns(2)
    dataset_ids = left.multiselect(
        "Erase from",
        names,
        default_ids,
        names.__getitem__,
        placeholder="Choose the datasets",
        key=f"{preview.key}-datasets",
    )
    locations = right.multiselect(
        "Also erase the uncertain mentions in",
        sorted({location for summary in summaries for location in summary.remaining_mentions}),
        placeholder="Nowhere",
        key=f"{preview.key}-locations",
    )
    datasets = None if dataset_ids == default_ids else dataset_ids
    arguments = preview.account_id, datasets, preview.id_type, locations
    report = preview.report
    if datasets is not None or locations:
        report = erasure.preview_erasure(*arguments)
    if report.needs_dataset_choice:
        render_notice(
            "Several datasets have this id, perhaps for different people. Choose above.", "choose"
        )
    st.text(_format_report(report, "Will be erased:", "Will remain, as it may be someone else's:"))
    with (
        st.form("erasure-confirmation", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        confirmed_id = st.text_input("The id again", autocomplete="off")
        is_submitted = st.form_submit_button(
            "Erase for good", icon=":material/delete:", disabled=not report.changed_datasets
        )

    def erase_account() -> str:
        result = erasure.erase_account(*arguments)
        del context.tab.dataset_state[_PREVIEW_KEY]
        return _format_report(result, "Erased:", "Remains:")

    if is_submitted and confirmed_id != preview.account_id:
        render_error("The two ids differ, so nothing was erased.", "erasure")
    elif is_submitted:
        run_task(context.tab, "Erasing…", erase_account)


def _format_report(report: ErasureReport, changes_title: str, remaining_title: str) -> str:
    sections = {changes_title: report.list_changes(), remaining_title: report.list_remaining()}
    return "\n\n".join(
        "\n".join([title, *(f"• {line}" for line in lines)])
        for title, lines in sections.items()
        if lines
    )
