"""The form that edits a group or a case while colleagues may be editing it too."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from wedge_core.errors import ConflictError
from wedge_core.ui.actions import get_widget_value, render_submit_button, set_widget_value
from wedge_core.ui.context import PageContext
from wedge_core.workspace.project import Project


@dataclass
class Draft:
    """An open edit. Its widget keys are fixed, so a colleague's change keeps what was typed.

    Attributes:
        base_revision: The subject's revision that the user has seen.
    """

    subject: str
    key_prefix: str
    base_revision: int

    def get_widget_key(self, field: str) -> str:
        return f"{self.key_prefix}-{field}"

    def get_value(self, field: str) -> Any:
        return get_widget_value(self.get_widget_key(field))


def render_edit_popover(
    context: PageContext,
    subject: str,
    revision: int,
    render_fields: Callable[[Draft], None],
    save: Callable[[Project, Draft], object],
) -> None:
    """Render the Edit button of `subject`, whose present revision is `revision`."""
    popover_key = f"edit-{subject}"
    popover = st.popover(
        "Edit",
        icon=":material/edit:",
        on_change="rerun",
        key=popover_key,
        disabled=not context.has_role("analyst"),
    )
    state = context.tab.dataset_state
    if not popover.open:
        state.pop("draft", None)
        return
    if "draft" not in state or state["draft"].subject != subject:
        state["draft"] = Draft(subject, f"{subject}-{revision}", revision)
    draft: Draft = state["draft"]

    def save_draft(project: Project) -> None:
        try:
            save(project, draft)
        except ConflictError:
            # The error names the colleague's change, so a second save overwrites it knowingly.
            draft.base_revision = revision
            raise
        set_widget_value(popover_key, False)

    with popover, st.form("edit", border=False):
        render_fields(draft)
        render_submit_button(
            context, "Save changes", save_draft, key=f"save-{draft.key_prefix}", type="primary"
        )
