"""Descriptive statistics of an account's or a group's events: totals, times, ratings, partners."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from wedge_core.data.dataset import Dataset
from wedge_core.evidence.events import EventIndex
from wedge_core.features.definitions import divide_or_nan
from wedge_core.formatting import capitalize_first, format_count, format_event_time, format_number

TIME_BIN_COUNT = 60
_RATING_BIN_COUNT = 10
_MAX_SAMPLED_RATING_COUNT = 20_000
_MAX_ATTRIBUTE_COUNT = 6


def summarize_attributes(dataset: Dataset, account: int) -> dict[str, str]:
    """Format the first few columns of the account's row in the account table, by title.

    Numeric columns are omitted if there are many, because one of them alone is uninformative.
    """
    columns = dataset.list_columns(dataset.profiles, "name")
    columns += dataset.list_columns(dataset.profiles, "category", "date", "link")
    if dataset.attributes.shape[1] <= _MAX_ATTRIBUTE_COUNT:
        columns = [*columns, *dataset.attributes.columns]
    summary = {}
    for column in columns[:_MAX_ATTRIBUTE_COUNT]:
        value = dataset.profiles[column].iloc[account]
        if dataset.schema.use[column] == "date":
            value = format_event_time(value, has_dates=True)
        elif dataset.schema.use[column] == "number":
            value = format_number(value)
        summary[capitalize_first(column)] = value or "none"
    return summary


@dataclass(frozen=True, eq=False)
class ActivityProfile:
    """The pooled events of `accounts`."""

    event_index: EventIndex
    accounts: np.ndarray

    @cached_property
    def events_by_direction(self) -> dict[str, np.ndarray]:
        """Events by display label. Only transactions have two directions."""
        sent = self.event_index.get_sent_events(self.accounts)
        received = self.event_index.get_received_events(self.accounts)
        schema = self.event_index.dataset.schema
        if self.event_index.dataset.kind == "transactions":
            return {"received": received, "sent": sent}
        label = f"{schema.terminology.event}s" if schema.bipartite else "links"
        return {label: np.union1d(sent, received)}

    def summarize_events(self) -> dict[str, str]:
        """Format the totals, the mean rating and the active period, by title."""
        index = self.event_index
        summary = {}
        for direction, events in self.events_by_direction.items():
            text = f"{len(events):,}"
            if index.amount is not None and len(events):
                event_count = format_count(len(events), index.dataset.schema.terminology.event)
                text = f"{format_number(np.nansum(index.amount[events]))} in {event_count}"
            summary[direction.capitalize()] = text
        events = np.concatenate(list(self.events_by_direction.values()))
        if index.rating is not None and np.isfinite(index.rating[events]).any():
            summary["Average rating"] = format_number(np.nanmean(index.rating[events]))
        if index.time is not None and np.isfinite(times := index.time[events]).any():
            first, last = (
                format_event_time(time, index.dataset.has_dates)
                for time in (np.nanmin(times), np.nanmax(times))
            )
            summary["Active"] = first if first == last else f"{first} to {last}"
        return summary

    def compute_timeline(self) -> dict[str, np.ndarray]:
        """Count each direction's events in `TIME_BIN_COUNT` equal bins of the dataset's period."""
        index = self.event_index
        if index.time is None or index.period is None:
            return {}
        return {
            direction: np.histogram(index.time[events], TIME_BIN_COUNT, index.period)[0]
            for direction, events in self.events_by_direction.items()
        }

    def compute_rating_distribution(self) -> pd.DataFrame | None:
        """Return the share of each `rating` in these accounts' events (`own`) and in `everyone`'s.

        For transactions, `own` has the ratings received. The result is None without ratings.
        """
        ratings = self.event_index.rating
        if ratings is None:
            return None
        sample = ratings[:: 1 + len(ratings) // _MAX_SAMPLED_RATING_COUNT]
        own_ratings = ratings[next(iter(self.events_by_direction.values()))]
        centers = np.unique(sample[~np.isnan(sample)])
        if len(centers) > 2 * _RATING_BIN_COUNT:
            centers = np.linspace(centers[0], centers[-1], _RATING_BIN_COUNT)
        bin_edges = np.r_[-np.inf, (centers[1:] + centers[:-1]) / 2, np.inf]
        columns = {"rating": centers}
        for name, values in (("own", own_ratings), ("everyone", sample)):
            counts, _ = np.histogram(values[~np.isnan(values)], bin_edges)
            columns[name] = counts / max(int(counts.sum()), 1)
        return pd.DataFrame(columns)

    def get_top_partners(self, max_count: int) -> pd.DataFrame:
        """Tabulate the main counterparties or items, indexed by node.

        They are sorted by amount. Without amounts, they are sorted by the number of events, and
        ties go to the partner with fewer events overall.
        """
        index = self.event_index
        sent = index.get_sent_events(self.accounts)
        received = index.get_received_events(self.accounts)
        events = np.r_[sent, received]
        partners, inverse = np.unique(
            np.r_[index.target[sent], index.source[received]], return_inverse=True
        )
        columns = {
            "events": np.bincount(inverse),
            "events with anyone": index.event_counts[partners],
        }
        weights = columns["events"] + 1 / (1 + columns["events with anyone"])
        if index.amount is not None:
            amounts = np.nan_to_num(index.amount[events])
            is_sent = np.arange(len(events)) < len(sent)
            if index.dataset.bipartite:
                columns["amount"] = np.bincount(inverse, amounts * is_sent)
            else:
                columns["received"] = np.bincount(inverse, amounts * ~is_sent)
                columns["sent"] = np.bincount(inverse, amounts * is_sent)
            weights = np.bincount(inverse, np.abs(amounts))
        if index.rating is not None:
            ratings = index.rating[events]
            columns["rating"] = divide_or_nan(
                np.bincount(inverse, np.nan_to_num(ratings)),
                np.bincount(inverse, ~np.isnan(ratings)),
            )
        order = np.argsort(-weights, kind="stable")[:max_count]
        top_columns = {name: values[order] for name, values in columns.items()}
        return pd.DataFrame({"id": index.node_ids[partners[order]]} | top_columns, partners[order])
