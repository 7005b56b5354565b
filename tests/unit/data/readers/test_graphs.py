import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from tests.support.datasets import load_dataset
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.loading import DataSource
from wedge_core.errors import WedgeError

EDGES = [(0, 1), (0, 2), (2, 3)]
ATTRIBUTES = np.array([[1.0, 0], [0, 2], [3, 0], [0, 0], [5, 1]])
LABELS = np.array([0, 1, 0, 0, 1])


def build_graph_source(graph_format, directory):
    """Return the graph of `EDGES`, `ATTRIBUTES` and `LABELS` as an object or a file."""
    graph = nx.Graph(EDGES)
    for node, (first, second) in enumerate(ATTRIBUTES.tolist()):
        graph.add_node(node, f0=first, f1=second, bad=int(LABELS[node]))
    adjacency = sp.csr_array(nx.to_numpy_array(graph, range(5)))
    attributes = sp.csr_array(ATTRIBUTES)
    file = directory / f"graph.{graph_format}"
    match graph_format:
        case "networkx":
            return graph
        case "torch_geometric":
            import torch
            from torch_geometric.data import Data

            edge_index = torch.tensor(np.array(adjacency.nonzero()))
            return Data(torch.tensor(ATTRIBUTES), edge_index, y=torch.tensor(LABELS))
        case "graphml":
            nx.write_graphml(graph, file)
        case "gexf":
            nx.write_gexf(graph, file)
        case "mat":
            scipy.io.savemat(
                file, {"Network": adjacency, "Attributes": attributes, "Label": LABELS}
            )
        case "csr.npz":
            arrays = {
                f"{prefix}_{field}": getattr(matrix, field)
                for prefix, matrix in (("adj", adjacency), ("attr", attributes))
                for field in ("data", "indices", "indptr", "shape")
            }
            np.savez(file, labels=LABELS, names=np.array([{}], object), **arrays)
        case "edges.npz":
            np.savez(file, edges=np.array(EDGES), node_features=ATTRIBUTES, node_labels=LABELS)
    return file


@pytest.mark.parametrize(
    "graph_format",
    [
        "networkx",
        pytest.param("torch_geometric", marks=pytest.mark.slow),
        "graphml",
        "gexf",
        "mat",
        "csr.npz",
        "edges.npz",
    ],
)
def test_every_graph_format_gives_the_same_dataset(graph_format, tmp_path):
    source = DataSource(build_graph_source(graph_format, tmp_path))
    dataset = source.load_dataset(ColumnSchema())
    endpoints = dataset.events[["source", "target"]].to_numpy()
    assert dataset.kind == "graph"
    assert sorted(sorted(dataset.accounts[pair]) for pair in endpoints) == [
        ["0", "1"],
        ["0", "2"],
        ["2", "3"],
    ]
    assert dataset.attributes.to_numpy().tolist() == ATTRIBUTES.tolist()
    label_column = "bad" if "bad" in dataset.schema.use else "label"
    assert source.read_outcome(label_column, dataset.schema).tolist() == (LABELS == 1).tolist()


def test_directed_graph_with_amounts_is_transactions():
    graph = nx.MultiDiGraph(
        [("a", "b", {"amount": 5}), ("a", "b", {"amount": 5}), ("b", "c", {"amount": 1})]
    )
    dataset = load_dataset(graph)
    assert dataset.kind == "transactions"
    assert dataset.events["amount"].tolist() == [5, 5, 1]


@pytest.mark.parametrize(
    ("file_name", "message"),
    [("array.npz", "a pickled object"), ("pickle.npz", "not a valid .npz")],
)
def test_pickle_is_never_loaded(tmp_path, file_name, message):
    marker_file = tmp_path / "unpickled"

    class Payload:
        def __reduce__(self):
            return marker_file.touch, ()

    np.savez(tmp_path / "array.npz", adj=np.array([Payload()], object))
    (tmp_path / "pickle.npz").write_bytes(pickle.dumps(Payload()))
    with pytest.raises(WedgeError, match=message):
        load_dataset(tmp_path / file_name)
    assert not marker_file.exists()
