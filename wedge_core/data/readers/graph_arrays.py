"""Read a graph from named arrays, as in `.mat` and `.npz` files. Nothing is unpickled."""

import re
import zipfile
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import scipy.sparse as sp

from wedge_core.data import limits
from wedge_core.data.readers.graph_tables import SourceTables, add_reverse_edges, set_row_numbers
from wedge_core.data.readers.nested import flatten_table
from wedge_core.data.tables import add_reader_note, to_text
from wedge_core.errors import WedgeError, format_examples
from wedge_core.executors import check_resources

# A wider attribute matrix stays sparse, as `SourceTables.vectors`.
_MAX_ATTRIBUTE_COLUMNS = 48
_BYTES_PER_NODE = 200
# The array names that published datasets use, in lower case.
_ADJACENCY_KEYS = ("network", "homo", "adj", "adjacency", "a", "graph", "")
_EDGE_KEYS = ("edge_index", "edges")
_ENDPOINT_KEYS = (("source", "target"), ("sources", "targets"), ("src", "dst"), ("row", "col"))
_ATTRIBUTE_KEYS = ("attributes", "features", "node_features", "attr", "attr_matrix", "x")
_LABEL_KEYS = ("label", "labels", "node_labels", "gnd", "y")
_DIRECTED_KEYS = ("directed", "is_directed", "edge_directed")
_RELATION_KEY = re.compile(r"net|adj|rel|a[_\d]")
# The column for an array with a value per edge, by the pattern of its name without "edge_".
_EDGE_COLUMNS = {
    "time": r"t|ts|times?|timestamps?",
    "type": r"e?types?|rel|relations?",
    "weight": r"w|weights?",
    "amount": r"amounts?",
    "label": r"y|labels?",
}


def read_mat(stream: BinaryIO, file_name: str, file_size: int) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    variables = [
        (name, shape, matlab_class)
        for name, shape, matlab_class in whosmat(stream)
        if matlab_class not in ("cell", "struct", "object", "char")
    ]
    dense_cell_count = sum(
        int(np.prod(shape, dtype=float))
        for _, shape, matlab_class in variables
        if matlab_class != "sparse"
    )
    limits.check_uncompressed_size(file_name, file_size, dense_cell_count)
    check_resources(f"Reading {file_name}", 8 * dense_cell_count)
    stream.seek(0)
    arrays = loadmat(stream, variable_names=[name for name, *_ in variables], spmatrix=False)
    return {key.lower(): array for key, array in arrays.items() if not key.startswith("__")}


def read_npz(stream: BinaryIO, file_name: str, file_size: int) -> dict[str, Any]:
    with zipfile.ZipFile(stream) as archive:
        uncompressed_size = sum(member.file_size for member in archive.infolist())
    limits.check_uncompressed_size(file_name, file_size, uncompressed_size)
    stream.seek(0)
    arrays: dict[str, Any] = {}
    with np.load(stream, allow_pickle=False) as file:
        if "format" in file:  # written by `scipy.sparse.save_npz`
            stream.seek(0)
            return {"": sp.load_npz(stream)}
        for key in file:
            try:
                arrays[key.lower()] = file[key]
            except ValueError as error:
                if key.lower() in (*_ADJACENCY_KEYS, *_EDGE_KEYS, *_ATTRIBUTE_KEYS, *_LABEL_KEYS):
                    raise WedgeError(
                        f"{key!r} in {file_name} is a pickled object, which Wedge never opens. "
                        "Save it as plain arrays."
                    ) from error
    for prefix in [key.removesuffix("indptr") for key in arrays if key.endswith("indptr")]:
        data, indices, indptr, shape = (
            arrays.pop(prefix + suffix) for suffix in ("data", "indices", "indptr", "shape")
        )
        key = prefix.rstrip("_.").replace("adj_matrix", "adj")
        arrays[key] = sp.csr_array((data, indices, indptr), tuple(shape))
    return arrays


