import numpy as np


def test_expansion_prefers_the_largest_amount(explorer):
    assert explorer.expand_nodes(np.array([1]), np.array([1]), 1).tolist() == [1, 3]


def test_edge_aggregates_event_count_and_amount(explorer):
    assert explorer.build_network(np.array([1, 0])).edges.to_numpy().tolist() == [[1, 0, 2, 15]]


def test_nodes_count_their_hidden_neighbors(explorer):
    assert explorer.build_network(np.array([1, 0])).nodes["hidden"].tolist() == [2, 0]


def test_period_filters_the_events_of_an_edge(explorer):
    assert explorer.build_network(np.array([1, 0]), (0, 5)).edges["amount"].tolist() == [10]
