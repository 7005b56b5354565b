"""Read graph files and objects as an edge table and a node table."""

import zipfile
import zlib
from typing import Any, BinaryIO

import scipy.sparse as sp

from wedge_core.data import limits
from wedge_core.data.readers.graph_arrays import convert_arrays, read_mat, read_npz
from wedge_core.data.readers.graph_tables import AttributedGraph, SourceTables
from wedge_core.data.readers.graph_xml import read_gexf, read_graphml
from wedge_core.errors import WedgeError

GRAPH_SUFFIXES = (".graphml", ".gexf", ".mat", ".npz")


def is_graph_object(source: object) -> bool:
    """Whether `source` is a NetworkX or PyTorch Geometric object. Neither library is imported."""
    packages = {base.__module__.partition(".")[0] for base in type(source).__mro__}
    return bool(packages & {"networkx", "torch_geometric"})


def read_graph_object(graph: Any) -> SourceTables:
    """Convert a NetworkX graph or a homogeneous PyTorch Geometric `Data`."""
    if hasattr(graph, "adjacency"):
        return _convert_networkx(graph)
    if not hasattr(graph, "num_nodes") or "edge_index" not in graph or hasattr(graph, "edge_types"):
        raise WedgeError("The graph needs one edge_index. Call to_homogeneous() on a HeteroData.")
    arrays: dict[str, Any] = {"num_nodes": graph.num_nodes}
    for key, value in graph:
        if not hasattr(value, "detach"):
            continue
        tensor = value.detach().cpu()
        if tensor.is_sparse or tensor.is_sparse_csr:
            coo = tensor.to_sparse_coo().coalesce()
            arrays[key] = sp.coo_array((coo.values().numpy(), coo.indices().numpy()), coo.shape)
        else:
            arrays[key] = tensor.numpy()
    return convert_arrays(arrays, "The graph")


def read_graph(stream: BinaryIO, file_name: str, suffix: str, size: int) -> SourceTables:
    """Read `size` bytes in the format of `suffix`, which is one of `GRAPH_SUFFIXES`."""
    from scipy.io.matlab import MatReadError

    is_xml = suffix in (".graphml", ".gexf")
    if is_xml and size > limits.MAX_XML_BYTES:
        raise WedgeError(
            f"{file_name} is over 1 GiB, the limit for XML. Export its links as a table."
        )
    stream.seek(0)
    try:
        if is_xml:
            return (read_gexf if suffix == ".gexf" else read_graphml)(stream).to_tables()
        read_arrays = read_mat if suffix == ".mat" else read_npz
        return convert_arrays(read_arrays(stream, file_name, size), file_name)
    except WedgeError:
        raise
    except NotImplementedError as error:
        raise WedgeError(f"{file_name} is a version 7.3 file. Save it again with -v7.") from error
    except (
        *(SyntaxError, ValueError, LookupError, TypeError, OSError, EOFError),
        *(MatReadError, zipfile.BadZipFile, zlib.error),
    ) as error:
        raise WedgeError(
            f"{file_name} is not a valid {suffix} file ({error}). Export it again."
        ) from error


def _convert_networkx(graph: Any) -> SourceTables:
    """Convert `graph`, with the defaults that NetworkX's file readers keep beside its data."""
    node_defaults, edge_defaults = (
        graph.graph.get(key, {}) for key in ("node_default", "edge_default")
    )
    nodes = {str(node): node_defaults | row for node, row in graph.nodes(data=True)}
    if len(nodes) < len(graph):
        raise WedgeError("Two nodes of the graph read the same as text, such as 1 and '1'.")
    is_directed = graph.is_directed()
    edges = [
        (str(source), str(target), is_directed, edge_defaults | row)
        for source, target, row in graph.edges(data=True)
    ]
    return AttributedGraph(nodes, edges).to_tables()
