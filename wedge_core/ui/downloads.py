"""Download buttons. `st.download_button` is avoided, because its URL needs no sign-in."""

import uuid
from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from wedge_core.data.writers import EXPORT_FORMATS, serialize_table
from wedge_core.ui.actions import create_callback
from wedge_core.ui.context import PageContext, WorkspaceContext
from wedge_core.ui.tab_state import Download

_FORMAT_LABELS = {"csv": "CSV", "xlsx": "Excel", "parquet": "Parquet"}


def render_download_button(
    context: WorkspaceContext,
    label: str,
    file_name: str,
    build_content: Callable[[], bytes],
    icon: str | None = None,
) -> None:
    """A click calls `build_content` and records `file_name` in the audit trail.

    The tab holds the file until the browser fetches it from the download route.
    """

    def export_file() -> None:
        exporter = context.project if isinstance(context, PageContext) else context.workspace.admin
        content = exporter.export_content(file_name, build_content)
        context.tab.downloads[uuid.uuid4().hex] = Download(file_name, content)

    st.button(
        label,
        key=f"download-{file_name.replace('.', '-')}",
        icon=icon,
        disabled=not context.has_role("analyst"),
        on_click=create_callback(export_file),
    )


def render_table_downloads(
    context: WorkspaceContext, title: str, file_stem: str, build_table: Callable[[], pd.DataFrame]
) -> None:
    """Render `title`, which is Markdown, and one download button for each export format."""

    def build_content(file_format: str) -> bytes:
        return serialize_table(build_table(), file_format)

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(title, width=170)
        for file_format in EXPORT_FORMATS:
            render_download_button(
                context,
                _FORMAT_LABELS[file_format],
                f"{file_stem}.{file_format}",
                partial(build_content, file_format),
            )
