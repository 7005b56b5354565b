import numpy as np
import pytest

from tests.support.review import get_top_ids, open_as_analyst
from wedge_core.data.labels import Group
from wedge_core.review.queue import QueueOptions, select_queue_rows
from wedge_core.review.tables import (
    build_group_table,
    build_member_table,
    build_queue_table,
    build_run_table,
    build_score_table,
    build_verdict_table,
)


@pytest.mark.parametrize(("fold_rings", "ring_columns"), [(False, []), (True, ["ring"])])
def test_queue_table_columns(prepared_project, fold_rings, ring_columns):
    snapshot = prepared_project.desk()
    rows = select_queue_rows(snapshot, QueueOptions(fold_rings=fold_rings))
    expected = ["id", "score", "rank", "events", "money", *ring_columns, "verdict", "reasons"]
    assert list(build_queue_table(snapshot, rows)) == expected


def test_score_table_explains_the_queue_below_confirmed_fraud(prepared_project):
    previous_ranking = prepared_project.desk().ranking
    ids = get_top_ids(prepared_project, 3)
    prepared_project.labelling.give_verdicts(dict.fromkeys(ids, "fraud"))
    table = build_score_table(prepared_project.desk(), previous_ranking, 2)
    assert table["verdict"].head(4).tolist() == ["fraud", "fraud", "fraud", ""]
    assert (table["reasons"].head(6) != "").tolist() == [True, True, False, True, True, False]
    assert not table["new"].any()


def test_verdict_table_has_the_rank_at_the_time_of_the_verdict(prepared_project):
    (account_id,) = get_top_ids(prepared_project, 1)
    prepared_project.labelling.give_verdicts({account_id: "cleared"}, {account_id: 1})
    table = build_verdict_table(prepared_project.desk())
    assert table.drop(columns="time").to_numpy().tolist() == [[account_id, "cleared", 1, "owner"]]


def test_blind_verdict_is_absent_from_other_users_tables(sqlite_workspace, prepared_project):
    author = open_as_analyst(sqlite_workspace, prepared_project, "ana")
    author.labelling.give_verdicts({author.dataset.accounts[5]: "fraud"}, blind=True)
    snapshot = prepared_project.desk()
    assert build_verdict_table(snapshot).empty
    assert build_member_table(snapshot, np.array([5]))["verdict"].tolist() == [""]
    assert build_member_table(author.desk(), np.array([5]))["verdict"].tolist() == ["fraud"]


def test_group_table_keeps_members_that_a_filter_removed(sqlite_workspace, prepared_project):
    ids = get_top_ids(prepared_project, 3)
    prepared_project.labelling.add_groups([Group("g", tuple(ids))])
    versions = sqlite_workspace.versions
    dataset_filter = versions.parse_filter(prepared_project.id, (), [ids[0]], None, None)
    table = build_group_table(versions.set_filter(prepared_project.id, dataset_filter).desk())
    assert sorted(table["id"]) == sorted(ids)
    assert table["id"][table["rank"].isna()].tolist() == [ids[0]]


def test_run_table_describes_each_run(prepared_project):
    prepared_project.labelling.add_groups([Group("g", tuple(get_top_ids(prepared_project, 5)))])
    prepared_project.runs.set_approval(prepared_project.train().number, True)
    snapshot = prepared_project.desk()
    table = build_run_table(snapshot.list_runs(), snapshot.list_versions())
    assert table.drop(columns=["time", "quality"]).to_numpy().tolist() == [
        [1, "owner", "default", 1, 0, "approved", "Version 1."]
    ]
