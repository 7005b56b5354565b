import copy
import re
from types import SimpleNamespace

import numpy as np
import pytest

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def result(labeled_sample):
    return labeled_sample.study.train(labeled_sample.sample_groups())


@pytest.fixture(scope="module")
def reasons_by_account(result):
    """The reasons of the top 40 accounts and of 20 near the median rank."""
    accounts = result.ranking.order[np.r_[:40, 3000:3020]]
    return dict(zip(accounts, result.get_reasons(accounts), strict=True))


def test_resetting_explained_features_lowers_the_score_more_than_random_ones(
    labeled_sample, result
):
    rng = np.random.default_rng(0)
    matrix = labeled_sample.features.matrix.get_quantized_values(slice(None))
    ranker = copy.copy(result.ranker)
    ranker.features = SimpleNamespace(
        matrix=SimpleNamespace(get_quantized_values=matrix.__getitem__)
    )

    def compute_score_decrease(account, columns):
        original_values = matrix[account].copy()
        matrix[account, columns] = 0
        scores, _ = ranker.predict_scores(np.array([account]))
        matrix[account] = original_values
        return result.ranking.scores[account] - scores[0]

    decreases = []
    accounts = result.ranking.order[:150:5]
    for account, reasons in zip(accounts, result.get_reasons(accounts), strict=True):
        explained = np.concatenate([reason.columns for reason in reasons if reason.weight > 0])
        others = rng.permutation(np.setdiff1d(np.arange(matrix.shape[1]), explained))
        decreases.append(
            [
                compute_score_decrease(account, columns)
                for columns in (explained, others[: len(explained)])
            ]
        )
    explained_decreases, random_decreases = np.array(decreases).T
    assert explained_decreases.mean() > 4 * abs(random_decreases.mean())
    assert (explained_decreases > random_decreases).all()


def test_each_account_has_three_to_five_reasons(reasons_by_account):
    assert {len(reasons) for reasons in reasons_by_account.values()} <= {3, 4, 5}


def test_most_accounts_have_a_reason_in_their_favor(reasons_by_account):
    weights = [min(reason.weight for reason in reasons) for reasons in reasons_by_account.values()]
    assert np.mean(np.less(weights, 0)) > 0.5


def test_reasons_contain_no_component_numbers_or_identifiers(reasons_by_account):
    for reasons in reasons_by_account.values():
        for reason in reasons:
            assert not re.search(r"theme \d|network \d|nan|_", reason.text)


def test_reasons_quote_the_raw_values(labeled_sample, reasons_by_account):
    statistics = labeled_sample.study.feature_statistics
    quotations = [
        (statistics.format_value(feature, statistics.get_raw_values(feature)[account]), reason.text)
        for account, reasons in reasons_by_account.items()
        for reason in reasons
        for feature in labeled_sample.features.interpretable_features
        if reason.text.lower().startswith(f"{feature.name}: ")
    ]
    assert len(quotations) > 60
    for value, text in quotations:
        assert f": {value};" in text
