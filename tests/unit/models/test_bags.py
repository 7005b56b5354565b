import numpy as np
import pytest

from wedge_core.models.bags import sample_background_bags, split_groups
from wedge_core.models.config import BagConfig
from wedge_core.models.ensemble.graph_priors import GraphPriors


def test_background_bags_have_the_requested_size_and_connectivity(payments):
    graph = payments.features.graph
    is_connected = np.arange(200) < 100
    bags = sample_background_bags(
        graph, np.full(200, 8), is_connected, np.arange(6000), np.random.default_rng(0)
    )
    assert bags.sizes.mean() > 7.5
    assert (GraphPriors(graph, bags).is_connected == is_connected).all()


def test_large_group_is_split_into_bags_with_a_square_root_total_weight(marketplace):
    groups = [np.arange(32), np.arange(0), np.arange(48)]
    bags = split_groups(marketplace.features.graph, groups, BagConfig(), np.random.default_rng(0))
    assert bags.sizes.tolist() == [32, 12, 12, 12, 12]
    assert bags.weights == pytest.approx([1, 0.5, 0.5, 0.5, 0.5])
