"""The buttons under a table of accounts act on the ids that their click carries."""

import pytest

from tests.support.account_table import click_table_action, report_last_tick
from tests.support.pages import (
    get_component_data,
    get_page_name,
    get_page_text,
    get_tab_state,
    run_app,
)
from wedge_core.data.labels import Group
from wedge_core.review.selection import Selection


@pytest.fixture
def ids(app_project):
    """The members of the project's one group and one case."""
    member_ids = app_project.dataset.accounts[:4].tolist()
    app_project.labelling.add_groups([Group("Ring", tuple(member_ids))])
    app_project.labelling.open_case("Ring", member_ids)
    return member_ids


def test_drop_ignores_a_tick_that_the_script_last_saw(app_project, ids, open_page):
    app = report_last_tick(open_page("groups"), ids[0])
    assert f"Why {ids[0]} ranks" in get_page_text(app)
    click_table_action(app, "Drop", ids[1:3])
    assert set(app_project.desk().groups[0].members) == {ids[0], ids[3]}


def test_drop_removes_members_of_a_case(app_project, ids, open_page):
    click_table_action(open_page("cases"), "Drop", ids[1:])
    (case,) = app_project.desk().annotations.cases.values()
    assert list(case.members) == ids[:1]


def test_drop_removes_accounts_from_the_selection(app_project, ids, open_page):
    app = open_page("map")
    get_tab_state(app).set_selection(Selection(app_project.dataset.find_account_indices(ids)))
    click_table_action(run_app(app), "Drop ticked members", ids[:3])
    assert get_tab_state(app).selection.account_indices.tolist() == [3]


def test_id_that_is_not_listed_is_ignored(app_project, ids, open_page):
    app = click_table_action(open_page("cases"), "Open card", [app_project.dataset.accounts[9]])
    assert get_page_name(app) == "cases"
    assert get_page_name(click_table_action(app, "Open card", ids[:1])) == "account"


def test_viewer_is_offered_only_what_does_not_write(ids, open_page):
    data = get_component_data(open_page("cases", role="viewer"), "account_table")
    assert not data["canWrite"]
    assert [action["label"] for action in data["actions"] if action["isPermitted"]] == ["Open card"]
