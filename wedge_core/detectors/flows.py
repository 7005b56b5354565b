"""Money that is forwarded: pass-through accounts, and short cycles in time order."""

from dataclasses import dataclass
from typing import Self

import numba
import numpy as np

from wedge_core.data.dataset import Dataset
from wedge_core.detectors.findings import (
    MIN_STRENGTH,
    Detection,
    Finding,
    compute_poisson_surprisal,
    select_findings,
)
from wedge_core.detectors.grouping import (
    compute_tie_bounds,
    group_edges_by_component,
    group_positions,
)
from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.segments import group_by_owner
from wedge_core.formatting import format_count, format_duration

_MIN_FORWARDED_FRACTION = 0.85
_LOOKBACK_TRANSFER_COUNT = 8
_MAX_MATCH_P_VALUE = 0.02
_AMOUNT_SAMPLE_SIZE = 200_000
_MAX_CYCLE_LENGTH = 8
_MAX_SEARCH_STEPS = 100
# The longest delay between two transfers of a cycle, as a fraction of the dataset's period.
_MAX_DELAY_FRACTION = 1 / 20
# A larger component of cycles is a property of the network, not a ring.
_MAX_CYCLE_COMPONENT_SIZE = 200


@dataclass(frozen=True, eq=False)
class Transfers:
    """The timed, positive transfers between different accounts, in time order."""

    sources: np.ndarray
    targets: np.ndarray
    times: np.ndarray
    amounts: np.ndarray

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> Self | None:
        """Return None without transfers at two different times. Amounts default to 1."""
        if dataset.kind != "transactions" or "time" not in dataset.events:
            return None
        events = dataset.events.reindex(
            columns=["source", "target", "time", "amount"], fill_value=1.0
        ).dropna()
        events = events[(events["source"] != events["target"]) & (events["amount"] > 0)]
        if events.empty or not np.ptp(events["time"].to_numpy()):
            return None
        return cls(*(events[column].to_numpy().copy() for column in events))

    def __len__(self) -> int:
        return len(self.sources)

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])


def detect_pass_through(dataset: Dataset, features: FeatureSet) -> Detection:
    """Find accounts that forward incoming transfers, grouped by a common origin or destination."""
    transfers = Transfers.from_dataset(dataset)
    if transfers is None or "amount" not in dataset.events:
        return Detection()
    account_count = features.graph.account_count
    search_penalty = np.log(account_count)
    incoming, outgoing, surprisals = _match_forwarded_transfers(transfers, account_count)
    origins = transfers.sources[incoming]
    forwarders = transfers.sources[outgoing]
    destinations = transfers.targets[outgoing]
    sent_counts = np.bincount(transfers.sources, minlength=account_count)
    received_counts = np.bincount(transfers.targets, minlength=account_count)

    def is_significant(accounts: np.ndarray, test_counts: np.ndarray) -> np.ndarray:
        """Test each match's account, counting its unmatched transfers as tests too."""
        totals = np.bincount(accounts, surprisals, account_count)
        return (_combine_surprisals(totals, test_counts) > search_penalty + MIN_STRENGTH)[accounts]

    has_significant_origin = is_significant(origins, sent_counts)
    has_significant_destination = is_significant(destinations, received_counts)
    selected = np.flatnonzero(
        has_significant_origin
        | is_significant(forwarders, sent_counts)
        | has_significant_destination
    )
    # Only a significant endpoint connects forwarders; otherwise any shop would connect them all.
    anchors = np.where(
        has_significant_destination,
        destinations,
        np.where(has_significant_origin, origins, forwarders),
    )
    findings = []
    for component in group_edges_by_component(forwarders[selected], anchors[selected]):
        matches = selected[component]
        ring_forwarders = np.unique(forwarders[matches])
        ring_origins = origins[matches][has_significant_origin[matches]]
        members = np.union1d(ring_forwarders, np.r_[anchors[matches], ring_origins])
        surprisal = _combine_surprisals(
            surprisals[matches].sum(), sent_counts[ring_forwarders].sum()
        )
        delays = transfers.times[outgoing[matches]] - transfers.times[incoming[matches]]
        evidence = (
            f"{format_count(len(ring_forwarders), 'account')} passed on "
            f"{format_count(len(matches), 'payment')} almost whole, typically within "
            f"{format_duration(np.median(delays), dataset.has_dates)}"
        )
        recipients, counts = np.unique(destinations[matches], return_counts=True)
        if counts.max() > len(matches) / 2:
            evidence += f", mostly to {dataset.accounts[recipients[counts.argmax()]]}"
        if len(members) > len(ring_forwarders) + 1:
            evidence += f"; with their main partners they are {len(members):,}"
        findings.append(Finding(members, float(surprisal - search_penalty), f"{evidence}."))
    return Detection(select_findings(findings))


