"""Select accounts without a lasso: by search, pasted ids, neighborhood or shared value."""

from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from wedge_core.data.dataset import Dataset
from wedge_core.data.labels import parse_group_table, parse_id_list
from wedge_core.data.sources import read_table
from wedge_core.errors import WedgeError
from wedge_core.formatting import format_count
from wedge_core.review.selection import find_account, find_accounts_by_value, search_accounts
from wedge_core.ui.actions import (
    create_callback,
    get_widget_value,
    render_submit_button,
    set_widget_value,
)
from wedge_core.ui.messages import render_error
from wedge_core.ui.page import PageContext
from wedge_core.workspace.project import Project

_ERROR_KEY = "lookup_error"


def render_search_field(context: PageContext) -> None:
    st.text_input(
        "Search",
        key="search",
        placeholder="Find accounts by id",
        icon=":material/search:",
        label_visibility="collapsed",
        on_change=create_callback(_run_lookup, context, _select_search_matches),
    )


def render_lookup_forms(context: PageContext) -> None:
    """Render the tabs of "More ways to group"."""
    form_renderers = {
        "Paste ids": _render_id_list_form,
        "Neighbourhood": _render_neighborhood_form,
        "File of groups": _render_group_file_form,
    }
    if title := _get_shared_value_title(context.snapshot.dataset):
        form_renderers[title] = _render_shared_value_form
    tabs = st.tabs(list(form_renderers))
    for tab, render_form in zip(tabs, form_renderers.values(), strict=True):
        with tab:
            render_form(context)


def render_lookup_error(context: PageContext) -> None:
    """Show why the last lookup failed, until the next lookup or a change of the selection."""
    selection, message = context.tab.dataset_state.get(_ERROR_KEY, (None, ""))
    if selection is context.tab.selection:
        render_error(message, "lookup")


def _get_shared_value_title(dataset: Dataset) -> str:
    """Return "" if `dataset` has neither items nor link columns."""
    parts = [f"by {dataset.schema.terminology.item}"] if dataset.bipartite else []
    if "link" in dataset.schema.use.values():
        parts.append("by link")
    return " or ".join(parts).capitalize()


def _render_id_list_form(context: PageContext) -> None:
    with st.form("id-list", border=False):
        st.text_area("Account ids, one to a line or separated by commas", key="pasted-ids")
        st.form_submit_button(
            "Select these accounts",
            on_click=create_callback(_run_lookup, context, _select_pasted_ids),
        )


def _render_neighborhood_form(context: PageContext) -> None:
    with st.form("neighborhood", border=False):
        st.text_input("Account at the centre", key="center-account")
        st.number_input(
            "At most this many accounts",
            min_value=2,
            max_value=50_000,
            value=12,
            key="neighborhood-size",
            help="Those that random walks from it visit most.",
        )
        st.form_submit_button(
            "Select its neighbourhood",
            on_click=create_callback(_run_lookup, context, _select_neighborhood),
        )


def _render_group_file_form(context: PageContext) -> None:
    with st.form("group-file", border=False, clear_on_submit=True):
        st.file_uploader(
            "Columns `group` and `id`, and optionally `label` (suspicious or fine)",
            key="group-upload",
        )
        render_submit_button(
            context,
            "Save these groups",
            partial(_save_uploaded_groups, context),
            key="save-uploaded-groups",
        )


def _render_shared_value_form(context: PageContext) -> None:
    with st.form("shared-value-lookup", border=False):
        st.text_input(
            "Item or link value", key="shared-value", placeholder="Such as a product or a device"
        )
        st.form_submit_button(
            "Select who has it",
            on_click=create_callback(_run_lookup, context, _select_by_shared_value),
        )


def _run_lookup(context: PageContext, lookup: Callable[[PageContext], None]) -> None:
    """Keep a mistyped id out of the tab's error list, where it would stay until dismissed."""
    tab = context.tab
    tab.dataset_state.pop(_ERROR_KEY, None)
    try:
        lookup(context)
    except WedgeError as error:
        tab.dataset_state[_ERROR_KEY] = tab.selection, str(error)


def _select_search_matches(context: PageContext) -> None:
    text = get_widget_value("search")
    dataset = context.snapshot.dataset
    if not text.strip():
        return
    if context.tab.selection.edited_group:
        # An ambiguous fragment must not add every match to a stored group.
        _select_accounts(context, np.array([find_account(dataset, text)]))
        set_widget_value("search", "")
    else:
        _select_accounts(context, search_accounts(dataset, text))


def _select_pasted_ids(context: PageContext) -> None:
    dataset = context.snapshot.dataset
    account_ids = parse_id_list(get_widget_value("pasted-ids"), dataset.has_account)
    _select_accounts(context, dataset.require_account_indices(account_ids, "The pasted text"))


def _select_neighborhood(context: PageContext) -> None:
    dataset = context.snapshot.dataset
    center_index = find_account(dataset, get_widget_value("center-account"))
    graph = context.snapshot.study.get_features().graph
    neighbors = graph.sample_neighborhood(center_index, get_widget_value("neighborhood-size"))
    _select_accounts(context, neighbors, f"Around {dataset.accounts[center_index]}")


def _select_by_shared_value(context: PageContext) -> None:
    value = get_widget_value("shared-value")
    account_indices = find_accounts_by_value(context.snapshot.study, value)
    _select_accounts(context, account_indices, f"Around {value}")


def _select_accounts(context: PageContext, account_indices: np.ndarray, name: str = "") -> None:
    context.tab.set_selection(context.tab.selection.apply_lookup(account_indices, name))


def _save_uploaded_groups(context: PageContext, project: Project) -> None:
    if upload := get_widget_value("group-upload"):
        groups = parse_group_table(read_table(upload), context.snapshot.dataset.accounts)
        project.labelling.add_groups(groups)
        context.tab.add_toast(f"Saved {format_count(len(groups), 'group')}.")
