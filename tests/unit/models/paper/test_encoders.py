import numpy as np
import pytest
import torch
from torch_geometric.nn import GATConv, GCNConv, SAGEConv

from wedge_core.models.paper.encoders import build_node_graph, create_encoder, get_input_mask

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "layer_class"), [("gcn", GCNConv), ("sage", SAGEConv), ("gat", GATConv)]
)
def test_encoder_matches_default_layers_on_the_whole_graph(labeled_sample, name, layer_class):
    features = labeled_sample.features
    encoder = create_encoder(name, features, 8, torch.Generator().manual_seed(0))
    for parameter in encoder.parameters():
        torch.nn.init.normal_(parameter, std=0.3, generator=torch.Generator().manual_seed(1))
    adjacency, inputs = build_node_graph(
        features.graph, features.matrix[:, get_input_mask(features)]
    )
    edge_index = torch.from_numpy(np.array(adjacency.nonzero())).long()
    first_layer = layer_class(inputs.shape[1], 8)
    second_layer = layer_class(8, 8)
    first_layer.load_state_dict(encoder.first_layer.state_dict())
    second_layer.load_state_dict(encoder.second_layer.state_dict())

    indices = np.array([5, 0, 4000, 77])
    hidden = first_layer(torch.from_numpy(inputs), edge_index).relu()
    expected = second_layer(hidden, edge_index)[indices]
    actual = encoder(indices)
    torch.testing.assert_close(actual, expected, rtol=1e-3, atol=1e-4)
    torch.testing.assert_close(
        torch.autograd.grad(actual.square().sum(), list(encoder.parameters())),
        torch.autograd.grad(
            expected.square().sum(), [*first_layer.parameters(), *second_layer.parameters()]
        ),
        rtol=1e-2,
        atol=1e-3,
    )


def test_node_graph_has_no_edges_between_reviewers(marketplace):
    features = marketplace.features
    adjacency, _ = build_node_graph(features.graph, features.matrix[:])
    assert adjacency.nnz == 2 * features.graph.adjacency.nnz
