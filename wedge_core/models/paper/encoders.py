"""Two-layer PyTorch Geometric encoders that evaluate only the requested nodes' receptive field.

Second layers use PyTorch Geometric's message passing on the sliced adjacency matrix. First layers
aggregate the narrow inputs before they apply the layer's weights, and GCN and GraphSAGE do that
once for the whole graph, so that a training step does not visit the two-hop neighborhood.
"""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn import GATConv, GCNConv, SAGEConv
from torch_geometric.utils import scatter, softmax

from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.graph import Graph
from wedge_core.features.kernels import compute_row_means
from wedge_core.models.config import EncoderName


@dataclass(frozen=True, eq=False)
class Neighborhood:
    """The one-hop neighborhood of some target nodes.

    Attributes:
        adjacency: Targets x `nodes`.
        nodes: The sorted indices of the targets and their neighbors.
        target_positions: The position of each target in `nodes`.
    """

    adjacency: sp.csr_array
    nodes: np.ndarray
    target_positions: np.ndarray

    def to_edge_index(self, device: torch.device) -> Tensor:
        edges = self.adjacency.tocoo()
        return torch.from_numpy(np.stack([edges.col, edges.row])).long().to(device)


class GraphEncoder(nn.Module, ABC):
    """Maps node indices to the same rows that a pass over the whole graph would give.

    Attributes:
        adjacency: Nodes x nodes, normalized as the layers need it.
        inputs: Nodes x columns, where the columns are one or more copies of the input features.
    """

    def __init__(self, adjacency: sp.csr_array, inputs: np.ndarray, device: torch.device) -> None:
        super().__init__()
        self.adjacency = adjacency
        self.device = device
        self.inputs = torch.from_numpy(inputs).to(device)

    def forward(self, nodes: np.ndarray, inputs: Tensor | None = None) -> Tensor:
        """`inputs` replaces `self.inputs` for this call."""
        neighborhood = self._slice_neighborhood(nodes)
        hidden = self._apply_first_layer(
            neighborhood.nodes, self.inputs if inputs is None else inputs
        )
        return self._apply_second_layer(hidden.relu(), neighborhood)

    @abstractmethod
    def get_stored_tensors(self) -> dict[str, Tensor]:
        """Return the parameters by their keys in `model.npz`."""

    @abstractmethod
    def _apply_first_layer(self, nodes: np.ndarray, inputs: Tensor) -> Tensor: ...

    @abstractmethod
    def _apply_second_layer(self, hidden: Tensor, neighborhood: Neighborhood) -> Tensor:
        """`hidden` has one row for each of `neighborhood.nodes`."""

    def _slice_neighborhood(self, targets: np.ndarray) -> Neighborhood:
        rows = self.adjacency[targets]
        nodes, positions = np.unique(np.r_[rows.indices, targets], return_inverse=True)
        adjacency = sp.csr_array(
            (rows.data, positions[: rows.nnz], rows.indptr), (len(targets), len(nodes))
        )
        return Neighborhood(adjacency, nodes, positions[rows.nnz :])


class GcnEncoder(GraphEncoder):
    def __init__(
        self, adjacency: sp.csr_array, inputs: np.ndarray, width: int, device: torch.device
    ) -> None:
        scale = sp.diags_array((np.diff(adjacency.indptr) + 1.0) ** -0.5)
        normalized = sp.csr_array(scale @ _add_self_loops(adjacency) @ scale, dtype=np.float32)
        super().__init__(normalized, normalized @ inputs, device)
        self.first_layer = GCNConv(inputs.shape[1], width, normalize=False)
        self.second_layer = GCNConv(width, width, normalize=False)

    def get_stored_tensors(self) -> dict[str, Tensor]:
        tensors = {}
        for prefix, layer in (("first", self.first_layer), ("second", self.second_layer)):
            tensors[f"encoder.{prefix}.lin.weight"] = layer.lin.weight
            tensors[f"encoder.{prefix}.bias"] = layer.bias
        return tensors

    def _apply_first_layer(self, nodes: np.ndarray, inputs: Tensor) -> Tensor:
        return self.first_layer.lin(inputs[nodes]) + self.first_layer.bias

    def _apply_second_layer(self, hidden: Tensor, neighborhood: Neighborhood) -> Tensor:
        # `GCNConv.forward` projects every neighbor before it aggregates, which makes a training
        # step two to four times slower. The two operations commute.
        adjacency = to_sparse_tensor(neighborhood.adjacency).to(self.device)
        aggregated = self.second_layer.propagate(adjacency, x=hidden, edge_weight=None)
        return self.second_layer.lin(aggregated) + self.second_layer.bias


