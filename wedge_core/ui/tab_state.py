"""The state of one browser tab, which survives page changes.

Any access to `st.session_state` lets a waiting rerun abort the script, also halfway through a
callback. `TabState` is a plain object, and the functions here read without that risk.
"""

import uuid
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import streamlit as st
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx

from wedge_core.review.selection import Selection

if TYPE_CHECKING:
    from wedge_core.data.dataset import Dataset
    from wedge_core.ui.server.state import ServerState
    from wedge_core.ui.server.status import Status

TAB_STATE_KEY = "tab_state"


@dataclass(frozen=True)
class Download:
    file_name: str
    content: bytes


@dataclass(frozen=True)
class PageSubscription:
    """What a render showed, and so which pushed changes must rerun it.

    Attributes:
        dataset_id: None for a page about the whole workspace.
        topics: The keys of `status["tokens"]` that the page depends on.
        status: None if the render failed for an outage.
    """

    dataset_id: int | None
    topics: tuple[str, ...]
    status: Status | None


@dataclass(eq=False)
class TabState:
    """The server's state for one Streamlit session.

    Attributes:
        render_id: Counts the renders that reached their end.
        subscription: That of the last render; None if the user was not admitted.
        dataset_state: For pages; emptied when the tab changes dataset.
        version_state: For pages; also emptied when the data version changes, because account
            indices then mean other accounts.
        errors: The messages that the user has not dismissed, by id.
        downloads: The exported files that the browser has not fetched, by id.
        pending_widget_values: Values by widget key, assigned at the start of each script run until
            one reaches its end.
        inline_click: The key or label of a clicked `render_inline_button`, and the `render_id`.
    """

    server: ServerState
    session_id: str
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    render_id: int = 0
    subscription: PageSubscription | None = None
    dataset_id: int | None = None
    version_number: int | None = None
    selection: Selection = field(default_factory=Selection)
    dataset_state: dict[str, Any] = field(default_factory=dict)
    version_state: dict[str, Any] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    error_count: int = 0
    toasts: list[str] = field(default_factory=list)
    downloads: dict[str, Download] = field(default_factory=dict)
    pending_widget_values: dict[str, Any] = field(default_factory=dict)
    inline_click: tuple[str, int] | None = None
    is_widget_reset_pending: bool = False
    _account_ids: Any = None

    def add_error(self, message: str) -> None:
        """Show `message`, as plain text, until the user dismisses it."""
        self.error_count += 1
        if message not in self.errors.values():
            self.errors[self.error_count] = message

    def add_toast(self, markdown: str) -> None:
        self.toasts.append(markdown)

    def get_versioned_key(self, key: str) -> str:
        """Return a widget key that differs between datasets and between their versions."""
        return f"{key}-d{self.dataset_id}-v{self.version_number}"

    def set_selection(self, selection: Selection | None) -> None:
        """An empty `selection` also ends the editing of a group."""
        if selection is None or len(selection.account_indices) == 0:
            selection = Selection()
        self.selection = selection

    def set_version(self, version_number: int, dataset: Dataset) -> None:
        """Follow the data to `version_number`. The selection keeps its ids, not its indices."""
        if version_number == self.version_number:
            return
        if self.version_number is not None:
            self.set_selection(self.selection.remap_accounts(self._account_ids, dataset))
        self.version_number = version_number
        self._account_ids = dataset.accounts
        self.version_state.clear()


def initialize_tab_state(server: ServerState) -> TabState:
    """Create or fetch the tab's state, and apply the changes that callbacks left pending."""
    if TAB_STATE_KEY not in st.session_state:
        st.session_state[TAB_STATE_KEY] = TabState(server, _get_run_context().session_id)
    tab: TabState = st.session_state[TAB_STATE_KEY]
    server.tabs[tab.id] = tab
    if tab.is_widget_reset_pending:
        for key in set(st.session_state) - {TAB_STATE_KEY}:
            del st.session_state[key]
        st.query_params.clear()
        tab.is_widget_reset_pending = False
    st.session_state.update(tab.pending_widget_values)
    return tab


def get_tab_state() -> TabState:
    return read_session_state()[TAB_STATE_KEY]


def read_session_state() -> dict[str, Any]:
    """Return a copy of `st.session_state`, without yielding to a waiting rerun."""
    return _get_run_context().session_state.filtered_state


def select_dataset(tab: TabState, dataset_id: int | None) -> None:
    """Change the tab's dataset, and forget all that was chosen in the previous one.

    The widgets and the query string are reset when the next script run starts.
    """
    tab.dataset_id = dataset_id
    tab.version_number = None
    tab.set_selection(None)
    tab.dataset_state.clear()
    tab.version_state.clear()
    tab.pending_widget_values.clear()
    tab.is_widget_reset_pending = True


def _get_run_context() -> ScriptRunContext:
    run_context = get_script_run_ctx()
    assert run_context is not None, "The tab's state exists only in a Streamlit script run."
    return run_context
