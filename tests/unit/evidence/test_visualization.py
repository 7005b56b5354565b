import io

import networkx as nx
import numpy as np

from tests.support.samples import load_inline_study
from wedge_core.evidence.visualization import (
    aggregate_money_flows,
    build_lockstep_matrix,
    export_graphml,
)


def test_graphml_preserves_markup_in_ids_and_amounts(explorer):
    graph = nx.read_graphml(io.BytesIO(export_graphml(explorer.build_network(np.array([1, 0])))))
    edges = [
        (graph.nodes[target]["label"], amount) for _, target, amount in graph.edges(data="amount")
    ]
    assert edges == [("<b>", 15)]


def test_lockstep_matrix_has_the_ratings(review_index):
    matrix = build_lockstep_matrix(review_index, np.array([0, 1]))
    assert matrix.fillna(0).to_dict("index") == {"a": {"p": 5, "q": 0}, "b": {"p": 4, "q": 1}}


def test_lockstep_matrix_of_a_graph_includes_incoming_edges():
    index = load_inline_study("x,a / y,a / x,b", "graph").event_index
    assert build_lockstep_matrix(index, np.array([0, 1])).count().to_dict() == {"x": 2, "y": 1}


def test_money_flows_merge_the_smaller_external_accounts(transfer_index):
    flows = aggregate_money_flows(transfer_index, np.array([0, 1]), max_external_accounts=1)
    assert flows.to_numpy().tolist() == [[-1, 0, 3], [0, 1, 9], [2, 0, 7]]
