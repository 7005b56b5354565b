"""The button that downloads a printable report."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from wedge_core.review.reports import render_report_html
from wedge_core.store.event_log import Entry
from wedge_core.store.records import Run
from wedge_core.ui.context import PageContext
from wedge_core.ui.downloads import render_download_button


def render_report_button(
    context: PageContext,
    label: str,
    file_name: str,
    *,
    title: str,
    account_indices: np.ndarray,
    run: Run | None,
    status: str = "",
    notes: Sequence[Entry] = (),
) -> None:
    """Render the button. `run` is the run behind the ranking of `context.snapshot`."""
    snapshot = context.snapshot
    build_content = partial(
        render_report_html,
        snapshot,
        title,
        account_indices,
        snapshot.name,
        run=run,
        status=status,
        notes=notes,
        dataset_filter=snapshot.version.dataset_filter,
    )
    render_download_button(context, label, file_name, build_content, ":material/description:")
