import numpy as np
import pytest

from tests.support.review import get_top_ids, open_as_analyst
from wedge_core.data.labels import Group
from wedge_core.models.ranking import Ranking
from wedge_core.review.queue import (
    UNGROUPED_ACCOUNTS,
    QueueOptions,
    get_account_claims,
    select_queue_rows,
    sort_queue_rows,
)


@pytest.fixture
def top_ids(prepared_project):
    """The first 30 ids. Positions 0 to 5 have verdicts, and 10 to 12 are in the group "g"."""
    ids = get_top_ids(prepared_project)
    prepared_project.labelling.add_groups([Group("g", tuple(ids[10:13]))])
    prepared_project.labelling.give_verdicts(dict.fromkeys(ids[:6], "fraud") | {ids[1]: "cleared"})
    return ids


def select_ids(project, previous_ranking=None, **options):
    rows = select_queue_rows(project.desk(), QueueOptions(6, **options), previous_ranking)
    return rows["id"].tolist()


@pytest.mark.parametrize(
    ("options", "expected_positions"),
    [
        ({}, [6, 7, 8, 9, 10, 11]),
        ({"status": "all"}, [0, 1, 2, 3, 4, 5]),
        ({"status": "cleared"}, [1]),
        ({"status": "unsure"}, []),
        ({"group": "g"}, [10, 11, 12]),
        ({"group": "deleted"}, []),
        ({"group": UNGROUPED_ACCOUNTS}, [6, 7, 8, 9, 13, 14]),
    ],
)
def test_filters_select_accounts(prepared_project, top_ids, options, expected_positions):
    expected = {top_ids[position] for position in expected_positions}
    assert set(select_ids(prepared_project, **options)) == expected


def test_rows_are_in_rank_order(prepared_project, top_ids):
    assert select_ids(prepared_project) == top_ids[6:12]


def test_sort_by_money_reorders_the_same_rows(prepared_project):
    snapshot = prepared_project.desk()
    by_rank = select_queue_rows(snapshot, QueueOptions(20))
    by_money = select_queue_rows(snapshot, QueueOptions(20, sort_by_money=True))
    assert by_money["money"].tolist() == sorted(by_rank["money"], reverse=True)
    assert by_money["id"].tolist() != by_rank["id"].tolist()


def test_feature_range_is_inclusive(prepared_project):
    snapshot = prepared_project.desk()
    features = snapshot.study.get_features()
    (feature,) = (f for f in features.interpretable_features if f.name == "transfers sent")
    rows = select_queue_rows(snapshot, QueueOptions(1000, feature_range=(feature.id, 2, 3)))
    assert set(features.get_raw_values(feature.id)[rows.index]) == {2, 3}


def test_only_new_keeps_accounts_outside_the_previous_top_k(prepared_project, top_ids):
    snapshot = prepared_project.desk()
    scores = snapshot.ranking.scores - 99 * (snapshot.dataset.accounts == top_ids[7])
    assert select_ids(prepared_project, Ranking(scores, scores), only_new=True) == [top_ids[7]]


def test_ring_members_are_consecutive(prepared_project):
    snapshot = prepared_project.desk()
    rows = select_queue_rows(snapshot, QueueOptions())
    folded = sort_queue_rows(snapshot, rows, QueueOptions(fold_rings=True))
    assert set(folded.index) == set(rows.index)
    assert folded["ring"].max() > 0
    for ring in range(1, folded["ring"].max() + 1):
        positions = np.flatnonzero(folded["ring"] == ring)
        assert positions[-1] - positions[0] + 1 == len(positions) > 1


def test_claimed_accounts_leave_other_users_queues(sqlite_workspace, prepared_project):
    ids = get_top_ids(prepared_project)
    colleague = open_as_analyst(sqlite_workspace, prepared_project, "ana")
    colleague.team.claim_work([f"account:{ids[0]}", "case:any"])
    assert get_account_claims(prepared_project.desk()) == {ids[0]: "ana"}
    assert select_ids(prepared_project) == ids[1:7]
    assert select_ids(prepared_project, status="mine") == []
    assert select_ids(colleague, status="mine") == [ids[0]]


def test_blind_verdict_is_queued_for_other_users_only(sqlite_workspace, prepared_project):
    (account_id,) = get_top_ids(prepared_project, 1)
    author = open_as_analyst(sqlite_workspace, prepared_project, "ana")
    author.labelling.give_verdicts({account_id: "fraud"}, blind=True)
    assert select_ids(prepared_project, status="second opinion") == [account_id]
    assert account_id in select_ids(prepared_project)
    assert select_ids(author, status="second opinion") == []
    assert account_id not in select_ids(author)


@pytest.mark.parametrize(
    ("other", "expected"),
    [(QueueOptions(sort_by_money=True, fold_rings=True), True), (QueueOptions(top_k=10), False)],
)
def test_has_same_filters_ignores_the_sort_order(other, expected):
    assert QueueOptions().has_same_filters(other) is expected