def convert_arrays(arrays: Mapping[str, Any], source_name: str) -> SourceTables:
    """Convert named arrays, and report the unused ones. A node's id is its zero-based index."""
    for array in filter(sp.issparse, arrays.values()):
        check_resources(f"Reading {source_name}", _BYTES_PER_NODE * array.shape[0])
        if hasattr(array, "check_format"):
            array.check_format()  # SciPy would follow a corrupt index out of bounds
    unused = dict(arrays)
    attributes = _pop_array(unused, _ATTRIBUTE_KEYS)
    is_directed = _pop_array(unused, _DIRECTED_KEYS)
    node_count = unused.pop("num_nodes", None if attributes is None else attributes.shape[0])
    if (events := _pop_edge_list(unused)) is None:
        events, node_count = _pop_adjacency_edges(unused, source_name)
    else:
        if node_count is None and events["source"].dtype.kind == "i":
            node_count = events.to_numpy().max(initial=-1) + 1
        events = _pop_edge_attributes(unused, events, node_count)

    nodes, vectors = None, None
    if node_count is not None:
        nodes, vectors = _build_node_table(np.asarray(node_count).item(), attributes, source_name)
        for key in _LABEL_KEYS:
            labels = unused.get(key)
            if isinstance(labels, np.ndarray) and labels.size == len(nodes):
                nodes["label"] = unused.pop(key).ravel()
                break
    events, directed = _resolve_directions(events, is_directed)
    events = set_row_numbers(events)
    if unused:
        add_reader_note(events, f"Not used, among the arrays: {format_examples(unused, 8)}.")
    return SourceTables(events, nodes, vectors, undirected=not directed, directed=directed)


def _build_node_table(
    node_count: int, attributes: Any, source_name: str
) -> tuple[pd.DataFrame, sp.csr_array | None]:
    check_resources(f"Reading {source_name}", _BYTES_PER_NODE * node_count)
    nodes = pd.DataFrame({"id": np.arange(node_count)})
    if attributes is None:
        return set_row_numbers(nodes), None
    if attributes.ndim != 2 or attributes.shape[0] != node_count:
        raise WedgeError(
            f"{source_name} has {node_count:,} nodes, but attributes of shape {attributes.shape}."
        )
    vectors = sp.csr_array(attributes, dtype=np.float32)
    vectors.data[~np.isfinite(vectors.data)] = 0
    if vectors.shape[1] > _MAX_ATTRIBUTE_COLUMNS:
        return set_row_numbers(nodes), vectors
    return set_row_numbers(nodes.join(pd.DataFrame(vectors.toarray()).add_prefix("f"))), None


def _pop_edge_list(arrays: dict[str, Any]) -> pd.DataFrame | None:
    """Remove the edge list, or the pair of endpoint arrays, and return it as a table."""
    for key in _EDGE_KEYS:
        edges = arrays.get(key)
        if isinstance(edges, np.ndarray) and edges.ndim == 2 and 2 in edges.shape:
            is_one_edge_per_column = edges.shape[0] == 2 and key == "edge_index"
            endpoints = edges.T if is_one_edge_per_column or edges.shape[1] != 2 else edges
            del arrays[key]
            break
    else:
        keys = next((keys for keys in _ENDPOINT_KEYS if arrays.keys() >= set(keys)), None)
        if keys is None:
            return None
        endpoints = np.column_stack([arrays.pop(key).ravel() for key in keys])
    endpoints = endpoints.astype(str if endpoints.dtype.kind in "US" else np.int64)
    return pd.DataFrame(endpoints, columns=["source", "target"])


