"""A table of accounts, with the buttons that act on its ticked rows.

The ticks exist only in assets/components/account_table.js. Each button sends the ticked ids with
its click, so it acts on exactly the ticks on screen, however far the script lags behind.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wedge_core.store.user_repository import Role
from wedge_core.ui.actions import create_action_callback, get_widget_value
from wedge_core.ui.components import mount_component
from wedge_core.ui.context import PageContext
from wedge_core.ui.navigation import open_account_page
from wedge_core.ui.widget_keys import build_widget_key
from wedge_core.workspace.project import Project

type AccountHandler = Callable[[Project, list[str]], object]

_COLUMN_HEADERS = {
    "attention": {
        "title": "blame",
        "help": "The member's share of the blame for this group: the model's attention.",
    }
}


@dataclass(frozen=True)
class TableAction:
    """A button under the table.

    Attributes:
        handler: Called with the project and the ticked account ids, in the table's order.
        role: The least role for which the button is enabled.
        label_without_ticks: If given, the button acts on all rows while none is ticked.
        is_single_account: Whether the button needs exactly one tick.
    """

    label: str
    handler: AccountHandler
    help: str | None = None
    role: Role = "viewer"
    label_without_ticks: str | None = None
    is_single_account: bool = False


def create_drop_action(handler: AccountHandler) -> TableAction:
    """Return the button that removes members from a stored group or case."""
    return TableAction("Drop", handler, "They are no longer members.", "analyst")


def render_account_table(
    context: PageContext,
    subject: str,
    table: pd.DataFrame,
    actions: Sequence[TableAction],
    *,
    max_height: int,
    has_verdict_buttons: bool = False,
    reports_last_tick: bool = False,
) -> int | None:
    """Render `table` and its buttons: the verdicts, `actions`, and Open card.

    Args:
        subject: Identifies what the table lists. Ticks follow their ids while it is unchanged.
        table: Has at least the columns `id`, `rank` and `verdict`.
        reports_last_tick: Whether each tick reruns the page, to update the returned value.

    Returns:
        The index of the account that was ticked last, if any. It lags, so it is only for display.
    """
    snapshot = context.snapshot
    key = context.tab.get_versioned_key(build_widget_key("account-table", subject))
    account_ids = table["id"]
    open_card = TableAction(
        "Open card", lambda _, ids: open_account_page(context, ids[0]), is_single_account=True
    )
    actions_by_label = {action.label: action for action in (*actions, open_card)}

    def run_action(project: Project) -> None:
        if click := get_widget_value(key).get("action"):
            listed_ids = set(account_ids.tolist())
            if ticked_ids := [value for value in click["ids"] if value in listed_ids]:
                actions_by_label[click["label"]].handler(project, ticked_ids)

    data = {
        "datasetId": snapshot.dataset_id,
        "revision": snapshot.revision,
        "subject": subject,
        "columns": [
            {"name": name, "title": name, "values": table[name].tolist()}
            | _COLUMN_HEADERS.get(name, {})
            for name in table.columns
        ],
        "actions": [_encode_action(context, action) for action in actions_by_label.values()],
        "canWrite": context.has_role("analyst"),
        "hasVerdictButtons": has_verdict_buttons,
        "reportsLastTick": reports_last_tick,
        "maxHeight": max_height,
    }
    state = mount_component(
        "account_table",
        key=key,
        data=data,
        on_action_change=create_action_callback(context, run_action),
        on_last_ticked_id_change=lambda: None,
    )
    last_ticked_id = state.get("last_ticked_id")
    if last_ticked_id is None or not np.any(account_ids == last_ticked_id):
        return None
    return int(snapshot.dataset.find_account_indices([last_ticked_id])[0])


def _encode_action(context: PageContext, action: TableAction) -> dict[str, object]:
    return {
        "label": action.label,
        "help": action.help,
        "labelWithoutTicks": action.label_without_ticks,
        "isSingleAccount": action.is_single_account,
        "isPermitted": context.has_role(action.role),
    }
