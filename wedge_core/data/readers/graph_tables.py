"""Convert the nodes and edges of a graph, with their attributes, to an account and event table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from wedge_core.data import limits
from wedge_core.data.readers.nested import build_table, flatten_column
from wedge_core.data.tables import add_reader_note, normalize_table
from wedge_core.errors import WedgeError

# An outcome has at most the values bad, good and unknown.
_MAX_OUTCOME_VALUES = 3


@dataclass(frozen=True, eq=False)
class SourceTables:
    """The unparsed event table and account table of a source.

    Attributes:
        vectors: Wide, unnamed attributes, with one row per row of `nodes`.
        undirected: Whether the source is a graph whose edges have no direction.
        node_id: The id column of `nodes`, if the reader created it and it need not be inferred.
        directed: Whether the source is a graph whose edges have a direction.
    """

    events: pd.DataFrame
    nodes: pd.DataFrame | None = None
    vectors: sp.csr_array | None = None
    undirected: bool = False
    node_id: str | None = None
    directed: bool = False


@dataclass
class AttributedGraph:
    """A multigraph whose edges may differ in whether they are directed.

    Attributes:
        nodes: The attributes of each node, by id.
        edges: The source, the target, whether it is directed, and the attributes of each edge.
    """

    nodes: dict[str, dict[str, Any]] = field(default_factory=dict)
    edges: list[tuple[str, str, bool, dict[str, Any]]] = field(default_factory=list)

    def to_tables(self) -> SourceTables:
        if not self.edges:
            raise WedgeError("The graph has no links. Wedge needs at least one.")
        sources, targets, is_directed, attributes = zip(*self.edges, strict=True)
        events = _build_attribute_table({"source": sources, "target": targets}, attributes)
        nodes = None
        if self.nodes:
            nodes = _build_attribute_table({"id": list(self.nodes)}, list(self.nodes.values()))
        directed = any(is_directed)
        events = add_reverse_edges(events, np.array(is_directed))
        return SourceTables(events, nodes, undirected=not directed, directed=directed)


def add_reverse_edges(edges: pd.DataFrame, is_directed: np.ndarray) -> pd.DataFrame:
    """If some of `edges` are directed, give each of the others in both directions."""
    undirected_edges = edges[~is_directed & (edges["source"] != edges["target"]).to_numpy()]
    if not is_directed.any() or undirected_edges.empty:
        return edges
    reverse_edges = undirected_edges.rename(columns={"source": "target", "target": "source"})
    edges = set_row_numbers(pd.concat([edges, reverse_edges]))
    add_reader_note(
        edges,
        "Read once in each direction, being undirected in a directed graph: "
        f"{len(reverse_edges):,} of the links.",
    )
    return edges


def set_row_numbers(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(range(1, len(table) + 1))


def _build_attribute_table(
    id_columns: Mapping[str, Sequence[str]], attributes: Sequence[Mapping[str, Any]]
) -> pd.DataFrame:
    """Return `id_columns` and a column per scalar attribute; `attributes` has a dict per row."""
    names = dict.fromkeys(name for row in attributes for name in row)
    limits.check_column_count("The graph", len(names))
    columns = dict(build_table(list(id_columns.items())).reset_index(drop=True).items())
    for attribute in names:
        values = [row.get(attribute) for row in attributes]
        if attribute == "viz" or any(isinstance(value, list) for value in values):
            continue  # layout data
        values = [value.item() if isinstance(value, np.generic) else value for value in values]
        for name, cells in flatten_column(str(attribute), values):
            if name.lower() == "label" and _is_display_name(cells):
                name = "display name" if "name" in names else "name"
            columns[f"{name} (attribute)" if name in columns else name] = cells
    return normalize_table(set_row_numbers(pd.DataFrame(columns)), "the graph")


def _is_display_name(labels: pd.Series) -> bool:
    """Drawing programs call a name its label; machine learning libraries call an outcome so."""
    if labels.dtype != "str":
        return False
    labels = labels[labels != ""]
    return labels.is_unique or labels.nunique() > _MAX_OUTCOME_VALUES
