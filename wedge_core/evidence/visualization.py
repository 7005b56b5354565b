"""Convert networks and groups to the inputs of charts, reports and other programs."""

import io
import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wedge_core.evidence.events import EventIndex
from wedge_core.evidence.networks import Network

if TYPE_CHECKING:
    import networkx as nx

_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_MAX_LAYOUT_DISTANCE = 3
_MAX_LABEL_COUNT = 30
_MAX_LABEL_LENGTH = 22
# In pixels.
_HORIZONTAL_MARGIN = 60
_VERTICAL_MARGIN = 24
_CHARACTER_WIDTH = 6
_LINE_HEIGHT = 11
_LABEL_OFFSETS = (19, -12)


def to_networkx(network: Network) -> "nx.DiGraph":
    import networkx as nx

    graph = nx.DiGraph()
    for node, attributes in network.nodes.to_dict("index").items():
        attributes["label"] = _INVALID_XML_CHARACTER.sub("\ufffd", attributes.pop("id"))
        graph.add_node(node, **_drop_missing_values(attributes))
    for attributes in network.edges.to_dict("records"):
        source, target = attributes.pop("source"), attributes.pop("target")
        graph.add_edge(source, target, **_drop_missing_values(attributes))
    return graph


def export_graphml(network: Network) -> bytes:
    import networkx as nx

    buffer = io.BytesIO()
    nx.write_graphml(to_networkx(network), buffer, named_key_ids=True)
    return buffer.getvalue()


def compute_layout(network: Network, width: int, height: int) -> dict[int, tuple[float, float]]:
    """Compute deterministic pixel coordinates for each node, leaving a margin for labels."""
    import networkx as nx

    graph = nx.Graph()
    graph.add_nodes_from(network.nodes.index.tolist())
    edges = network.edges
    graph.add_edges_from(zip(edges["source"].tolist(), edges["target"].tolist(), strict=True))
    # Distances are capped, or disconnected components would compress the rest into one point.
    distances = {
        node: dict.fromkeys(graph, _MAX_LAYOUT_DISTANCE + 1)
        | nx.single_source_shortest_path_length(graph, node, _MAX_LAYOUT_DISTANCE)
        for node in graph
    }
    return {
        node: (
            width / 2 + x * (width / 2 - _HORIZONTAL_MARGIN),
            height / 2 + y * (height / 2 - _VERTICAL_MARGIN),
        )
        for node, (x, y) in nx.kamada_kawai_layout(graph, distances).items()
    }


def compute_label_positions(
    network: Network, node_positions: dict[int, tuple[float, float]]
) -> list[tuple[str, float, float]]:
    """Return (text, center x, y) for each label that fits below or above its node."""
    labels: list[tuple[str, float, float]] = []
    for node, name in network.nodes["id"].head(_MAX_LABEL_COUNT).items():
        text = name if len(name) <= _MAX_LABEL_LENGTH else f"{name[: _MAX_LABEL_LENGTH - 1]}…"
        x, node_y = node_positions[node]
        for y in (node_y + offset for offset in _LABEL_OFFSETS):
            has_overlap = any(
                abs(y - other_y) < _LINE_HEIGHT
                and abs(x - other_x) < _CHARACTER_WIDTH * len(text + other_text) / 2
                for other_text, other_x, other_y in labels
            )
            if not has_overlap:
                labels.append((text, x, y))
                break
    return labels


def build_lockstep_matrix(
    index: EventIndex, accounts: np.ndarray, max_column_count: int = 40
) -> pd.DataFrame:
    """Tabulate `accounts` against their most shared targets, with ids on both axes.

    A cell is the mean rating if the dataset has ratings, otherwise the number of events.
    """
    events = index.get_sent_events(accounts)
    rows, columns = index.source[events], index.target[events]
    if index.dataset.kind == "graph":  # Edges are undirected.
        received_events = index.get_received_events(accounts)
        events = np.r_[events, received_events]
        rows = np.r_[rows, index.target[received_events]]
        columns = np.r_[columns, index.source[received_events]]
    values = 1 if index.rating is None else index.rating[events]
    cells = pd.DataFrame({"row": rows, "column": columns, "value": values})
    cells = cells.groupby(["row", "column"])["value"].agg("sum" if index.rating is None else "mean")
    member_counts = cells.index.get_level_values("column").value_counts()
    # Prefer the targets of many of these accounts and of few others.
    relevance = member_counts * (member_counts / index.event_counts[member_counts.index]) ** 0.5
    columns = relevance.nlargest(max_column_count).index
    matrix = cells[cells.index.isin(columns, level="column")].unstack()
    matrix = matrix.reindex(index=accounts, columns=columns)
    if len(columns):
        matrix = matrix.iloc[np.lexsort(matrix.isna().to_numpy().T[::-1])]
    matrix = matrix.set_axis(index.node_ids[matrix.index])
    return matrix.set_axis(index.node_ids[matrix.columns], axis=1)


def aggregate_money_flows(
    index: EventIndex, accounts: np.ndarray, max_external_accounts: int = 6
) -> pd.DataFrame:
    """Sum the `amount` into, within and out of `accounts`, by `source` and `target` node.

    On each side, all but the `max_external_accounts` largest other nodes are merged into node -1.
    """
    events = index.get_incident_events(accounts)
    amounts = 1.0 if index.amount is None else np.abs(np.nan_to_num(index.amount[events]))
    flows = pd.DataFrame(
        {"source": index.source[events], "target": index.target[events], "amount": amounts}
    )
    flows = flows[flows["source"] != flows["target"]]
    for end in ("source", "target"):
        is_external = ~flows[end].isin(accounts)
        totals = flows[is_external].groupby(end)["amount"].sum()
        is_largest = flows[end].isin(totals.nlargest(max_external_accounts).index)
        flows[end] = flows[end].mask(is_external & ~is_largest, -1)
    return flows.groupby(["source", "target"], as_index=False).sum()


def _drop_missing_values(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if pd.notna(value)}
