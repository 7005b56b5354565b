"""Groups that a filter, an erasure or their own size makes uninformative."""

import numpy as np
import pandas as pd
import pytest

import wedge_core
from tests.support.commands import parse_table
from tests.support.datasets import load_dataset
from tests.support.projects import add_project
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.labels import Group
from wedge_core.review.tables import build_group_table


@pytest.fixture
def ring_project(fake_ranker, sqlite_workspace):
    """A project with one group of 14, whose member `m{i}` is active only at step `i + 1`."""
    members = [f"m{index}" for index in range(14)]
    rows = [(member, "shop", step) for step, member in enumerate(members, 1)]
    rows += [(f"o{index}", "shop", 1 + index % 20) for index in range(200)]
    dataset = load_dataset(pd.DataFrame(rows, columns=["from", "to", "step"]))
    project = add_project(sqlite_workspace, dataset)
    project.labelling.add_groups([Group("ring", tuple(members))])
    return project


def get_filtered_snapshot(workspace, **filter_options):
    return workspace.versions.set_filter("small", DatasetFilter(**filter_options)).desk()


def test_load_includes_the_complete_first_year_and_last_month():
    days = ["2024-12-31", "2025-01-01", "2025-03-31", "2025-04-01"]
    events = pd.DataFrame({"from": "a", "to": "b", "date": days})
    times = wedge_core.load(events, since="2025", until="2025-03").get_events()["time"]
    assert times.str[:10].tolist() == days[1:3]


@pytest.mark.usefixtures("ring_project")
@pytest.mark.parametrize(("present_count", "is_active"), [(1, False), (7, False), (8, True)])
def test_group_is_active_only_if_most_members_are_present(
    sqlite_workspace, present_count, is_active
):
    snapshot = get_filtered_snapshot(sqlite_workspace, until=present_count)
    assert snapshot.labels.has_positives == is_active
    assert build_group_table(snapshot)["attention"].sum() == pytest.approx(float(is_active))


@pytest.mark.parametrize(("muted_ids", "is_active"), [([], False), (["m13"], True)])
def test_cleared_and_muted_members_do_not_count_as_missing(
    ring_project, sqlite_workspace, muted_ids, is_active
):
    ring_project.labelling.give_verdicts({f"m{index}": "cleared" for index in range(1, 13)})
    snapshot = get_filtered_snapshot(sqlite_workspace, until=1, mute=muted_ids)
    assert snapshot.labels.has_positives == is_active


def test_erasing_one_of_two_members_deactivates_the_group(fake_ranker, sqlite_workspace):
    project = add_project(sqlite_workspace, load_dataset(parse_table("from,to / a,c / b,c")))
    project.labelling.add_groups([Group("pair", ("a", "b"))])
    sqlite_workspace.erasure.erase_account("a")
    assert not sqlite_workspace.open("small").desk().labels.has_positives


def test_study_ignores_a_group_with_one_member_in_the_period():
    events = parse_table("from,to,step / a,x,1 / b,x,2 / c,x,2 / d,x,1 / e,y,1")
    study = wedge_core.load(events, until=1)
    with pytest.warns(UserWarning, match="accuse nobody.*'g'"):
        result = study.train({"g": ["a", "b", "c"]})
    assert result.scores().equals(study.train().scores())


def count_bad_in_top_100(sample, extra_groups=()):
    result = sample.study.train([*sample.sample_groups(25), *extra_groups])
    return int(sample.is_bad[result.ranking.order[:100]].sum())


@pytest.fixture(scope="module")
def baseline_bad_count(payments):
    return count_bad_in_top_100(payments)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:These groups accuse nobody")
@pytest.mark.parametrize("label", ["suspicious", "fine"])
@pytest.mark.parametrize(("account_share", "group_count"), [(0.999, 1), (0.45, 1), (0.999, 4)])
def test_very_large_groups_barely_change_the_ranking(
    payments, baseline_bad_count, label, account_share, group_count
):
    indices = np.random.default_rng(0).permutation(len(payments.is_bad))
    member_lists = np.array_split(indices[: int(account_share * len(indices))], group_count)
    groups = [Group("large", tuple(payments.get_ids(members)), label) for members in member_lists]
    assert count_bad_in_top_100(payments, groups) >= 0.9 * baseline_bad_count
