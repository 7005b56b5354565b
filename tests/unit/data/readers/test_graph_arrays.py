import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

from wedge_core.data.sources import read_tables
from wedge_core.data.tables import get_reader_notes


@pytest.fixture
def read_npz(tmp_path):
    def read_arrays(**arrays):
        np.savez(tmp_path / "graph.npz", **arrays)
        return read_tables(tmp_path / "graph.npz")

    return read_arrays


@pytest.mark.parametrize("has_union", [False, True])
def test_several_matrices_are_relations(tmp_path, has_union):
    card, phone = (sp.csc_array(([1, 1], ([0, end], [end, 0])), (3, 3)) for end in (1, 2))
    union = {"homo": card + phone} if has_union else {}
    scipy.io.savemat(tmp_path / "graph.mat", {"card": card, "phone": phone} | union)
    tables = read_tables(tmp_path / "graph.mat")
    assert tables.events.to_numpy().tolist() == [[0, 1, "card"], [0, 2, "phone"]]


def test_times_and_types_of_edges_are_columns(read_npz):
    tables = read_npz(edge_index=[[0, 1], [1, 0]], edge_timestamp=[5, 6], edge_type=[3, 3])
    assert tables.directed
    assert tables.events.to_dict("list") == {
        "source": [0, 1],
        "target": [1, 0],
        "time": [5, 6],
        "type": ["type 3", "type 3"],
    }


@pytest.mark.parametrize(
    ("edges", "flags", "edge_count", "directed"),
    [
        ([[0, 1], [1, 0], [1, 2], [2, 1]], {}, 2, False),
        ([[0, 1], [1, 0], [1, 2], [2, 1]], {"directed": True}, 4, True),
        ([[0, 1], [1, 0], [1, 2]], {}, 3, True),
        ([[0, 1], [0, 2], [1, 2]], {}, 3, False),
        ([[0, 1], [0, 2], [1, 2]], {"directed": [True, True, False]}, 4, True),
    ],
)
def test_direction_is_declared_or_inferred(read_npz, edges, flags, edge_count, directed):
    tables = read_npz(edges=edges, **flags)
    assert (len(tables.events), tables.directed) == (edge_count, directed)


def test_endpoint_arrays_may_hold_text_ids(read_npz):
    assert read_npz(src=["a"], dst=["b"]).events.to_numpy().tolist() == [["a", "b"]]


def test_unused_array_is_reported(read_npz):
    events = read_npz(edges=[[0, 1]], train_mask=[True]).events
    assert get_reader_notes(events) == ("Not used, among the arrays: 'train_mask'.",)
