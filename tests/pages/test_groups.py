import io

import pandas as pd
import pytest

from tests.support.account_table import get_account_table
from tests.support.pages import (
    click_button,
    find_button,
    get_download,
    get_page_name,
    get_page_text,
)
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.labels import Group


@pytest.fixture
def ids(app_project):
    return app_project.dataset.accounts


@pytest.fixture
def group_key(app_project, ids):
    (key,) = app_project.labelling.add_groups([Group("Ring", tuple(ids[:6]))])
    return key


def get_group_selector(app):
    return next(selectbox for selectbox in app.selectbox if selectbox.label == "Group")


def test_page_without_groups_leads_to_the_map(app_project, open_page):
    app = open_page("groups")
    assert "No groups yet" in get_page_text(app)
    click_button(app, "Lasso a group on the map")
    assert get_page_name(app) == "map"


def test_untrained_group_shows_no_attention(group_key, open_page):
    app = open_page("groups")
    assert "has not learned from this group yet" in get_page_text(app)
    assert "attention" not in get_account_table(app)
    assert get_account_table(app)["rank"].is_monotonic_increasing


def test_trained_group_lists_members_by_attention(group_key, app_project, open_page):
    app_project.train()
    app = open_page("groups")
    table = get_account_table(app)
    assert "at least half of the blame" in get_page_text(app)
    assert table["attention"].is_monotonic_decreasing
    assert f"Why {table['id'].iloc[0]} ranks" in get_page_text(app)


@pytest.mark.parametrize(
    ("member_count", "label", "cleared_count", "expected"),
    [
        (3, "fine", 0, "teach Wedge what is normal"),
        (997, "suspicious", 0, "holds most of the accounts"),
        (3, "suspicious", 3, "Every member is cleared"),
    ],
)
def test_summary_says_why_a_group_has_no_attention(
    app_project, ids, open_page, member_count, label, cleared_count, expected
):
    app_project.labelling.add_groups([Group("Ring", tuple(ids[:member_count]), label)])
    if cleared_count:
        app_project.labelling.give_verdicts(dict.fromkeys(ids[:cleared_count], "cleared"))
    assert expected in get_page_text(open_page("groups"))


def test_new_group_does_not_displace_the_open_one(group_key, app_project, ids, open_page):
    app = open_page("groups")
    app_project.labelling.add_groups([Group("Newer", tuple(ids[10:12]))])
    assert get_group_selector(app.run()).value == group_key


def test_selected_group_is_written_to_the_url(group_key, app_project, ids, open_page):
    app_project.labelling.add_groups([Group("Newer", tuple(ids[10:12]))])
    app = open_page("groups")
    get_group_selector(app).set_value(group_key).run()
    assert get_group_selector(app.run()).value == group_key
    assert app.query_params["group"] in (group_key, [group_key])


def test_url_selects_the_group(group_key, app_project, ids, open_page):
    app_project.labelling.add_groups([Group("Newer", tuple(ids[10:12]))])
    assert get_group_selector(open_page("groups", group=group_key)).value == group_key


def test_delete_removes_the_open_group(group_key, app_project, open_page):
    click_button(open_page("groups"), "Delete")
    assert app_project.desk().groups == []


def test_members_that_return_during_an_edit_are_kept(group_key, app_workspace, ids, open_page):
    app_workspace.versions.set_filter("small", DatasetFilter(mute=[ids[0]]))
    add_prepared_version(app_workspace)
    app = open_page("groups")
    click_button(app, "Change members")
    project = app_workspace.versions.set_filter("small", DatasetFilter())
    add_prepared_version(app_workspace)
    app.run()
    click_button(app, "Save changes")
    assert set(project.desk().groups[0].members) == set(ids[:6])


def add_prepared_version(workspace):
    jobs = workspace.open("small").jobs
    jobs.start_preparation()
    jobs.wait_for_jobs()


def test_export_lists_every_member(group_key, ids, open_page):
    app = open_page("groups")
    click_button(app, "CSV")
    file_name, content = get_download(app)
    assert file_name == "groups.csv"
    assert set(pd.read_csv(io.BytesIO(content))["id"]) == set(ids[:6])


def test_viewer_cannot_delete(group_key, open_page):
    assert find_button(open_page("groups", role="viewer"), "Delete").disabled
