import pandas as pd
import pytest

from wedge_core import WedgeError
from wedge_core.evaluation.metrics import evaluate_scores

SCORES = pd.Series([9, 5, 4, 3, 2, 1.0], list("xabcdu"))


@pytest.fixture
def result(marketplace, fake_ranker):
    return marketplace.study.train(marketplace.sample_groups())


@pytest.fixture
def outcomes(marketplace):
    return marketplace.sample.truth.set_index("id")["bad"]


def test_metrics_omit_labeled_accounts_and_those_without_truth():
    truth = pd.Series([True, True, False, True, False], list("xabcd"))
    assert evaluate_scores(SCORES, truth, pd.Index(["x"]), k=2).figures() == {
        "accounts": 4,
        "bad": 2,
        "auc_roc": 0.75,
        "auc_pr": pytest.approx(5 / 6),
        "k": 2,
        "precision_at_k": 0.5,
    }


def test_truth_with_only_bad_accounts_implies_that_the_rest_are_good():
    assert evaluate_scores(SCORES, pd.Series(True, ["a"]), pd.Index([])).account_count == 6


def test_truth_without_a_matching_id_is_refused():
    with pytest.raises(WedgeError, match="No ids match"):
        evaluate_scores(SCORES, pd.Series(True, ["other"]), pd.Index([]))


def test_truth_may_be_booleans_text_or_a_table(marketplace, result, outcomes):
    expected = result.evaluate(outcomes == 1).figures()
    assert result.evaluate(outcomes.astype("str")).figures() == expected
    assert result.evaluate(marketplace.sample.truth).figures() == expected


def test_complete_truth_raises_no_doubt(result, outcomes):
    assert result.evaluate(outcomes == 1).doubts == []


def test_mostly_unmatched_truth_raises_a_doubt(result, outcomes):
    truth = outcomes.rename(lambda name: name if name < "br" else f"other {name}")
    assert "ids are not in the ranking" in result.evaluate(truth).doubts[0]


def test_fewer_than_ten_bad_accounts_raise_a_doubt(result, outcomes):
    truth = pd.concat([outcomes[outcomes == 0], outcomes[outcomes == 1][:9]])
    assert "mostly chance" in result.evaluate(truth).doubts[0]
