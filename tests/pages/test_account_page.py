import re

import pytest

from tests.support.account_table import click_table_action, get_account_table
from tests.support.pages import (
    click_button,
    find_button,
    get_component_data,
    get_download,
    get_page_name,
    get_page_text,
    get_tab_state,
    go_to_page,
    run_app,
)
from tests.support.projects import add_prepared_project
from tests.support.review import get_top_ids
from wedge_core.data.labels import Group


@pytest.fixture
def account_id(app_project):
    return get_top_ids(app_project, 1)[0]


@pytest.fixture
def app(open_page, account_id):
    return open_page("account", id=account_id)


def get_card_title(app):
    return re.search('class="title">(.*?)<', get_component_data(app, "card")["html"])[1]


def select_view(app, view):
    app.session_state["account-view"] = view
    return run_app(app)


def test_empty_page_offers_the_top_account(open_page, account_id):
    app = click_button(open_page("account"), "Open the highest-ranked account")
    assert get_card_title(app) == account_id


def test_search_opens_the_account_and_clears_the_field(app, app_project):
    other_id = app_project.dataset.accounts[7]
    run_app(app.text_input(key="account-search").set_value(other_id).root)
    assert get_card_title(app) == other_id
    assert app.text_input(key="account-search").value == ""


def test_unknown_id_in_the_url_shows_an_error(open_page, app_project):
    text = get_page_text(open_page("account", id="no such id"))
    assert "The link names unknown accounts: 'no such id'." in text


@pytest.mark.parametrize(("run", "is_linked"), [(1, True), (2, False), (99, False), ("x", False)])
def test_url_selects_an_earlier_run(open_page, app_project, account_id, run, is_linked):
    for members in (get_top_ids(app_project)[:5], get_top_ids(app_project)[20:]):
        app_project.labelling.add_groups([Group("", tuple(members))])
        app_project.train()
    app = open_page("account", id=account_id, run=run)
    (index,) = app_project.dataset.find_account_indices([account_id])
    rank = app_project.desk().get_result(1 if is_linked else 2).ranking.ranks[index]
    assert f"rank {rank} of" in get_component_data(app, "card")["html"]
    assert any(button.label.startswith("From run 1") for button in app.button) == is_linked


def test_account_view_period_and_trace_survive_a_page_change(app, account_id):
    click_button(app, "Where to?")
    start, end = app.slider[0].value
    period = (start, start + (end - start) // 2)
    run_app(app.slider[0].set_value(period).root)
    text = get_page_text(app)
    select_view(app, "Events")
    go_to_page(go_to_page(app, "team"), "account")
    assert get_card_title(app) == account_id
    assert "Click a heading to sort" in get_page_text(app)
    assert get_page_text(select_view(app, "Network")) == text
    assert app.slider[0].value == period


@pytest.mark.slow
def test_erased_last_account_is_not_named(app, app_workspace, app_project, account_id):
    go_to_page(app, "team")
    app_workspace.erasure.erase_account(account_id)
    project = app_workspace.open(app_project.id)
    project.jobs.start_preparation()
    project.jobs.wait_for_jobs()
    text = get_page_text(go_to_page(app, "account"))
    assert "Search for an account" in text
    assert account_id not in text


def test_money_trace_is_recomputed_for_a_narrower_period(open_page, app_project):
    def count_transfers():
        return int(re.search(r"(\d+) transfers?, each in time order", get_page_text(app))[1])

    event_index = app_project.study.event_index
    account_id = app_project.dataset.accounts[event_index.source[0]]
    app = click_button(open_page("account", id=account_id), "Where to?")
    full_count = count_transfers()
    start, _ = app.slider[0].value
    run_app(app.slider[0].set_value((start, start)).root)
    assert count_transfers() < full_count


def test_period_limits_the_edges_but_not_the_nodes(app):
    initial = get_component_data(app, "network")
    start, _ = app.slider[0].value
    run_app(app.slider[0].set_value((start, start)).root)
    narrowed = get_component_data(app, "network")
    assert len(narrowed["edges"]) < len(initial["edges"])
    assert len(narrowed["nodes"]) == len(initial["nodes"])


def test_path_to_a_typed_account(app, app_project, account_id):
    target_id = get_top_ids(app_project)[-1]
    run_app(app.text_input(key="path-to").set_value(target_id).root)
    assert re.search(rf"\d links?: {account_id} — .*{target_id}", get_page_text(app))


def test_path_to_fraud_needs_another_confirmed_account(app, app_project, account_id):
    fraud_id = get_top_ids(app_project)[-1]
    app_project.labelling.give_verdicts({account_id: "fraud"})
    assert find_button(run_app(app), "Path to fraud").disabled
    app_project.labelling.give_verdicts({fraud_id: "fraud"})
    assert f"— {fraud_id}" in get_page_text(click_button(run_app(app), "Path to fraud"))


def test_similar_accounts_become_a_selection(app):
    similar_ids = get_account_table(select_view(app, "More like this"))["id"]
    click_table_action(app, "Make a group of the ticked", similar_ids)
    assert get_page_name(app) == "map"
    assert get_tab_state(app).selection.account_count == 21


def test_note_is_saved_and_the_field_cleared(app):
    (field,) = (field for field in app.text_input if field.label == "Note")
    field.set_value("Called them")
    click_button(app, "Add note")
    assert "Called them" in get_component_data(app, "card")["html"]
    assert app.text_input(key=field.key).value == ""


def test_open_case_reuses_the_existing_case(open_page, app_project, account_id):
    for _ in range(2):
        app = click_button(open_page("account", id=account_id), "Open a case")
        assert get_page_name(app) == "cases"
    (case,) = app_project.desk().annotations.cases.values()
    assert list(case.members) == [account_id]


def test_second_opinion_makes_the_verdict_blind(app, app_project, account_id):
    app_project.team.open_session("Monday")
    app_project.labelling.give_verdicts({account_id: "fraud"}, {account_id: 1})
    click_button(run_app(app), "Ask for a second opinion")
    assert app_project.desk().annotations.blind_verdict_authors == {account_id: "owner"}


def test_report_has_the_card(app, account_id):
    file_name, content = get_download(click_button(app, "Report"))
    assert file_name == "account.html"
    assert f"<h1>Account {account_id}</h1>" in content.decode()


@pytest.mark.parametrize(("role", "is_enabled"), [("analyst", True), ("viewer", False)])
def test_verdict_buttons_name_the_account_by_id(open_page, account_id, role, is_enabled):
    data = get_component_data(open_page("account", role, id=account_id), "verdict_buttons")
    assert data["accounts"] == [{"id": account_id, "rank": 1}]
    assert data["isEnabled"] == is_enabled


def test_history_link_into_another_dataset_opens_that_dataset(
    app_workspace, app_project, open_page
):
    other = add_prepared_project(app_workspace, name="other")
    account_id = app_project.dataset.accounts[0]
    app = open_page("account", dataset=str(other.id), id=account_id)
    app.query_params["dataset"] = str(app_project.id)
    app.run()
    assert get_component_data(app, "verdict_buttons")["datasetId"] == app_project.id