class SageEncoder(GraphEncoder):
    def __init__(
        self, adjacency: sp.csr_array, inputs: np.ndarray, width: int, device: torch.device
    ) -> None:
        normalized = sp.diags_array(1 / np.maximum(np.diff(adjacency.indptr), 1)) @ adjacency
        super().__init__(
            sp.csr_array(normalized, dtype=np.float32),
            np.hstack([inputs, compute_row_means(adjacency, inputs)]),
            device,
        )
        # The rows of `self.adjacency` sum to 1, so a weighted sum is the neighbors' mean.
        self.first_layer = SAGEConv(inputs.shape[1], width, aggr="sum")
        self.second_layer = SAGEConv(width, width, aggr="sum")

    def get_stored_tensors(self) -> dict[str, Tensor]:
        tensors = {}
        for prefix, layer in (("first", self.first_layer), ("second", self.second_layer)):
            tensors[f"encoder.{prefix}.lin_l.weight"] = layer.lin_l.weight
            tensors[f"encoder.{prefix}.lin_l.bias"] = layer.lin_l.bias
            tensors[f"encoder.{prefix}.lin_r.weight"] = layer.lin_r.weight
        return tensors

    def _apply_first_layer(self, nodes: np.ndarray, inputs: Tensor) -> Tensor:
        own_inputs, neighbor_means = inputs[nodes].chunk(2, dim=1)
        return self.first_layer.lin_l(neighbor_means) + self.first_layer.lin_r(own_inputs)

    def _apply_second_layer(self, hidden: Tensor, neighborhood: Neighborhood) -> Tensor:
        adjacency = to_sparse_tensor(neighborhood.adjacency).to(self.device)
        return self.second_layer((hidden, hidden[neighborhood.target_positions]), adjacency)


class GatEncoder(GraphEncoder):
    def __init__(
        self, adjacency: sp.csr_array, inputs: np.ndarray, width: int, device: torch.device
    ) -> None:
        super().__init__(_add_self_loops(adjacency), inputs, device)
        self.first_layer = GATConv(inputs.shape[1], width, add_self_loops=False)
        self.second_layer = GATConv(width, width, add_self_loops=False)

    def get_stored_tensors(self) -> dict[str, Tensor]:
        tensors = {}
        for prefix, layer in (("first", self.first_layer), ("second", self.second_layer)):
            tensors[f"encoder.{prefix}.att_src"] = layer.att_src
            tensors[f"encoder.{prefix}.att_dst"] = layer.att_dst
            tensors[f"encoder.{prefix}.lin.weight"] = layer.lin.weight
            tensors[f"encoder.{prefix}.bias"] = layer.bias
        return tensors

    def _apply_first_layer(self, nodes: np.ndarray, inputs: Tensor) -> Tensor:
        # `GATConv.forward` sends a message of the full width along every edge, which makes a
        # training step three to eight times slower.
        layer = self.first_layer
        neighborhood = self._slice_neighborhood(nodes)
        sources, targets = neighborhood.to_edge_index(self.device)
        source_inputs = inputs[neighborhood.nodes]
        source_logits = (source_inputs @ (layer.att_src.flatten() @ layer.lin.weight))[sources]
        target_logits = (inputs[nodes] @ (layer.att_dst.flatten() @ layer.lin.weight))[targets]
        logits = F.leaky_relu(source_logits + target_logits, layer.negative_slope)
        attention = softmax(logits, targets, num_nodes=len(nodes))
        messages = attention[:, None] * source_inputs[sources]
        return layer.lin(scatter(messages, targets, dim_size=len(nodes))) + layer.bias

    def _apply_second_layer(self, hidden: Tensor, neighborhood: Neighborhood) -> Tensor:
        return self.second_layer(
            (hidden, hidden[neighborhood.target_positions]),
            neighborhood.to_edge_index(self.device),
        )


_ENCODER_CLASSES: dict[str, type[GcnEncoder | SageEncoder | GatEncoder]] = {
    "gcn": GcnEncoder,
    "sage": SageEncoder,
    "gat": GatEncoder,
}


def create_encoder(
    name: EncoderName, features: FeatureSet, width: int, generator: torch.Generator
) -> GraphEncoder:
    """Create an encoder on the device of `generator`, with the inputs of `get_input_mask`."""
    account_inputs = np.ascontiguousarray(features.matrix[:, get_input_mask(features)])
    adjacency, inputs = build_node_graph(features.graph, account_inputs)
    device = generator.device
    encoder = _ENCODER_CLASSES[name](adjacency, inputs, width, device).to(device)
    # The layers initialize themselves from the global generator, which is not seeded.
    for parameter in encoder.parameters():
        if parameter.dim() > 1:
            nn.init.xavier_uniform_(parameter, generator=generator)
        else:
            nn.init.zeros_(parameter)
    return encoder


def get_input_mask(features: FeatureSet) -> np.ndarray:
    """Select each account's own features; aggregating over neighbors is left to the encoder."""
    return features.get_family_mask("behaviour", "attribute")


def build_node_graph(graph: Graph, account_inputs: np.ndarray) -> tuple[sp.csr_array, np.ndarray]:
    """Return the adjacency and inputs of all nodes. An item's input is the mean of its accounts."""
    if not graph.is_bipartite:
        return graph.adjacency, account_inputs
    item_inputs = compute_row_means(graph.adjacency_transposed, account_inputs)
    return graph.full_adjacency, np.vstack([account_inputs, item_inputs])


def to_sparse_tensor(matrix: sp.csr_array) -> Tensor:
    indptr = torch.from_numpy(matrix.indptr).long()
    indices = torch.from_numpy(matrix.indices).long()
    with warnings.catch_warnings(action="ignore"):  # torch warns that CSR support is in beta
        return torch.sparse_csr_tensor(indptr, indices, torch.from_numpy(matrix.data), matrix.shape)


def _add_self_loops(adjacency: sp.csr_array) -> sp.csr_array:
    return sp.csr_array(adjacency + sp.eye_array(adjacency.shape[0], dtype=np.float32))
