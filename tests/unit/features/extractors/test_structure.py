import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.features import get_raw_values_by_name
from tests.support.samples import load_inline_features, load_inline_study
from wedge_core.features import pipeline
from wedge_core.features.extractors.structure import compute_overlaps

TRIANGLE_COUNT = "triangles of mutual links that it is in"
CORE_NUMBER = "links per member in the densest circle it belongs to"
HUB_EDGES = "h,a / h,b / h,c / h,d / h,e / a,b"


@pytest.fixture(scope="module")
def review_values():
    rows = "a,p / a,q / a,r / b,p / b,q / c,p"
    return get_raw_values_by_name(load_inline_study(rows, "reviews", ("user", "item")))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("most items shared with one other account", [2, 2, 1]),
        ("items shared with its closest match", pytest.approx([2 / 3, 2 / 3, 0])),
        ("items that it has to itself", pytest.approx([1 / 3, 0, 0])),
    ],
)
def test_item_overlap_values(review_values, name, expected):
    assert review_values[name] == expected


@pytest.mark.slow
@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), min_size=1, max_size=50))
def test_triangles_and_core_numbers_match_networkx(edges):
    study = load_inline_study(" / ".join(f"{source},{target}" for source, target in edges), "graph")
    reference = nx.Graph((str(source), str(target)) for source, target in edges)
    reference.remove_edges_from(list(nx.selfloop_edges(reference)))
    values = get_raw_values_by_name(study)
    for name, compute_expected in ((TRIANGLE_COUNT, nx.triangles), (CORE_NUMBER, nx.core_number)):
        expected = compute_expected(reference)
        assert values[name] == [expected[account] for account in study.dataset.accounts]


def test_triangle_through_a_hub_is_counted(monkeypatch):
    monkeypatch.setattr(pipeline, "compute_hub_degree_limit", lambda graph: 3)
    values = get_raw_values_by_name(load_inline_study(HUB_EDGES, "graph"))
    assert values[TRIANGLE_COUNT] == [1, 1, 0, 0, 0, 1]


@pytest.mark.parametrize(("max_hub_degree", "expected"), [(3, 0), (5, 4)])
def test_paths_through_a_hub_above_the_limit_are_skipped(max_hub_degree, expected):
    features = load_inline_features(HUB_EDGES, kind="graph")
    overlaps = compute_overlaps(features.graph, 2, 3, max_hub_degree)  # Account c.
    assert overlaps.two_hop_count.tolist() == [expected]
