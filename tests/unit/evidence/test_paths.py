import pytest

from tests.support.samples import load_inline_study
from wedge_core.evidence.paths import find_shortest_paths, trace_money


@pytest.fixture(scope="module")
def path_index():
    return load_inline_study(
        "a,hub,1,1 / hub,z,1,1 / hub,p,1,1 / hub,q,1,1 / a,m,1,2 / z,m,1,2 / a,b,1,5 / b,c,1,5 / "
        "c,z,1,5 / x,y,1,1"
    ).event_index


@pytest.mark.parametrize(
    ("destinations", "period", "expected"),
    [
        pytest.param(["z"], None, ["a m z", "a hub z"], id="low-activity-first"),
        pytest.param(["z"], (4, 6), ["a b c z"], id="within-period"),
        pytest.param(["z", "b", "a"], None, ["a b"], id="nearest-other-destination"),
        pytest.param(["y"], None, [], id="unreachable"),
    ],
)
def test_shortest_paths(path_index, destinations, period, expected):
    ids = path_index.node_ids
    paths = find_shortest_paths(path_index, ids.get_loc("a"), ids.get_indexer(destinations), period)
    assert [" ".join(ids[path]) for path in paths] == expected


@pytest.mark.parametrize(
    ("start", "direction", "expected"),
    [("a", "forward", ["a>b", "b>c", "c>d"]), ("d", "back", ["s>a", "a>b", "b>c", "c>d"])],
)
def test_money_trace_respects_time_order_and_amounts(start, direction, expected):
    index = load_inline_study(
        "b,early,50,1 / s,a,100,1 / a,b,100,2 / b,c,100,3 / b,later,100,4 / c,d,90,4 / t,a,5,9"
    ).event_index
    table = index.get_event_table(trace_money(index, index.node_ids.get_loc(start), direction))
    assert (table["from"] + ">" + table["to"]).tolist() == expected
