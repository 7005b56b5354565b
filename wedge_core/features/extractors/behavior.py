"""Features from an account's events: counts, partners, numeric values, timing and money flow.

Events arrive one block at a time, with their numeric columns renamed `value 0`, `value 1`, ...
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from wedge_core.data.column_schema import ColumnSchema
from wedge_core.features.definitions import FeatureColumns, create_feature, divide_or_nan
from wedge_core.features.kernels import compute_forwarding_delays, summarize_segments
from wedge_core.features.partitions import PartitionPlan
from wedge_core.features.segments import Segments
from wedge_core.features.transformer import (
    FeatureTransformer,
    compute_normal_scores,
    fit_quantiles,
)


@dataclass(frozen=True)
class EventSide:
    """One end of the events, "source" or "target", and its terms for display names.

    Attributes:
        events: This end's events: "transfers sent".
        partner: The node at the other end: "recipient".
        other_event: Another event of that partner: "another transfer to the same recipient".
        all_events: Events of either direction: "transfers".
        preposition: What relates `all_events` to the partner: "received by".
        suffix: What follows a column's name: " sent".
    """

    end: str
    events: str
    partner: str
    other_event: str
    all_events: str
    preposition: str = "of"
    suffix: str = ""

    @property
    def terms(self) -> dict[str, str]:
        return {
            "events": self.events,
            "partner": self.partner,
            "partners": f"{self.partner}s",
            "other_event": self.other_event,
            "all_events": self.all_events,
            "preposition": self.preposition,
            "suffix": self.suffix,
        }

    def create_columns(
        self, values_by_type: Mapping[str, np.ndarray], **arguments: str
    ) -> FeatureColumns:
        """Key each array by the feature of its type id, for this end and `arguments`."""
        return {
            create_feature(type_id, self.terms, end=self.end, **arguments): values
            for type_id, values in values_by_type.items()
        }


class GroupedEvents(NamedTuple):
    """A block's events by account. `adjacency` has a row of distinct partners for each account."""

    events: pd.DataFrame
    segments: Segments
    adjacency: sp.csr_array


def get_event_sides(schema: ColumnSchema) -> dict[str, EventSide]:
    """Return the ends of the events that are accounts. Only transactions have two."""
    if schema.bipartite:
        event = schema.terminology.event
        item = schema.terminology.item
        other_event = f"another {event} of the same {item}"
        return {"source": EventSide("source", f"{event}s", item, other_event, f"{event}s")}
    if schema.kind == "graph":
        other_event = "another link of the same neighbour"
        side = EventSide("source", "link records", "neighbour", other_event, "link records")
        return {"source": side}
    return {
        "source": EventSide(
            end="source",
            events="transfers sent",
            partner="recipient",
            other_event="another transfer to the same recipient",
            all_events="transfers",
            preposition="received by",
            suffix=" sent",
        ),
        "target": EventSide(
            end="target",
            events="transfers received",
            partner="sender",
            other_event="another transfer from the same sender",
            all_events="transfers",
            preposition="sent by",
            suffix=" received",
        ),
    }


def fit_behavior_parameters(
    sample: pd.DataFrame, value_columns: list[str], transformer: FeatureTransformer
) -> None:
    """Fit the parameters that the other functions read from `plan.transformer`."""
    for name in value_columns:
        fit = partial(fit_quantiles, sample[name].to_numpy())
        transformer.get_or_fit(("value_quantiles", name), fit)
    if "rating" in value_columns:
        transformer.get_or_fit(
            ("rating_extremes",), lambda: sample["rating"].agg(["max", "min"]).to_numpy()
        )
    if "time" in sample:
        # Intervals are divided by the resolution, so that their logarithms are unit-independent.
        intervals = np.diff(np.unique(sample["time"].dropna()))
        transformer.get_or_fit(
            ("time_resolution",), lambda: np.array(intervals.min() if len(intervals) else 1.0)
        )


def add_partner_context(
    events: pd.DataFrame, segments: Segments, plan: PartitionPlan
) -> pd.DataFrame:
    """Add statistics of each event's segment owner, who is the partner of the other end.

    The columns are `partner_event_count`, `partner_mean i` (the mean normal score of `value i`)
    and `partner_interval` (the time to the partner's nearest other event).
    """
    context = {"partner_event_count": segments.counts.astype(np.int32)[segments.owners]}
    for index in range(len(plan.value_columns)):
        means = summarize_segments(segments.starts, _compute_value_scores(events, index, plan)).mean
        context[f"partner_mean {index}"] = means.astype(np.float32)[segments.owners]
    if "time" in events:
        since_previous = segments.compute_differences(events["time"].to_numpy())
        until_next = np.r_[since_previous[1:], np.nan][: len(since_previous)]
        context["partner_interval"] = np.fmin(since_previous, until_next)
    return events.assign(**context)


def extract_activity_features(
    grouped: GroupedEvents, side: EventSide, plan: PartitionPlan
) -> FeatureColumns:
    """Describe the events at one end, which have the columns of `add_partner_context`."""
    events, segments, adjacency = grouped
    partner_counts = np.diff(adjacency.indptr)
    partner_event_counts = events["partner_event_count"].to_numpy()
    log_activity = summarize_segments(segments.starts, np.log(partner_event_counts))
    activity = summarize_segments(segments.starts, partner_event_counts)
    columns = side.create_columns(
        {
            "event_count": segments.counts,
            "partner_count": partner_counts,
            "repeat_partner_share": 1 - divide_or_nan(partner_counts, segments.counts),
            "partner_activity_mean": np.exp(log_activity.mean),
            "partner_activity_min": activity.minimum,
            "partner_activity_max": activity.maximum,
            "partner_activity_std": log_activity.std,
        }
    )
    for index in range(len(plan.value_columns)):
        columns |= _extract_value_features(events, segments, index, side, plan)
    if "time" in events:
        columns |= _extract_time_features(events, segments, side, plan)
    return columns


