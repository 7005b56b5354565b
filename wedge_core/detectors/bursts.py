"""Many first-time partners of one node within a short time: review bursts, fan-in and fan-out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp

from wedge_core.data.dataset import Dataset
from wedge_core.detectors.findings import (
    MIN_STRENGTH,
    Detection,
    Finding,
    compute_poisson_surprisal,
    select_findings,
)
from wedge_core.detectors.grouping import compute_tie_bounds, group_edges_by_component
from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.graph import build_binary_matrix
from wedge_core.features.kernels import summarize_segments
from wedge_core.features.segments import group_by_owner
from wedge_core.formatting import format_count, format_duration

# In events.
_WINDOW_SIZES = np.unique(np.geomspace(5, 200, 16).astype(int))
_MAX_BURST_COUNT = 2000
# Ordinary activity is bursty too, so a burst must reach this multiple of its hub's own rate.
_MIN_LIFT = 3.0
_MIN_RATING_AGREEMENT = 0.7


@dataclass(frozen=True, eq=False)
class Burst:
    """A window of one hub's events. `surprisal` is not corrected for multiple testing."""

    hub: int
    events: pd.DataFrame
    surprisal: float

    @property
    def duration(self) -> float:
        return float(np.ptp(self.events["time"].to_numpy()))


def detect_review_bursts(dataset: Dataset, features: FeatureSet) -> Detection:
    """Merge bursts on different items into one campaign if their accounts overlap."""
    if not dataset.bipartite:
        return Detection()
    bursts, search_penalty = _find_bursts(dataset, "target", "source", threshold_factor=0.5)
    if not bursts:
        return Detection()
    participants = [burst.events["source"].to_numpy() for burst in bursts]
    sizes = np.array([len(accounts) for accounts in participants])
    participation = build_binary_matrix(
        np.repeat(np.arange(len(bursts)), sizes),
        np.concatenate(participants),
        (len(bursts), features.graph.account_count),
    )
    overlaps = sp.coo_array(participation @ participation.T)
    smaller_sizes = np.minimum(sizes[overlaps.row], sizes[overlaps.col])
    is_linked = overlaps.data >= np.maximum(3, 0.3 * smaller_sizes)
    sources = overlaps.row[is_linked]
    base_rates = dataset.events.get("rating", pd.Series()).value_counts(normalize=True)
    findings = []
    for component in group_edges_by_component(sources, overlaps.col[is_linked]):
        campaign = [bursts[index] for index in np.unique(sources[component])]
        findings.append(_create_campaign_finding(dataset, campaign, base_rates, search_penalty))
    return Detection(select_findings(findings))


def _create_campaign_finding(
    dataset: Dataset, campaign: list[Burst], rating_base_rates: pd.Series, search_penalty: float
) -> Finding:
    events = pd.concat([burst.events for burst in campaign])
    if len(campaign) > 2:  # an account in only one of many bursts may be there by coincidence
        events = events[events.duplicated("source", keep=False)]
    members = np.unique(events["source"])
    terminology = dataset.schema.terminology
    action = terminology.verb
    rating_surprisal = 0.0
    rating_rates = events.get("rating", pd.Series()).value_counts(normalize=True)
    if rating_rates.max() >= _MIN_RATING_AGREEMENT:
        rating = rating_rates.idxmax()
        if dataset.schema.side == "source":
            action = f"mostly gave a rating of {rating:g} to"
        else:
            action = f"mostly got {rating:g} from"
        rating_surprisal = float(
            compute_poisson_surprisal(
                len(events) * rating_rates.max(), len(events) * rating_base_rates[rating]
            )
        )
    median_duration = float(np.median([burst.duration for burst in campaign]))
    duration = format_duration(median_duration, dataset.has_dates)
    if len(campaign) > 1:
        extent = f"the same {len(campaign)} {terminology.item}s, each within about {duration}"
    else:
        extent = f"{dataset.items[campaign[0].hub]} within {duration}"
    # The first burst has the full penalty; the others were searched only among its neighbors.
    penalty = search_penalty * (1 + len(campaign)) / 2
    strength = rating_surprisal + sum(burst.surprisal for burst in campaign) - penalty
    evidence = f"{format_count(len(members), 'account')} {action} {extent}."
    return Finding(members, strength, evidence)


def detect_fan_in(dataset: Dataset, features: FeatureSet) -> Detection:
    return _detect_fans(dataset, "target", "source", action="was paid by")


