"""Build the nodes, edges and options of a network with pyvis, for network_view.js to draw.

pyvis's HTML output is not used: it requests files from a CDN, and renders node titles as markup.
"""

import json
from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from wedge_core.data.dataset import Dataset
from wedge_core.evidence import palette
from wedge_core.evidence.networks import MAX_NODE_COUNT, Network
from wedge_core.formatting import format_count, format_number

if TYPE_CHECKING:
    import pyvis.network  # type: ignore[import-untyped]

_PRIORITY_SUBJECT_COUNT = 6
_EDGE_COLOR = "#8d99a866"
_SHARED_VALUE_EDGE_COLOR = f"{palette.SHARED}99"
_ARROWS = {"to": {"enabled": True, "scaleFactor": 0.45}}
_LEGEND_COLORS = {
    "ramp": palette.HEAT_RAMP[::4],
    "accent": palette.ACCENT,
    "item": palette.ITEM,
    "shared": palette.SHARED,
    **palette.VERDICT_COLORS,
}
_VIS_OPTIONS = {
    "layout": {"randomSeed": 1, "improvedLayout": False},
    "interaction": {"hover": True, "selectConnectedEdges": True},
    # The component draws the labels itself, so that they never overlap.
    "nodes": {"font": {"size": 0}},
    "edges": {"smooth": False, "selectionWidth": 1, "hoverWidth": 0.5},
    "physics": {
        "enabled": False,  # The component enables it while it lays out new nodes.
        "solver": "forceAtlas2Based",
        "forceAtlas2Based": {
            "gravitationalConstant": -70,
            "centralGravity": 0.02,
            "springLength": 70,
            "springConstant": 0.06,
            "damping": 0.7,
        },
        "stabilization": {"enabled": False, "fit": False, "updateInterval": 40},
    },
}


def build_network_payload(
    dataset: Dataset,
    network: Network,
    subject: str,
    subject_indices: np.ndarray,
    *,
    highlighted_edges: frozenset[tuple[int, int]] = frozenset(),
    intensities: np.ndarray | None = None,
) -> dict[str, Any]:
    """Return the JSON data that `NetworkView` draws.

    Args:
        network: From `review.networks.build_network`.
        subject: The component keeps its layout for as long as this is unchanged.
        subject_indices: The accounts that the network is about.
        intensities: Attention from 0 to 1 for each node, which sets its size.
    """
    import pyvis.network  # Deferred, because it imports IPython.

    is_subject = np.isin(network.nodes.index, subject_indices)
    if intensities is None:
        sizes = np.where(is_subject, 13 if len(subject_indices) == 1 else 10, 7)
    else:
        sizes = 7 + 15 * intensities
    item_noun = dataset.schema.terminology.item
    # Always directed: otherwise pyvis scans all edges for each new one, and drops reverse edges.
    graph = pyvis.network.Network(directed=True, cdn_resources="in_line")
    graph.set_options(json.dumps(_VIS_OPTIONS))
    _add_nodes(graph, network, is_subject, sizes, highlighted_edges, item_noun)
    _add_edges(graph, network, highlighted_edges, has_arrows=dataset.kind == "transactions")
    nodes, edges, *_, options = graph.get_network_data()
    return {
        "subject": subject,
        "nodes": nodes,
        "edges": edges,
        "options": json.loads(options),
        "palette": _LEGEND_COLORS,
        "itemNoun": item_noun,
        "rampLabels": ["low", "high rank" if intensities is None else "much blame"],
        "omissionNote": _describe_omissions(network, is_subject, len(subject_indices)),
    }


def _add_nodes(
    graph: pyvis.network.Network,
    network: Network,
    is_subject: np.ndarray,
    sizes: np.ndarray,
    highlighted_edges: frozenset[tuple[int, int]],
    item_noun: str,
) -> None:
    in_degrees = Counter(network.edges["target"].tolist())
    highlighted_nodes = {node for edge in highlighted_edges for node in edge}
    rows = zip(network.nodes.itertuples(), sizes.tolist(), is_subject.tolist(), strict=True)
    for position, (node, size, node_is_subject) in enumerate(rows):
        has_label_priority = (
            node.Index in highlighted_nodes
            or node.critical
            or (node.shared and in_degrees[node.Index] > 2)
            or (node_is_subject and position < _PRIORITY_SUBJECT_COUNT)
        )
        graph.add_node(
            node.Index,
            label=" ",  # pyvis replaces an empty label with the node's index.
            shape="square" if node.item else "diamond" if node.verdict else "dot",
            color=node.color,
            size=size,
            borderWidth=1.2 if node_is_subject else 0,
            name=node.id,
            description=_describe_node(node, item_noun),
            verdict=node.verdict,
            hiddenCount=node.hidden,
            isItem=node.item,
            isSharedValue=node.shared,
            isCritical=node.critical,
            isSubject=node_is_subject,
            hasLabelPriority=has_label_priority,
        )


def _add_edges(
    graph: pyvis.network.Network,
    network: Network,
    highlighted_edges: frozenset[tuple[int, int]],
    *,
    has_arrows: bool,
) -> None:
    widths = _compute_edge_widths(network).tolist()
    for measures, width in zip(network.edges.to_dict("records"), widths, strict=True):
        endpoints = (measures.pop("source"), measures.pop("target"))
        if measures["events"]:
            color = _EDGE_COLOR
            parts = (f"{name}: {format_number(value)}" for name, value in measures.items())
            style = {
                "width": width,
                "arrows": _ARROWS if has_arrows else "",
                "description": " · ".join(parts),
            }
        else:  # An edge from an account to a shared value.
            color = _SHARED_VALUE_EDGE_COLOR
            style = {"width": 1.8, "arrows": "", "dashes": True, "description": "has it"}
        colors = {
            "color": palette.ACCENT if endpoints in highlighted_edges else color,
            "highlight": palette.ACCENT,
            "hover": palette.ACCENT,
            "inherit": False,
        }
        graph.add_edge(*endpoints, color=colors, **style)


def _compute_edge_widths(network: Network) -> np.ndarray:
    """Return widths in pixels, by amount or else by event count; thin if all weights are equal."""
    weights = network.edges.get("amount", network.edges["events"]).fillna(0).abs().to_numpy()
    if len(np.unique(weights[weights > 0])) < 2:
        return np.full(len(weights), 0.8)
    return 0.8 + 4 * np.sqrt(weights / weights.max())


def _describe_node(node: Any, item_noun: str) -> str:
    parts = ["shared" if node.shared else item_noun if node.item else f"rank {node.rank:,}"]
    if node.verdict:
        parts.append(node.verdict)
    if node.hidden:
        parts.append(f"{format_count(node.hidden, 'neighbour')} hidden")
    return " · ".join(parts)


def _describe_omissions(network: Network, is_subject: np.ndarray, subject_count: int) -> str:
    notes = []
    if (shown_count := is_subject.sum()) < subject_count:
        notes.append(f"{shown_count} of {format_count(subject_count, 'member')} shown")
    if hidden_count := network.nodes["hidden"].to_numpy()[is_subject].sum():
        notes.append(f"{format_count(hidden_count, 'link')} to hidden neighbours")
    if network.omitted_edge_count:
        notes.append(f"{format_count(network.omitted_edge_count, 'faint link')} hidden")
    if len(network.nodes) >= MAX_NODE_COUNT:
        notes.append("the picture is full")
    return " · ".join(notes)
