"""Link, text, category and date columns, from the input table to features, networks and cards."""

import numpy as np
import pandas as pd
import pytest

import wedge_core
from benchmarks.hidden_rings import CASES, measure_ring_detection
from tests.support.commands import parse_table
from tests.support.datasets import build_card_tables
from tests.support.features import get_raw_values_by_name
from wedge_core.data.samples import SAMPLES
from wedge_core.features.definitions import format_feature_id
from wedge_core.review.cards import build_cards
from wedge_core.review.reports import render_card_html
from wedge_core.review.selection import find_accounts_by_value
from wedge_core.workspace.snapshot import ReviewSnapshot

ROW_INDICES = np.arange(600)
SECONDS_PER_DAY = 86_400


@pytest.fixture(scope="module")
def card_study():
    return wedge_core.load(*build_card_tables())


@pytest.fixture(scope="module")
def card_features():
    return get_raw_values_by_name(wedge_core.load(*build_card_tables()))


@pytest.fixture(scope="module")
def card_network(card_study):
    """The network around the account `b`."""
    explorer = card_study.train().explorer
    return explorer.build_network(explorer.select_neighborhood(np.array([1])))


@pytest.fixture(scope="module")
def shared_ip_study():
    """300 accounts share one address, and the next 9 another."""
    addresses = ["carrier"] * 300 + ["flat"] * 9 + [f"own{index}" for index in range(291)]
    events = pd.DataFrame({"user": ROW_INDICES + 1000, "item": ROW_INDICES % 50, "ip": addresses})
    return wedge_core.load(events)


def test_customers_and_merchants_are_card_payments(card_study):
    assert card_study.dataset.kind == "cards"


@pytest.mark.parametrize(
    ("feature_name", "expected"),
    [
        ("payments", [2, 1, 1, 1]),
        ("other accounts with the same device", [2, 1, 1, 0]),
        ("payments with no device", [0, 0, 1, 1]),
        ("payments whose channel is “app”", [0.5, 0, 0, 0]),
        ("country is “na”", [1, 0, 0, 0]),
    ],
)
def test_link_and_category_features_have_exact_values(card_features, feature_name, expected):
    assert card_features[feature_name] == expected


def test_date_feature_is_the_delay_until_the_first_event(card_features):
    delays = card_features["time from signup to its first event"][:3]
    assert delays == [days * SECONDS_PER_DAY for days in (2, 1, 366)]


def test_link_value_is_found_in_any_letter_case(card_study):
    assert find_accounts_by_value(card_study, "D1").tolist() == [0, 1]


def test_target_side_has_features_of_its_own():
    study = wedge_core.load(build_card_tables()[0], side="target")
    assert get_raw_values_by_name(study)["distinct customers"] == [3, 2]


def test_shared_device_is_a_network_node(card_network):
    ids = card_network.nodes["id"]
    edges = card_network.edges.query("events == 0")[["source", "target"]].to_numpy()
    assert {(ids[source], ids[target]) for source, target in edges} == {
        ("a", "device d1"),
        ("b", "device d1"),
    }


def test_hidden_neighbor_count_includes_shared_devices(card_network):
    hidden_counts = card_network.nodes.set_index("id")["hidden"]
    assert hidden_counts[["b", "a", "device d1"]].tolist() == [0, 2, 0]


def test_very_common_link_value_relates_no_accounts(shared_ip_study):
    feature_id = format_feature_id("shared_value_account_count", column="ip")
    counts = shared_ip_study.get_features().get_raw_values(feature_id)
    assert counts.tolist() == [0] * 300 + [8] * 9 + [0] * 291


def test_very_common_link_value_is_not_suggested(shared_ip_study):
    suggested_ids = shared_ip_study.suggest().query("detector == 'shared'")["id"]
    assert suggested_ids.tolist() == [str(1300 + index) for index in range(9)]


def test_wide_account_table_of_mixed_scales_keeps_its_small_columns():
    values = np.random.default_rng(0).random((600, 60)) * np.geomspace(1, 1e6, 60)
    nodes = pd.DataFrame(values).add_prefix("c").assign(id=ROW_INDICES)
    study = wedge_core.load(pd.DataFrame({"from": ROW_INDICES, "to": ROW_INDICES // 2}), nodes)
    feature_id = format_feature_id("attribute", column="c0")
    assert study.get_features().get_raw_values(feature_id) is not None


@pytest.mark.slow
def test_invalid_attributes_give_finite_scores():
    nodes = parse_table("id,x,same,none / a,12.5,1, / b,,1, / c,inf,1, / d,abc,1,")
    study = wedge_core.load(parse_table("from,to / a,b / c,d / b,c"), nodes)
    assert np.isfinite(study.train([["a", "b"]]).scores()["score"]).all()


@pytest.mark.slow
def test_card_quotes_both_matching_texts(marketplace):
    snapshot = ReviewSnapshot.from_result(marketplace.study.train())
    ring = marketplace.get_ring_indices("copied text 1")
    card = max(build_cards(snapshot, ring), key=lambda card: len(card.shared_values))
    shared = next(value for value in card.shared_values if value.relation.is_text)
    texts_by_account = marketplace.sample.events.groupby("reviewer")["text"].agg(set)
    other_id = marketplace.dataset.accounts[shared.other_accounts[0]]
    assert set(shared.other_accounts) <= set(ring)
    assert shared.own_value in texts_by_account[card.id]
    assert shared.other_value in texts_by_account[other_id]
    html = render_card_html(snapshot, card)
    assert shared.own_value in html
    assert shared.other_value in html


@pytest.mark.slow
@pytest.mark.parametrize(("sample_name", "pattern", "column"), CASES[1:])
def test_ring_is_detected_only_with_its_column(sample_name, pattern, column):
    sample = SAMPLES[sample_name]()
    used = measure_ring_detection(sample, pattern, [])
    ignored = measure_ring_detection(sample, pattern, [column])
    assert (used["rings suggested"], ignored["rings suggested"]) == (1, 0)
    assert used["average precision"] > 10 * max(used["chance"], ignored["average precision"])
