"""The verdict buttons of one account, which write through the acknowledged command route."""

from wedge_core.ui.components import mount_component
from wedge_core.ui.context import PageContext


def render_verdict_buttons(context: PageContext, account_index: int) -> None:
    """Render Fraud, Cleared and Unsure, which also handle the keys F, C and U.

    The command names the account by id, so a late click cannot apply to another account.
    """
    snapshot = context.snapshot
    account = {
        "id": snapshot.dataset.accounts[account_index],
        "rank": int(snapshot.ranking.ranks[account_index]),
    }
    data = {
        "datasetId": snapshot.dataset_id,
        "accounts": [account],
        "isEnabled": context.has_role("analyst"),
    }
    key = context.tab.get_versioned_key("verdict-buttons")
    mount_component("verdict_buttons", key=key, data=data, width="content")
