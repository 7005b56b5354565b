"""An index that finds the events of given accounts or items without scanning the event table."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from wedge_core.data.array_files import map_array
from wedge_core.data.dataset import Dataset
from wedge_core.data.id_index import to_arrow_strings, to_index
from wedge_core.features.segments import group_by_owner

# The inclusive start and end, in the unit of the events' `time` column.
Period = tuple[float, float]


@dataclass(frozen=True, eq=False)
class EventIndexArrays:
    """The arrays of an `EventIndex` that need a pass over all events. Keys are the file stems."""

    arrays: dict[str, np.ndarray]

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> Self:
        events = dataset.events
        account_count = len(dataset.accounts)
        node_count = account_count + len(dataset.items)
        target_offset = account_count if dataset.bipartite else 0
        arrays = {"target": events["target"].to_numpy() + np.int32(target_offset)}
        nodes_by_end = {"source": events["source"].to_numpy(), "target": arrays["target"]}
        for end, nodes in nodes_by_end.items():
            order, segments = group_by_owner(nodes, node_count)
            arrays |= {f"{end}-order": order.astype(np.int32), f"{end}-starts": segments.starts}
        arrays["activity"] = np.diff(arrays["source-starts"]) + np.diff(arrays["target-starts"])
        if "amount" in events:
            amounts = np.abs(np.nan_to_num(events["amount"].to_numpy()))
            totals = [np.bincount(nodes, amounts, node_count) for nodes in nodes_by_end.values()]
            arrays["money"] = np.maximum(*totals)[:account_count]
        if "time" in events:
            arrays["period"] = events["time"].agg(["min", "max"]).to_numpy()
        return cls(arrays)

    def save(self, directory: Path) -> None:
        for name, array in self.arrays.items():
            np.save(directory / f"{name}.npy", array)

    @classmethod
    def load(cls, directory: Path) -> Self:
        return cls({file.stem: map_array(file) for file in directory.glob("*.npy")})


class EventIndex:
    """Looks up events, as row positions in the event table, by node.

    Nodes are indexed as in `Graph.full_adjacency`: the accounts, followed by any items.

    Attributes:
        source, target: The two nodes of each event.
        time, amount, rating: The event columns, or None if the dataset lacks them.
        event_counts: The number of events of each node.
        exposure: For each account, the larger of its total amounts sent and received.
        period: The times of the first and the last event.
    """

    def __init__(self, dataset: Dataset, index_arrays: EventIndexArrays) -> None:
        arrays = index_arrays.arrays
        self.dataset = dataset
        self.account_count = len(dataset.accounts)
        self.source = dataset.events["source"].to_numpy()
        self.target = arrays["target"]
        self.time, self.amount, self.rating = (
            dataset.events[name].to_numpy() if name in dataset.events else None
            for name in ("time", "amount", "rating")
        )
        self.event_counts = arrays["activity"]
        self.exposure = arrays.get("money")
        self.period: Period | None = (
            tuple(arrays["period"].tolist()) if "period" in arrays else None
        )
        self._source_index = arrays["source-order"], arrays["source-starts"]
        self._target_index = arrays["target-order"], arrays["target-starts"]

    @cached_property
    def node_ids(self) -> pd.Index:
        if not self.dataset.bipartite:
            return self.dataset.accounts
        ids = self.dataset.accounts.append(self.dataset.items)
        return to_index(to_arrow_strings(ids).combine_chunks())

    def get_sent_events(self, nodes: np.ndarray) -> np.ndarray:
        """Return the events whose source is in `nodes`, in time order."""
        return _gather_events(*self._source_index, nodes)

    def get_received_events(self, nodes: np.ndarray) -> np.ndarray:
        """Return the events whose target is in `nodes`, in time order."""
        return _gather_events(*self._target_index, nodes)

    def get_incident_events(self, nodes: np.ndarray, period: Period | None = None) -> np.ndarray:
        """Return the events with either end in `nodes`, in time order."""
        events = np.union1d(self.get_sent_events(nodes), self.get_received_events(nodes))
        return self.filter_by_period(events, period)

    def filter_by_period(self, events: np.ndarray, period: Period | None) -> np.ndarray:
        if period is None or self.time is None:
            return events
        return events[(self.time[events] >= period[0]) & (self.time[events] <= period[1])]

    def get_event_table(self, events: np.ndarray) -> pd.DataFrame:
        """Return `events` for display: with ids, datetimes and the dataset's terms as headers."""
        table = self.dataset.events.iloc[events].assign(
            source=self.node_ids[self.source[events]], target=self.node_ids[self.target[events]]
        )
        date_columns = self.dataset.list_columns(table, "date")
        for column in ["time", *date_columns] if self.dataset.has_dates else date_columns:
            table[column] = pd.to_datetime(table[column], unit="s")
        terms = self.dataset.schema.terminology
        id_headers = (terms.account, terms.item) if self.dataset.bipartite else ("from", "to")
        value_headers = [
            f"{column} (value)" if column in id_headers else column for column in table.columns[2:]
        ]
        return table.set_axis([*id_headers, *value_headers], axis=1)


def _gather_events(order: np.ndarray, starts: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Return the sorted concatenation of `order[starts[node] : starts[node + 1]]`."""
    counts = starts[nodes + 1] - starts[nodes]
    offsets = np.repeat(starts[nodes] - counts.cumsum() + counts, counts)
    return np.sort(order[offsets + np.arange(counts.sum())])
