"""Paths between accounts: shortest paths, and flows of money in time order."""

from typing import Literal, NamedTuple

import numpy as np

from wedge_core.evidence.events import EventIndex, Period

_MAX_PATH_LENGTH = 12
_MAX_TRANSFERS_PER_ACCOUNT = 200


class _Transfer(NamedTuple):
    """The part of an event's amount that is traced. In a backward trace, `time` is negated."""

    time: float
    amount: float
    event: int


def find_shortest_paths(
    index: EventIndex,
    start: int,
    destinations: np.ndarray,
    period: Period | None = None,
    max_count: int = 3,
) -> list[list[int]]:
    """Find up to `max_count` undirected paths from `start` to the nearest of `destinations`.

    Paths through nodes with few events come first.
    """
    destinations = destinations[destinations != start]
    depths = np.full(len(index.node_ids), -1)
    depths[start] = 0
    frontier = np.array([start])
    for depth in range(1, _MAX_PATH_LENGTH + 1):
        frontier = _find_neighbors(index, frontier, period)
        frontier = frontier[depths[frontier] < 0]
        depths[frontier] = depth
        if not len(frontier) or (depths[destinations] > 0).any():
            break

    # A beam search extends the paths backward, one depth at a time.
    paths = [[int(node)] for node in destinations[depths[destinations] > 0][:max_count]]
    while paths and paths[0][0] != start:
        extended_paths = []
        for path in paths:
            predecessors = _find_neighbors(index, np.array(path[:1]), period)
            predecessors = predecessors[depths[predecessors] == depths[path[0]] - 1]
            order = np.argsort(index.event_counts[predecessors], kind="stable")
            extended_paths += [[int(node), *path] for node in predecessors[order[:max_count]]]
        extended_paths.sort(key=lambda path: np.log(index.event_counts[path]).sum())
        paths = extended_paths[:max_count]
    return paths


def trace_money(
    index: EventIndex,
    start: int,
    direction: Literal["forward", "back"],
    period: Period | None = None,
    hop_count: int = 4,
    beam_width: int = 8,
) -> np.ndarray:
    """Return the events by which money could have left `start`, or reached it ("back").

    Each hop is no earlier than the previous one (no later, going back), and carries no more
    money. It keeps the `beam_width` accounts that could have received the largest amounts.
    """
    is_forward = direction == "forward"
    counterparties = index.target if is_forward else index.source
    visited = {start}
    frontier = {start: (-np.inf, np.inf)}  # The arrival time and the amount, by account.
    traced_events = []
    for _ in range(hop_count):
        incoming: dict[int, list[_Transfer]] = {}
        for account, (time, amount) in frontier.items():
            for transfer in _allocate_amount(index, account, time, amount, is_forward, period):
                if (counterparty := int(counterparties[transfer.event])) != account:
                    incoming.setdefault(counterparty, []).append(transfer)
        totals = {
            account: sum(transfer.amount for transfer in transfers)
            for account, transfers in incoming.items()
        }
        accounts = sorted(totals, key=totals.__getitem__, reverse=True)[:beam_width]
        traced_events += [transfer.event for account in accounts for transfer in incoming[account]]
        frontier = {
            account: (min(incoming[account]).time, totals[account])
            for account in accounts
            if account not in visited
        }
        visited.update(accounts)
    return np.unique(np.array(traced_events, int))


def _allocate_amount(
    index: EventIndex,
    account: int,
    arrival_time: float,
    amount: float,
    is_forward: bool,
    period: Period | None,
) -> list[_Transfer]:
    """Allocate `amount` to the next events of `account`, first in, first out; largest first."""
    get_events = index.get_sent_events if is_forward else index.get_received_events
    sign = 1 if is_forward else -1
    events = index.filter_by_period(get_events(np.array([account])), period)[::sign]
    times = np.zeros(len(events)) if index.time is None else sign * index.time[events]
    is_after_arrival = times >= arrival_time
    events = events[is_after_arrival]
    times = times[is_after_arrival]
    if index.amount is None:
        amounts = np.ones(len(events))
    else:
        amounts = np.abs(np.nan_to_num(index.amount[events]))
    allocated = np.clip(amount - (amounts.cumsum() - amounts), 0, amounts)
    return [
        _Transfer(times[position], allocated[position], events[position])
        for position in np.argsort(-allocated, kind="stable")[:_MAX_TRANSFERS_PER_ACCOUNT]
        if allocated[position] > 0
    ]


def _find_neighbors(index: EventIndex, nodes: np.ndarray, period: Period | None) -> np.ndarray:
    return np.union1d(
        index.target[index.filter_by_period(index.get_sent_events(nodes), period)],
        index.source[index.filter_by_period(index.get_received_events(nodes), period)],
    )
