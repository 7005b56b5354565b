from types import SimpleNamespace

import numpy as np
import pytest

from tests.support.review import get_top_ids
from wedge_core.models.ranking import Ranking
from wedge_core.review.statistics import ReviewStatistics, compare_rankings, format_recent_hit_rate

ANNOTATIONS = SimpleNamespace(decisions=[(rank != 9, rank) for rank in range(8, 14)])


def test_cumulative_fraud_count():
    statistics = ReviewStatistics.from_annotations(ANNOTATIONS)
    assert statistics.count_cumulative_fraud().tolist() == [1, 1, 2, 3, 4, 5]


def test_hit_rate_by_rank_bin():
    table = ReviewStatistics.from_annotations(ANNOTATIONS).compute_hit_rate_by_rank()
    assert table.index.tolist() == ["1 to 10", "11 to 25"]
    assert table.to_numpy().tolist() == [[3, pytest.approx(2 / 3)], [3, 1]]


def test_precision_of_the_last_decisions():
    decisions = [(False, 1)] * 10 + [(True, 1)] * 10
    statistics = ReviewStatistics.from_annotations(SimpleNamespace(decisions=decisions))
    assert statistics.estimate_precision().value == 0.5
    assert statistics.estimate_precision(10).value == 1
    assert statistics.estimate_precision(2) is None


@pytest.mark.parametrize(
    ("decisions", "expected"),
    [
        (ANNOTATIONS.decisions[:3], ""),
        (ANNOTATIONS.decisions, "5 of the last 6 decided were fraud"),
        ([(True, 1)] * 5 + [(False, 1)] * 20, "0 of the last 20 decided were fraud"),
    ],
)
def test_recent_hit_rate(decisions, expected):
    assert format_recent_hit_rate(SimpleNamespace(decisions=decisions)) == expected


def test_imported_verdicts_are_not_decisions(prepared_project):
    reviewed_id, imported_id = get_top_ids(prepared_project, 2)
    prepared_project.labelling.give_verdicts({reviewed_id: "cleared"}, {reviewed_id: 7})
    prepared_project.labelling.import_verdicts({imported_id: "fraud"})
    statistics = ReviewStatistics.from_annotations(prepared_project.desk().annotations)
    assert statistics.decisions.to_numpy().tolist() == [[False, 7]]


def test_compare_rankings_returns_entered_and_left_accounts():
    older, newer = (Ranking(scores, scores) for scores in np.array([[4.0, 3, 2, 1], [4, 1, 2, 3]]))
    entered, left = compare_rankings(older, newer, 2)
    assert entered.tolist() == [3]
    assert left.tolist() == [1]