def _combine_surprisals(totals: np.ndarray, test_counts: np.ndarray) -> np.ndarray:
    """Fisher's method: -ln of the Chernoff bound on a sum of `test_counts` unit exponentials."""
    test_counts = np.maximum(test_counts, 1)
    means = np.maximum(totals / test_counts, 1)
    return test_counts * (means - 1 - np.log(means))


def _match_forwarded_transfers(
    transfers: Transfers, account_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Match outgoing transfers with a recent incoming one of a similar amount.

    Returns:
        For each unlikely match, the incoming transfer, the outgoing one, and -ln of the p-value.
    """
    amounts = transfers.amounts
    earlier_counts, cumulative_counts = compute_tie_bounds(transfers.times)
    incoming_order, recipients = group_by_owner(transfers.targets, account_count)
    # The queries are sorted by sender, so that the search reads memory sequentially.
    outgoing_order, senders = group_by_owner(transfers.sources, account_count)
    incoming_keys = recipients.owners << 32 | incoming_order
    outgoing_keys = senders.owners << 32 | cumulative_counts[outgoing_order]
    latest_positions = np.searchsorted(incoming_keys, outgoing_keys) - 1
    first_positions = recipients.starts[senders.owners]
    sent_amounts = amounts[outgoing_order]
    received_amounts = amounts[incoming_order]
    matched_positions = np.full(len(transfers), -1)
    for offset in reversed(range(_LOOKBACK_TRANSFER_COUNT)):
        positions = np.maximum(latest_positions - offset, 0)
        is_match = (
            (latest_positions - offset >= first_positions)
            & (sent_amounts <= received_amounts[positions])
            & (sent_amounts >= _MIN_FORWARDED_FRACTION * received_amounts[positions])
        )
        np.copyto(matched_positions, positions, where=is_match)
    matches = np.empty(len(transfers), int)
    matches[outgoing_order] = np.where(matched_positions < 0, -1, incoming_order[matched_positions])
    outgoing = np.flatnonzero(matches >= 0)
    # Each incoming transfer is forwarded at most once.
    outgoing = np.sort(outgoing[np.unique(matches[outgoing], return_index=True)[1]])
    incoming = matches[outgoing]

    amount_sample = np.sort(amounts[:: 1 + len(amounts) // _AMOUNT_SAMPLE_SIZE])
    similar_counts = np.searchsorted(
        amount_sample, amounts[outgoing] / _MIN_FORWARDED_FRACTION, "right"
    ) - np.searchsorted(amount_sample, amounts[outgoing])
    similar_fractions = np.maximum(similar_counts, 1) / len(amount_sample)
    # A delay is a fraction of all transfers, which corrects for seasonality and coarse timestamps.
    delays = (cumulative_counts[outgoing] - earlier_counts[incoming]) / len(transfers)
    received_counts = recipients.counts[transfers.sources[outgoing]]
    p_values = -np.expm1(-received_counts * similar_fractions * delays)
    is_unlikely = p_values < _MAX_MATCH_P_VALUE
    return incoming[is_unlikely], outgoing[is_unlikely], -np.log(p_values[is_unlikely])


def detect_cycles(dataset: Dataset, features: FeatureSet) -> Detection:
    """Find cycles, and estimate their base rate by the same search on permuted endpoints."""
    transfers = Transfers.from_dataset(dataset)
    if transfers is None:
        return Detection()
    account_count = features.graph.account_count
    max_delay = transfers.duration * _MAX_DELAY_FRACTION

    def find_cycles(sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the transfers that are part of a cycle, and the id of each one's cycle."""
        order, segments = group_by_owner(sources, account_count)
        ids = _assign_cycle_ids(
            segments.starts,
            sources[order],
            targets[order],
            transfers.times[order],
            transfers.amounts[order],
            max_delay,
        )
        return order[ids >= 0], ids[ids >= 0]

    edges, cycle_ids = find_cycles(transfers.sources, transfers.targets)
    permutation = np.random.default_rng(0).permutation(len(transfers))
    _, null_cycle_ids = find_cycles(transfers.sources[permutation], transfers.targets[permutation])
    base_rate = (len(np.unique(null_cycle_ids)) + 1) / len(transfers)
    sent_counts = np.bincount(transfers.sources, minlength=account_count)
    findings = []
    for component in group_edges_by_component(transfers.sources[edges], transfers.targets[edges]):
        component_edges = edges[component]
        members = np.unique(transfers.sources[component_edges])
        if len(members) > _MAX_CYCLE_COMPONENT_SIZE:
            continue
        cycles = group_positions(cycle_ids[component])
        durations = [np.ptp(transfers.times[component_edges[cycle]]) for cycle in cycles]
        evidence = (
            f"Money went round {format_count(len(members), 'account')} and back to its start "
            f"{format_count(len(cycles), 'time')}, typically within "
            f"{format_duration(np.median(durations), dataset.has_dates)}."
        )
        surprisal = compute_poisson_surprisal(len(cycles), base_rate * sent_counts[members].sum())
        findings.append(Finding(members, float(surprisal - np.log(account_count)), evidence))
    return Detection(select_findings(findings))


@numba.njit(cache=True, nogil=True)
def _assign_cycle_ids(
    indptr: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    times: np.ndarray,
    amounts: np.ndarray,
    max_delay: float,
) -> np.ndarray:
    """Return each transfer's cycle id, or -1. Transfers must be sorted by source, then by time.

    The depth-first search from each transfer has a step limit, which keeps hubs cheap.
    """
    cycle_ids = np.full(len(sources), -1)
    path = np.empty(_MAX_CYCLE_LENGTH, np.int64)
    cursors = np.empty(_MAX_CYCLE_LENGTH, np.int64)
    for first in range(len(sources)):
        if cycle_ids[first] >= 0:
            continue
        depth = 0
        path[0] = first
        cursors[0] = -1
        for _ in range(_MAX_SEARCH_STEPS):
            last = path[depth]
            start = indptr[targets[last]]
            stop = indptr[targets[last] + 1]
            if cursors[depth] < 0:
                cursors[depth] = start + np.searchsorted(times[start:stop], times[last])
            candidate = cursors[depth]
            cursors[depth] += 1
            if candidate >= stop or times[candidate] > times[last] + max_delay:
                depth -= 1
                if depth < 0:
                    break
                continue
            min_amount = _MIN_FORWARDED_FRACTION * amounts[last]
            max_amount = amounts[last] / _MIN_FORWARDED_FRACTION
            if cycle_ids[candidate] >= 0 or not min_amount <= amounts[candidate] <= max_amount:
                continue
            if depth and targets[candidate] == sources[first]:
                cycle_ids[candidate] = first
                for level in range(depth + 1):
                    cycle_ids[path[level]] = first
                break
            is_visited = False
            for level in range(depth + 1):
                is_visited |= targets[candidate] == sources[path[level]]
            if not is_visited and depth + 2 < _MAX_CYCLE_LENGTH:
                depth += 1
                path[depth] = candidate
                cursors[depth] = -1
    return cycle_ids
