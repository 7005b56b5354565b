import numpy as np
import pytest

from tests.support.samples import load_inline_study
from wedge_core.ui.charts import build_flow_chart, build_matrix_chart, build_timeline_chart


@pytest.fixture(scope="module")
def event_index():
    """Accounts by index: `<b>a`, `b`, `x`."""
    rows = "x,<b>a,10,2025-01-01 / <b>a,b,7,2025-01-02 / b,x,5,2025-01-03"
    return load_inline_study(rows).event_index


@pytest.mark.parametrize(
    "build_chart", [build_flow_chart, build_matrix_chart, build_timeline_chart]
)
def test_account_ids_are_escaped(event_index, build_chart):
    figure = str(build_chart(event_index, np.array([0, 1])).to_dict())
    assert "&lt;b&gt;a" in figure
    assert "<b>a" not in figure


def test_flow_chart_has_one_node_on_each_side_for_a_non_member(event_index):
    (sankey,) = build_flow_chart(event_index, np.array([0, 1])).data
    assert sorted(sankey.node.label) == ["&lt;b&gt;a", "b", "x", "x"]
    assert sorted(sankey.link.value) == [5, 7, 10]


def test_timeline_has_one_row_for_each_account_in_the_given_order(event_index):
    sent, _ = build_timeline_chart(event_index, np.array([1, 0])).data
    assert dict(zip(sent.text, sent.y, strict=True)) == {"b → x": 0, "&lt;b&gt;a → b": 1}
