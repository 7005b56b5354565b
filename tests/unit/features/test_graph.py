import numpy as np
import pytest

from tests.support.samples import load_inline_features


@pytest.fixture(scope="module")
def path_features():
    return load_inline_features("a,b / b,c / c,d / x,y / z,z", kind="graph")


def test_walks_stay_in_their_component(path_features):
    rng = np.random.default_rng(0)
    walks = path_features.graph.sample_random_walks(np.array([0, 4, 6]), 200, rng)
    assert [set(walk) for walk in walks.tolist()] == [{0, 1, 2, 3}, {4, 5}, {6}]


def test_neighborhood_has_the_nearest_accounts(path_features):
    assert path_features.graph.sample_neighborhood(0, 3).tolist() == [0, 1, 2]


def test_bipartite_neighbor_mean_averages_the_item_means():
    features = load_inline_features(
        "a,p / a,q / a,r / b,p / b,q / c,p", kind="reviews", columns=("user", "item")
    )
    means = features.graph.compute_neighbor_mean(np.array([[0.0], [3], [6]]))
    assert means[0, 0] == pytest.approx(np.mean([3, 1.5, 0]))  # The means of p, q and r.
