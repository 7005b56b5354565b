"""Write and list the notes on an account, a group or a case."""

from collections.abc import Sequence

import streamlit as st

from wedge_core.formatting import format_local_time
from wedge_core.store.event_log import Entry
from wedge_core.ui.actions import get_widget_value, render_action_button, set_widget_value
from wedge_core.ui.context import PageContext
from wedge_core.ui.tab_state import read_session_state
from wedge_core.ui.widget_keys import build_widget_key
from wedge_core.workspace.project import Project


def render_note_form(context: PageContext, subject: str) -> None:
    """Render a field for a new note on `subject`: `account:ID`, `group:KEY` or `case:KEY`."""
    if not context.has_role("analyst"):
        return
    field_key = build_widget_key("note", subject)

    def save_note(project: Project) -> None:
        project.labelling.add_note(subject, get_widget_value(field_key))
        set_widget_value(field_key, "")  # After the write, so that a failure keeps the text.

    with st.container(horizontal=True, wrap=False, key="new-note"):
        _render_note_field(field_key, _read_widget_values(field_key))
        render_action_button(context, "Add note", save_note, key=f"add-{field_key}")


def render_notes(notes: Sequence[Entry]) -> None:
    """Render `notes` as plain text, newest first."""
    for note in reversed(notes):
        st.text(f"{note.value['text']}\n{note.author}, {format_local_time(note.time)}")


@st.fragment
def _render_note_field(key: str, rendered_values: dict[str, object]) -> None:
    """Send the text while it is typed, so that a draft survives a change of page.

    A form would keep it in the browser. The fragment avoids a full rerun for each key press.

    Args:
        rendered_values: The other widgets' values in the last full run. The browser merges a click
            that closely follows typing into this fragment's rerun, which would not render it.
    """
    st.text_input(
        "Note",
        key=key,
        placeholder="Write a note",
        label_visibility="collapsed",
        live=True,
        persist_state="session",
    )
    values = _read_widget_values(key)
    if any(values.get(name, value) != value for name, value in rendered_values.items()):
        st.rerun()


def _read_widget_values(excluded_key: str) -> dict[str, object]:
    return {
        key: value
        for key, value in read_session_state().items()
        if key != excluded_key and isinstance(value, str | int | float | None)
    }
