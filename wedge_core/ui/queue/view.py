"""Mount the queue component with its rows and the cards around its cursor.

Verdicts and their undo do not pass through here: the component sends them to `ui.commands`.
"""

from typing import Any

import numpy as np

from wedge_core.formatting import format_count, format_number
from wedge_core.review.cards import build_cards
from wedge_core.review.networks import build_network
from wedge_core.review.queue import get_account_claims
from wedge_core.review.reports import render_card_html
from wedge_core.ui.actions import create_action_callback, create_callback, get_widget_value
from wedge_core.ui.components import mount_component
from wedge_core.ui.context import PageContext
from wedge_core.ui.navigation import open_account_page, open_case_page
from wedge_core.ui.network.payload import build_network_payload
from wedge_core.ui.queue.state import CachedCard, QueueState
from wedge_core.workspace.project import Project
from wedge_core.workspace.snapshot import ProjectSnapshot

_PREFETCHED_CARD_COUNT = 6
_CARD_NEIGHBOR_COUNT = 20


def get_queue_key(context: PageContext) -> str:
    return context.tab.get_versioned_key("queue")


def sync_cursor(context: PageContext, state: QueueState) -> None:
    """Copy the browser's cursor to `state`, unless it belongs to another list."""
    cursor = (get_widget_value(get_queue_key(context)) or {}).get("cursor")
    if cursor and cursor["listId"] == state.list_id:
        state.cursor = cursor["position"]
        state.is_started = True


def render_queue(context: PageContext, state: QueueState) -> None:
    """Render the list. `context.snapshot` must carry `state.result`."""
    snapshot = context.snapshot
    key = get_queue_key(context)
    account_ids = state.rows["id"].tolist()
    assignees = {
        account_id: "yours" if name == snapshot.user_name else name.partition("@")[0]
        for account_id, name in get_account_claims(snapshot).items()
    }
    _update_cards(snapshot, state)
    data = {
        "datasetId": snapshot.dataset_id,
        "revision": snapshot.revision,
        "canWrite": context.has_role("analyst"),
        "listId": state.list_id,
        "cursor": state.cursor,
        "rows": [_build_row_payload(row) for row in state.rows.itertuples()],
        "verdicts": [snapshot.verdicts.get(account_id) for account_id in account_ids],
        "assignees": [assignees.get(account_id) for account_id in account_ids],
        "cards": [card.payload for card in state.cards.values()],
    }

    def open_account() -> None:
        if (index := get_widget_value(key).get("open_account")) is not None:
            open_account_page(context, snapshot.dataset.accounts[index], state.run_number)

    def open_case(project: Project) -> None:
        if members := get_widget_value(key).get("open_case"):
            case_key = project.labelling.open_case(f"Ring around {members[0]}", members)
            open_case_page(context, case_key)

    mount_component(
        "queue",
        key=key,
        data=data,
        on_cursor_change=create_callback(sync_cursor, context, state),
        on_open_account_change=create_callback(open_account),
        on_open_case_change=create_action_callback(context, open_case),
    )


def _build_row_payload(row: Any) -> dict[str, Any]:
    facts = [format_count(row.events, "event")]
    if hasattr(row, "money"):
        facts.insert(0, f"{format_number(row.money)} at stake")
    if row.grouped:
        facts.append("in a group")
    return {
        "index": row.Index,
        "id": row.id,
        "rank": row.rank,
        "ring": row.ring,
        "isNew": row.new,
        "summary": " · ".join(facts),
    }


def _update_cards(snapshot: ProjectSnapshot, state: QueueState) -> None:
    """Cache the cards around the cursor. A prefetched card is rebuilt when it becomes current."""
    end = min(len(state.rows), state.cursor + 1 + _PREFETCHED_CARD_COUNT)
    positions = range(max(0, state.cursor - 1), end)
    cards = {}
    for position in positions:
        card = state.cards.get(position)
        if card is None or (position == state.cursor and card.revision != snapshot.revision):
            card = _build_card(snapshot, int(state.rows.index[position]), position, card)
        cards[position] = card
    state.cards = cards


def _build_card(
    snapshot: ProjectSnapshot, account_index: int, position: int, stale_card: CachedCard | None
) -> CachedCard:
    indices = np.array([account_index])
    if stale_card:
        node_indices = stale_card.node_indices
    else:
        node_indices = snapshot.ranked.explorer.select_neighborhood(indices, _CARD_NEIGHBOR_COUNT)
    (card,) = build_cards(snapshot, indices)
    network = build_network(snapshot, node_indices)
    payload = {
        "position": position,
        "html": render_card_html(snapshot, card),
        "network": build_network_payload(snapshot.dataset, network, str(account_index), indices),
    }
    return CachedCard(snapshot.revision, node_indices, payload)
