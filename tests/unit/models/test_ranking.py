import numpy as np
import pytest

from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranking import Ranking, get_critical_mask

VERDICTS = LabelSet([], fraud=np.array([0]), cleared=np.array([3]))


@pytest.fixture
def ranking():
    return Ranking(np.array([0.0, 1, 2, 3]), np.zeros(4))


def test_ties_are_ordered_by_index():
    scores = np.tile([0.0, 1.0], 50)
    assert Ranking(scores, scores).order.tolist() == [*range(1, 100, 2), *range(0, 100, 2)]


def test_verdicts_move_accounts_to_the_ends_and_keep_the_raw_scores(ranking):
    assert ranking.with_verdicts(VERDICTS).order.tolist() == [0, 2, 1, 3]
    assert ranking.scores.tolist() == [0, 1, 2, 3]


def test_verdicts_are_not_applied_twice(ranking):
    once = ranking.with_verdicts(VERDICTS)
    assert once.with_verdicts(VERDICTS).scores.tolist() == once.scores.tolist()


@pytest.mark.parametrize("label", ["suspicious", "fine"])
def test_attention_doubles_for_fraud_and_is_zero_for_cleared(ranking, label):
    attention = ranking.compute_attention(np.arange(4), label, VERDICTS)
    assert attention == pytest.approx([0.5, 0.25, 0.25, 0])


@pytest.mark.parametrize(
    ("attention", "expected"),
    [([0.1, 0.4, 0.3, 0.2], [False, True, True, False]), ([0, 0], [False, False])],
)
def test_critical_members_hold_half_of_the_attention(attention, expected):
    assert get_critical_mask(np.array(attention)).tolist() == expected
