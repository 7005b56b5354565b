import numpy as np
import pytest

from tests.support.samples import load_inline_features
from wedge_core.models.bags import Bags
from wedge_core.models.config import InstanceWeightConfig
from wedge_core.models.ensemble.graph_priors import GraphPriors

STEPS_PER_MEMBER = InstanceWeightConfig().walk_steps_per_member


@pytest.fixture(scope="module")
def priors():
    """For the connected bag a, b, c, h and the unconnected bag a, x, z."""
    graph = load_inline_features("h,a / h,b / h,c / a,b / x,y / z,w", kind="graph").graph
    return GraphPriors(graph, Bags.from_groups([np.arange(4), np.array([0, 5, 7])]))


def test_connectivity_is_detected(priors):
    assert priors.is_connected.tolist() == [True, False]


def test_hub_weights_are_proportional_to_the_fourth_power_of_the_degree(priors):
    assert priors.hub_weights[0] == pytest.approx(np.array([16, 16, 1, 81]) / 114)


def test_center_prior_is_uniform_in_an_unconnected_bag(priors):
    probabilities = priors.compute_center_probabilities(STEPS_PER_MEMBER)
    assert probabilities[1] == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0])


def test_center_prior_usually_recovers_the_start_of_a_walk(payments):
    graph = payments.features.graph
    rng = np.random.default_rng(0)
    starts = rng.integers(6000, size=100)
    bags = Bags.from_groups(list(map(np.unique, graph.sample_random_walks(starts, 10, rng))))
    slots = GraphPriors(graph, bags).compute_center_probabilities(STEPS_PER_MEMBER).argmax(1)
    assert (bags.members[np.arange(100), slots] == starts).mean() > 0.6
