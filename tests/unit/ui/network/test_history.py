from functools import partial

import numpy as np
import pytest

from tests.support.samples import load_inline_study
from wedge_core.errors import WedgeError
from wedge_core.ui.network.history import NetworkHistory
from wedge_core.ui.network.operations import add_nodes, add_shortest_paths, show_money_trace

A, B, C, D = range(4)


@pytest.fixture(scope="module")
def event_index():
    return load_inline_study("a,b,10,1 / b,c,10,2 / c,d,10,3").event_index


@pytest.fixture
def history():
    return NetworkHistory("a", np.array([A]))


@pytest.fixture
def trace_forward(event_index):
    return partial(show_money_trace, event_index=event_index, start=A, direction="forward")


@pytest.mark.parametrize(
    ("period", "expected_text", "expected_edges"),
    [
        (None, "3 transfers", {(A, B), (B, C), (C, D)}),
        ((1, 2), "2 transfers", {(A, B), (B, C)}),
        ((2, 3), "This account sent nothing in this period.", set()),
    ],
)
def test_money_trace_follows_the_period(
    history, trace_forward, period, expected_text, expected_edges
):
    history.set_period((1, 1))
    history.apply_operation(trace_forward)
    history.set_period(period)
    assert expected_text in history.state.description
    assert history.state.highlighted_edges == expected_edges


def test_path_follows_the_period(history, event_index):
    targets = np.array([D])
    history.apply_operation(
        partial(add_shortest_paths, event_index=event_index, start=A, targets=targets)
    )
    assert history.state.description == "3 links: a — b — c — d"
    history.set_period((1, 2))
    assert history.state.description == "No chain of up to 12 links leads there in this period."
    assert history.state.node_indices.tolist() == [A]


def test_undo_returns_to_a_state_for_the_present_period(history, trace_forward):
    history.apply_operation(trace_forward)
    history.apply_operation(trace_forward)
    history.set_period((1, 2))
    history.undo_operation()
    assert "2 transfers" in history.state.description


def test_expansion_is_skipped_while_its_parent_is_not_shown(history, trace_forward):
    history.apply_operation(trace_forward)
    history.apply_operation(partial(add_nodes, parent=D, node_indices=np.array([9])))
    assert 9 in history.state.node_indices
    history.set_period((1, 2))
    assert history.state.node_indices.tolist() == [A, B, C]


def test_failed_operation_is_not_recorded(history, trace_forward):
    with pytest.raises(WedgeError, match="received nothing"):
        history.apply_operation(partial(trace_forward, direction="back"))
    assert not history.can_undo


def test_undo_keeps_the_initial_state(history):
    history.undo_operation()
    assert history.state.node_indices.tolist() == [A]
