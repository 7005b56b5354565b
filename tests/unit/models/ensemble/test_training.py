from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import wedge_core
from tests.support.models import compute_unlabeled_precision

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def result(labeled_sample):
    return labeled_sample.study.train(labeled_sample.sample_groups())


@pytest.fixture(scope="module")
def phishing_study():
    """60 phishers that are paid by victims in a burst, and 100 shops with as many buyers."""
    rng = np.random.default_rng(0)
    rows = []
    for hub in range(160):
        for payer in range(rng.integers(45, 70)):
            if hub < 60:
                amount = rng.lognormal(4)
                time = rng.uniform(0, 5) + 90 * hub / 60
                rows.append((f"victim{hub}-{payer}", f"phisher{hub}", amount, time))
            else:
                amount = rng.lognormal(2)
                rows.append((f"buyer{hub}-{payer}", f"shop{hub}", amount, rng.uniform(0, 100)))
    return wedge_core.load(pd.DataFrame(rows, columns=["from", "to", "amount", "time"]))


def test_ensemble_finds_unlabeled_fraud(labeled_sample, result):
    assert compute_unlabeled_precision(labeled_sample, result.labels, result.ranking.scores) > 0.8


def test_networks_alone_find_unlabeled_fraud(labeled_sample, result):
    mlp_scores = result.ranker.predict_components(slice(None))[0]
    assert compute_unlabeled_precision(labeled_sample, result.labels, mlp_scores) > 0.55


def test_attention_sums_to_one_in_each_group(result):
    totals = result.attention().groupby("group")["attention"].sum()
    assert totals.tolist() == pytest.approx([1] * 30)


def test_top_attention_is_on_bad_accounts(labeled_sample, result):
    top_ids = result.attention().drop_duplicates("group")["id"]
    assert labeled_sample.is_bad[labeled_sample.dataset.accounts.get_indexer(top_ids)].mean() > 0.9


@pytest.mark.parametrize("victim_count", [7, 40])
def test_hubs_rank_above_their_victims(phishing_study, victim_count):
    groups = [
        [f"phisher{hub}", *(f"victim{hub}-{index}" for index in range(victim_count))]
        for hub in range(0, 60, 5)
    ]
    result = phishing_study.train(groups)
    assert result.scores()["id"][:60].str.startswith("phisher").mean() > 0.9
    assert result.attention().drop_duplicates("group")["id"].str.startswith("phisher").all()


def test_verdicts_override_the_learned_attention_and_ranks(payments):
    groups = payments.sample_groups(10)

    def get_attention(result):
        return result.attention().query("group == 'suspicious 1'").set_index("id")["attention"]

    highest_id, *_, lowest_id = get_attention(payments.study.train(groups)).index
    result = payments.study.train(groups, verdicts={highest_id: "cleared", lowest_id: "fraud"})
    attention = get_attention(result)
    assert attention[highest_id] == 0
    assert attention.idxmax() == lowest_id
    assert attention.sum() == pytest.approx(1)
    assert result.scores()["id"].iloc[[0, -1]].tolist() == [lowest_id, highest_id]


def test_fine_groups_lower_similar_unlabeled_accounts(marketplace):
    def get_ring_ids(*patterns):
        return [marketplace.get_ids(marketplace.get_ring_indices(name)) for name in patterns]

    groups = get_ring_ids("ring 1", "ring 2")
    similar = np.concatenate([marketplace.get_ring_indices(f"flash sale {n}") for n in (3, 4)])
    before, after = (
        np.median(marketplace.study.train(groups, fine=fine).ranking.ranks[similar])
        for fine in ([], get_ring_ids("flash sale 1", "flash sale 2"))
    )
    assert after > 1.2 * before


def test_single_account_group_lifts_its_ring(marketplace):
    ring = marketplace.get_ring_indices("ring 1")
    result = marketplace.study.train([marketplace.get_ids(ring[:1])])
    assert np.median(result.ranking.ranks[ring]) < 200


@pytest.mark.filterwarnings("ignore:These groups accuse nobody")
def test_group_of_all_accounts_has_normalized_attention(marketplace):
    result = marketplace.study.train([marketplace.dataset.accounts])
    assert result.attention()["attention"].sum() == pytest.approx(1)


def test_seeds_share_most_but_not_all_of_the_top_50(labeled_sample):
    groups = labeled_sample.sample_groups(50)
    tops = [
        set(labeled_sample.study.train(groups, seed=seed).ranking.order[:50]) for seed in range(4)
    ]
    assert 40 <= np.mean([len(first & second) for first, second in combinations(tops, 2)]) < 50