def detect_fan_out(dataset: Dataset, features: FeatureSet) -> Detection:
    return _detect_fans(dataset, "source", "target", action="paid")


def _detect_fans(dataset: Dataset, hub_column: str, partner_column: str, action: str) -> Detection:
    if dataset.kind != "transactions":
        return Detection()
    bursts, search_penalty = _find_bursts(dataset, hub_column, partner_column)
    findings = []
    for burst in bursts:
        evidence = (
            f"{dataset.accounts[burst.hub]} {action} at least "
            f"{format_count(len(burst.events), 'account')} for the first time within "
            f"{format_duration(burst.duration, dataset.has_dates)}."
        )
        members = np.union1d(burst.events[partner_column], [burst.hub])
        strength = burst.surprisal - search_penalty
        findings.append(Finding(members, strength, evidence, key_members=np.array([burst.hub])))
    return Detection(select_findings(findings))


def _find_bursts(
    dataset: Dataset, hub_column: str, partner_column: str, threshold_factor: float = 1.0
) -> tuple[list[Burst], float]:
    """Find each hub's least likely window of first contacts.

    Time is measured as a fraction of all first contacts, which cancels seasonality.

    Args:
        threshold_factor: The fraction of a significant finding's surprisal that a burst needs.

    Returns:
        The bursts, strongest first, and the multiple-testing penalty of the search.
    """
    if "time" not in dataset.events:
        return [], 0.0
    events = _select_first_contacts(dataset, hub_column, partner_column)
    if events.empty:
        return [], 0.0
    event_count = len(events)
    order, segments = group_by_owner(events[hub_column].to_numpy(), len(dataset.targets))
    hubs = segments.owners
    earliest_times, latest_times = (
        counts[order] / event_count for counts in compute_tie_bounds(events["time"].to_numpy())
    )
    starts = np.arange(event_count)
    remaining_counts = segments.counts.cumsum()[hubs] - starts
    best_surprisals = np.zeros(event_count)
    best_sizes = np.zeros(event_count, int)
    for size in _WINDOW_SIZES:
        starts = starts[remaining_counts[starts] >= size]
        durations = latest_times[starts + size - 1] - earliest_times[starts]
        expected_counts = _MIN_LIFT * segments.counts[hubs[starts]] * durations
        is_dense = expected_counts < size - 1
        dense_starts = starts[is_dense]
        surprisals = compute_poisson_surprisal(size - 1, expected_counts[is_dense])
        is_better = surprisals > best_surprisals[dense_starts]
        best_surprisals[dense_starts[is_better]] = surprisals[is_better]
        best_sizes[dense_starts[is_better]] = size

    search_penalty = float(np.log(event_count))
    hub_maxima = summarize_segments(segments.starts, best_surprisals).maximum
    peaks = np.flatnonzero(
        (best_surprisals == hub_maxima[hubs])
        & (best_surprisals > threshold_factor * (search_penalty + MIN_STRENGTH))
    )
    peaks = peaks[np.unique(hubs[peaks], return_index=True)[1]]
    peaks = peaks[np.argsort(-best_surprisals[peaks], kind="stable")[:_MAX_BURST_COUNT]]
    bursts = [
        Burst(hubs[peak], events.iloc[order[peak : peak + best_sizes[peak]]], best_surprisals[peak])
        for peak in peaks
    ]
    return bursts, search_penalty


def _select_first_contacts(dataset: Dataset, hub_column: str, partner_column: str) -> pd.DataFrame:
    """Return each pair's earliest timed event, in time order.

    Between accounts, pairs with over two events are omitted as recurring, such as wages and rent.
    """
    events = dataset.events.filter(["source", "target", "time", "rating"]).dropna(subset="time")
    hubs = events[hub_column].to_numpy()
    partners = events[partner_column].to_numpy()
    node_count = len(dataset.accounts) + len(dataset.items)
    # Stable sorts by partner and then by hub make each pair's events adjacent, earliest first.
    order = group_by_owner(partners, node_count)[0]
    order = order[group_by_owner(hubs[order], node_count)[0]]
    pair_keys = hubs[order].astype(np.int64) << 32 | partners[order]
    pair_starts = np.flatnonzero(np.diff(pair_keys, prepend=-1))
    is_occasional = (np.diff(pair_starts, append=len(pair_keys)) <= 2) | dataset.bipartite
    return events.iloc[np.sort(order[pair_starts[is_occasional]])]
