"""Operations that change what a network shows: expansion, shortest paths and money tracing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from wedge_core.errors import WedgeError
from wedge_core.evidence.events import EventIndex, Period
from wedge_core.evidence.paths import find_shortest_paths, trace_money
from wedge_core.formatting import format_count


@dataclass(frozen=True, eq=False)
class NetworkState:
    """The nodes that a network shows, and the edges that it highlights.

    Attributes:
        description: What `highlighted_edges` are, or why there are none.
    """

    node_indices: np.ndarray
    highlighted_edges: frozenset[tuple[int, int]] = frozenset()
    description: str = ""


# Returns the next state for a period, or raises WedgeError if that period has no result.
type NetworkOperation = Callable[[NetworkState, Period | None], NetworkState]


def add_nodes(
    state: NetworkState, period: Period | None, *, parent: int, node_indices: np.ndarray
) -> NetworkState:
    """Add the `node_indices` of an expansion, provided that its `parent` node is shown."""
    if parent not in state.node_indices:
        return state
    return replace(state, node_indices=pd.unique(np.r_[state.node_indices, node_indices]))


def add_shortest_paths(
    state: NetworkState,
    period: Period | None,
    *,
    event_index: EventIndex,
    start: int,
    targets: np.ndarray,
) -> NetworkState:
    """Add and highlight the shortest paths from `start` to the nearest of `targets`."""
    paths = find_shortest_paths(event_index, start, targets, period)
    if not paths:
        raise WedgeError(f"No chain of up to 12 links leads there{_format_period(period)}.")
    edges = {edge for path in paths for edge in (*pairwise(path), *pairwise(reversed(path)))}
    node_ids = event_index.node_ids[paths[0]]
    return NetworkState(
        pd.unique(np.concatenate([state.node_indices, *paths])),
        frozenset(edges),
        f"{format_count(len(node_ids) - 1, 'link')}: {' — '.join(node_ids)}",
    )


def show_money_trace(
    state: NetworkState,
    period: Period | None,
    *,
    event_index: EventIndex,
    start: int,
    direction: Literal["forward", "back"],
) -> NetworkState:
    """Replace the network with the transfers that could have carried the money of `start`."""
    is_forward = direction == "forward"
    events = trace_money(event_index, start, direction, period)
    if not len(events):
        verb = "sent" if is_forward else "received"
        raise WedgeError(f"This account {verb} nothing{_format_period(period)}.")
    sources = event_index.source[events]
    targets = event_index.target[events]
    return NetworkState(
        pd.unique(np.r_[start, sources, targets]),
        frozenset(zip(sources.tolist(), targets.tolist(), strict=True)),
        f"The main ways its money could have {'gone on' if is_forward else 'come in'}: "
        f"{format_count(len(events), 'transfer')}, each in time order.",
    )


def _format_period(period: Period | None) -> str:
    return " in this period" if period else ""