def extract_flow_features(
    sent: GroupedEvents, received: GroupedEvents, plan: PartitionPlan
) -> FeatureColumns:
    """Compare each account's outgoing transactions with its incoming ones."""
    sent_counts, received_counts = sent.segments.counts, received.segments.counts
    mutual_counts = np.diff((sent.adjacency * received.adjacency).indptr)
    columns = {
        "outgoing_event_share": divide_or_nan(sent_counts, sent_counts + received_counts),
        "reciprocity": divide_or_nan(mutual_counts, np.diff(sent.adjacency.indptr)),
    }
    if "amount" in plan.value_columns:
        amount_column = f"value {plan.value_columns.index('amount')}"
        sent_total, received_total = (
            summarize_segments(segments.starts, events[amount_column].abs().to_numpy()).total
            for events, segments, _ in (sent, received)
        )
        outgoing_share = divide_or_nan(sent_total, sent_total + received_total)
        columns["outgoing_amount_share"] = outgoing_share
        columns["amount_imbalance"] = np.abs(2 * outgoing_share - 1)
    if "time" in sent.events:
        sent_times = sent.events["time"].to_numpy().copy()
        received_times = received.events["time"].to_numpy().copy()
        sent_range = summarize_segments(sent.segments.starts, sent_times)
        received_range = summarize_segments(received.segments.starts, received_times)
        last_time = np.fmax(sent_range.maximum, received_range.maximum)
        first_time = np.fmin(sent_range.minimum, received_range.minimum)
        columns["active_duration"] = last_time - first_time
        delays = compute_forwarding_delays(
            sent.segments.starts, sent_times, received.segments.starts, received_times
        )
        columns["forwarding_delay"], _ = _summarize_durations(sent.segments, delays, plan)
    return {create_feature(type_id): values for type_id, values in columns.items()}


def _compute_value_scores(events: pd.DataFrame, index: int, plan: PartitionPlan) -> np.ndarray:
    quantiles = plan.transformer.parameters["value_quantiles", plan.value_columns[index]]
    return compute_normal_scores(events[f"value {index}"].to_numpy(), quantiles)


def _extract_value_features(
    events: pd.DataFrame, segments: Segments, index: int, side: EventSide, plan: PartitionPlan
) -> FeatureColumns:
    """Describe `value {index}`. A residual is a normal score minus the partner's mean score."""
    values = events[f"value {index}"].to_numpy()
    scores = _compute_value_scores(events, index, plan).astype(np.float32)
    partner_means = events[f"partner_mean {index}"].to_numpy()
    raw = summarize_segments(segments.starts, values)
    score = summarize_segments(segments.starts, scores)
    residual = summarize_segments(segments.starts, scores - partner_means)
    columns = side.create_columns(
        {
            "value_mean": raw.mean,
            "value_min": raw.minimum,
            "value_max": raw.maximum,
            "value_sum": raw.total,
            "value_score_mean": score.mean,
            "value_score_std": score.std,
            "value_residual_mean": residual.mean,
            "value_residual_min": residual.minimum,
            "value_residual_max": residual.maximum,
            "value_residual_std": residual.std,
            "partner_value_mean": summarize_segments(segments.starts, partner_means).mean,
        },
        column=plan.value_columns[index],
    )
    if plan.value_columns[index] == "rating":
        for rating in plan.transformer.parameters["rating_extremes",]:
            share = summarize_segments(segments.starts, values == rating).mean
            columns |= side.create_columns({"rating_share": share}, rating=f"{rating:g}")
    return columns


def _extract_time_features(
    events: pd.DataFrame, segments: Segments, side: EventSide, plan: PartitionPlan
) -> FeatureColumns:
    times = events["time"].to_numpy()
    intervals = segments.compute_differences(times)
    partner_intervals = events["partner_interval"].to_numpy()
    time = summarize_segments(segments.starts, times)
    interval = summarize_segments(segments.starts, intervals)
    interval_mean, interval_std = _summarize_durations(segments, intervals, plan)
    partner_interval_mean, _ = _summarize_durations(segments, partner_intervals, plan)
    return side.create_columns(
        {
            "time_min": time.minimum,
            "time_max": time.maximum,
            "time_mean": time.mean,
            "time_span": time.maximum - time.minimum,
            "interval_mean": interval_mean,
            "interval_min": interval.minimum,
            "interval_max": interval.maximum,
            "interval_std": interval_std,
            "partner_interval_mean": partner_interval_mean,
            "partner_interval_min": summarize_segments(segments.starts, partner_intervals).minimum,
        }
    )


def _summarize_durations(
    segments: Segments, durations: np.ndarray, plan: PartitionPlan
) -> tuple[np.ndarray, np.ndarray]:
    """Return each segment's geometric mean, and the standard deviation of its logarithms."""
    resolution = plan.transformer.parameters["time_resolution",]
    logarithms = summarize_segments(segments.starts, np.log1p(durations / resolution))
    return np.expm1(logarithms.mean) * resolution, logarithms.std
