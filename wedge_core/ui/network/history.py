"""The undo history of a network."""

import numpy as np

from wedge_core.errors import WedgeError
from wedge_core.evidence.events import Period
from wedge_core.ui.context import PageContext
from wedge_core.ui.network.operations import NetworkOperation, NetworkState

MAX_SUBJECT_COUNT = 80


class NetworkHistory:
    """The operations applied to one network, and the state after each.

    The states are derived from the operations and the period, so no result outlives its period.

    Attributes:
        subject: Identifies what the network is about, within one version of one dataset.
        inspected_node: The node that the user clicked last.
        last_event_id: The id of the browser event that was handled last.
    """

    def __init__(self, subject: str, node_indices: np.ndarray) -> None:
        self.subject = subject
        self.inspected_node: int | None = None
        self.last_event_id: float | None = None
        self._period: Period | None = None
        self._operations: list[NetworkOperation] = []
        self._states = [NetworkState(node_indices)]

    @property
    def state(self) -> NetworkState:
        return self._states[-1]

    @property
    def can_undo(self) -> bool:
        return bool(self._operations)

    def apply_operation(self, operation: NetworkOperation) -> None:
        """Apply `operation`. If it raises `WedgeError`, the history is unchanged."""
        self._states.append(operation(self.state, self._period))
        self._operations.append(operation)

    def undo_operation(self) -> None:
        if self._operations:
            self._operations.pop()
            self._states.pop()

    def set_period(self, period: Period | None) -> None:
        """Replay all operations for `period`. One without a result shows its error message."""
        if period == self._period:
            return
        states = self._states[:1]
        for operation in self._operations:
            try:
                states.append(operation(states[-1], period))
            except WedgeError as error:
                states.append(NetworkState(states[-1].node_indices, description=str(error)))
        self._states = states
        self._period = period


def get_network_history(
    key: str, context: PageContext, subject: str, account_indices: np.ndarray
) -> NetworkHistory:
    """Return the tab's history for the network `key`, or a new one if `subject` has changed.

    A new one shows the first `MAX_SUBJECT_COUNT` of `account_indices` and their neighbors.
    """
    subject = context.tab.get_versioned_key(subject)
    histories = context.tab.version_state.setdefault("network_histories", {})
    if key not in histories or histories[key].subject != subject:
        explorer = context.snapshot.ranked.explorer
        node_indices = explorer.select_neighborhood(account_indices[:MAX_SUBJECT_COUNT])
        histories[key] = NetworkHistory(subject, node_indices)
    return histories[key]
