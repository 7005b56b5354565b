"""Render cards and reports as HTML. Templates escape all text, and a report fetches nothing."""

import time
from collections.abc import Sequence
from functools import cache

import jinja2
import numpy as np

from wedge_core import formatting
from wedge_core.data.filters import DatasetFilter
from wedge_core.evidence import palette
from wedge_core.evidence.profile import TIME_BIN_COUNT
from wedge_core.evidence.visualization import compute_label_positions, compute_layout
from wedge_core.filesystem import APP_DIRECTORY
from wedge_core.review.cards import AccountCard, build_cards
from wedge_core.review.networks import build_neighborhood_network
from wedge_core.store.event_log import Entry
from wedge_core.store.records import Run
from wedge_core.workspace.snapshot import ReviewSnapshot

MAX_REPORT_CARDS = 500
_MAX_OVERVIEW_ACCOUNTS = 80
_OVERVIEW_NEIGHBOR_COUNT = 30
_CARD_NEIGHBOR_COUNT = 16


def render_card_html(snapshot: ReviewSnapshot, card: AccountCard) -> str:
    """Return an HTML fragment, which assets/components/card.css styles."""
    return _render_template("card.html", snapshot, card=card)


def render_report_html(
    snapshot: ReviewSnapshot,
    title: str,
    account_indices: np.ndarray,
    source_name: str,
    *,
    run: Run | None = None,
    status: str = "",
    notes: Sequence[Entry] = (),
    dataset_filter: DatasetFilter | str = "",
) -> bytes:
    """Return a UTF-8 document with a card for each of the first `MAX_REPORT_CARDS` accounts.

    Args:
        source_name: The name of the dataset or of the input file.
        run: The stored run that produced the snapshot's ranking.
        status: A case's status.
        notes: A case's notes.
    """
    cards = build_cards(snapshot, account_indices[:MAX_REPORT_CARDS])
    overview_network = None
    if len(account_indices) > 1:
        overview_network = build_neighborhood_network(
            snapshot, account_indices[:_MAX_OVERVIEW_ACCOUNTS], _OVERVIEW_NEIGHBOR_COUNT
        )
    card_networks = [
        build_neighborhood_network(snapshot, np.array([card.index]), _CARD_NEIGHBOR_COUNT)
        for card in cards
    ]
    document = _render_template(
        "report.html",
        snapshot,
        title=title,
        source_name=source_name,
        run=run,
        status=status,
        notes=notes,
        dataset_filter=dataset_filter,
        created_time=time.time(),
        account_count=len(account_indices),
        cards=cards,
        overview_network=overview_network,
        card_networks=card_networks,
    )
    return document.encode()


def _render_template(name: str, snapshot: ReviewSnapshot, **variables: object) -> str:
    template = _get_environment().get_template(f"templates/{name}")
    return template.render(
        dataset=snapshot.dataset, result=snapshot.ranked, verdicts=snapshot.verdicts, **variables
    )


@cache
def _get_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(APP_DIRECTORY / "assets"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
    )
    environment.globals |= {
        "capitalize_first": formatting.capitalize_first,
        "format_count": formatting.format_count,
        "format_event_time": formatting.format_event_time,
        "format_list": formatting.format_list,
        "format_local_time": formatting.format_local_time,
        "format_number": formatting.format_number,
        "compute_layout": compute_layout,
        "compute_label_positions": compute_label_positions,
        "palette": palette,
        "TIME_BIN_COUNT": TIME_BIN_COUNT,
    }
    return environment
