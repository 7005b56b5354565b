"""Build widget keys from users' text, and detect a widget's first render."""

import hashlib

import streamlit as st


def build_widget_key(prefix: str, *targets: str) -> str:
    """Return a key that is unique to `targets`, which may be any text."""
    return f"{prefix}-{hashlib.sha256(ascii(targets).encode()).hexdigest()[:16]}"


def is_widget_mounted(key: str) -> bool:
    """Return whether the last script run rendered the widget, which a change of page resets."""
    return key in st.session_state