def _pop_edge_attributes(
    arrays: dict[str, Any], edges: pd.DataFrame, node_count: int | None
) -> pd.DataFrame:
    """Remove the arrays that have a value or a row per edge, and join them to `edges`."""
    for key, array in list(arrays.items()):
        if not isinstance(array, np.ndarray) or "mask" in key or array.ndim > 2:
            continue
        values = array.reshape(-1, 1) if array.size == len(edges) else array
        name = re.sub(r"^edges?_", "", key)
        may_be_of_nodes = name == key and (len(edges) == node_count or key.startswith("node"))
        if not values.ndim or len(values) != len(edges) or may_be_of_nodes:
            continue
        del arrays[key]
        columns = flatten_table(
            pd.DataFrame(values.astype(str) if values.dtype.kind == "S" else values)
        )
        matches = (role for role, pattern in _EDGE_COLUMNS.items() if re.fullmatch(pattern, name))
        role = next(matches, None)
        if role and role not in edges and values.shape[1] == 1:
            cells = columns.iloc[:, 0]
            is_code = role == "type" and cells.dtype.kind in "iuf"
            edges[role] = "type " + to_text(cells) if is_code else cells
        elif values.shape[1] == 1 and key not in ("edge_attr", *edges):
            edges[key] = columns.iloc[:, 0]
        else:
            edges = edges.join(columns.add_prefix(f"{key} "))
    return edges


def _pop_adjacency_edges(arrays: dict[str, Any], source_name: str) -> tuple[pd.DataFrame, int]:
    """Remove the adjacency matrices, and return their edges and the node count.

    Several matrices are relations, which become the column `relation`.
    """
    square_keys = [
        key
        for key, array in arrays.items()
        if array.ndim == 2
        and array.shape[0] == array.shape[1]
        and (key in _ADJACENCY_KEYS or sp.issparse(array) or _RELATION_KEY.match(key))
    ]
    if not square_keys:
        raise WedgeError(
            f"{source_name} has no square adjacency matrix (Network, adj, A) and no edge list "
            f"(edges, edge_index). It holds {format_examples(arrays, 12) or 'no other array'}."
        )
    main_key = next((key for key in _ADJACENCY_KEYS if key in square_keys), square_keys[0])
    shape = arrays[main_key].shape
    matrices = {
        key: sp.csr_array(arrays.pop(key)) for key in square_keys if arrays[key].shape == shape
    }
    other_matrices = [matrix != 0 for key, matrix in matrices.items() if key != main_key]
    if other_matrices and main_key in _ADJACENCY_KEYS:
        union = sum(other_matrices[1:], other_matrices[0])
        if not (union != (matrices[main_key] != 0)).nnz:
            del matrices[main_key]
    tables = []
    for key, matrix in matrices.items():
        coo = matrix.tocoo()
        table = pd.DataFrame({"source": coo.row, "target": coo.col, "weight": coo.data})
        table = table[table["weight"] != 0]
        tables.append(table.assign(relation=key) if len(matrices) > 1 else table)
    edges = pd.concat(tables, ignore_index=True)
    return edges.drop(columns="weight") if edges["weight"].nunique() < 2 else edges, shape[0]


def _pop_array(arrays: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((arrays.pop(key) for key in keys if key in arrays), None)


def _resolve_directions(
    edges: pd.DataFrame, is_directed: np.ndarray | None
) -> tuple[pd.DataFrame, bool]:
    """Return `edges`, with each undirected edge once, and whether they are directed.

    Args:
        is_directed: The source's flag, for the graph or for each edge. Without it, edges are
            directed if they are events, or if only some of them have a reverse.
    """
    if is_directed is not None and is_directed.any():
        flags = np.broadcast_to(is_directed.ravel().astype(bool), len(edges))
        return add_reverse_edges(edges, flags), True
    endpoints = edges[["source", "target"]].to_numpy()
    sources, targets = pd.factorize(endpoints.ravel(), sort=True)[0].reshape(-1, 2).T
    forward, reverse = sources << 32 | targets, targets << 32 | sources
    forward_rows, reverse_rows = forward, reverse
    if edges.shape[1] > 2:
        hashes = pd.util.hash_pandas_object(edges.iloc[:, 2:], index=False).to_numpy(np.int64)
        forward_rows, reverse_rows = forward ^ hashes, reverse ^ hashes
    if np.array_equal(np.sort(forward_rows), np.sort(reverse_rows)):
        return edges[forward <= reverse], False
    are_events = not {"time", "amount", "type"}.isdisjoint(edges)
    has_reverse = pd.Index(reverse[forward < reverse]).isin(forward).any()
    return edges, is_directed is None and bool(are_events or has_reverse)
