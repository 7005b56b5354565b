"""What every page shares: access, the status bar, errors, navigation and the tab's state."""

import threading

import numpy as np
import pytest
import streamlit as st
from streamlit.config import get_option
from streamlit.testing.v1 import AppTest

from tests.support.pages import (
    click_button,
    create_app,
    find_button,
    get_component_data,
    get_page_name,
    get_page_text,
    get_tab_state,
    go_to_page,
    run_app,
    sign_in_as,
)
from tests.support.projects import add_prepared_project
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.labels import Group
from wedge_core.errors import DatabaseUnavailableError, WedgeError
from wedge_core.review.selection import Selection
from wedge_core.ui.server.security import is_local_request
from wedge_core.workspace.project import Project

DATASET_PAGES = ["map", "groups", "queue", "cases", "account", "team", "training", "embeddings"]


def add_group(project, name="First", start=0):
    project.labelling.add_groups([Group(name, tuple(project.dataset.accounts[start : start + 8]))])


def create_failing_function(error):
    def raise_given_error(*_):
        raise error

    return raise_given_error


@pytest.mark.parametrize("name", ["data", "admin", *DATASET_PAGES])
def test_signed_out_visitor_gets_no_data_and_no_token(server_state, app_project, name):
    app = create_app(server_state, name)
    app.secrets["auth"] = {"client_id": "wedge"}
    assert get_page_text(run_app(app)) == "Sign in to Wedge"
    assert "token" not in get_component_data(app, "connection")


@pytest.mark.parametrize(
    ("public_url", "server_address", "is_data_shown"),
    [
        ("", "localhost", True),
        ("https://wedge.example.org", "localhost", False),
        ("", "192.0.2.1", False),
    ],
)
def test_reachable_server_without_sign_in_settings_shows_instructions_instead_of_data(
    open_page, app_project, monkeypatch, public_url, server_address, is_data_shown
):
    monkeypatch.setenv("WEDGE_PUBLIC_URL", public_url)
    monkeypatch.setattr(
        "wedge_core.ui.authentication.is_local_request",
        lambda _: is_local_request({"host": "localhost"}),
    )
    options = {"server.address": "127.0.0.1", "browser.serverAddress": server_address}
    monkeypatch.setattr(st, "get_option", lambda key: options.get(key) or get_option(key))
    app = open_page("queue")
    assert ("small · 0 groups" in get_page_text(app)) == is_data_shown
    assert ("token" in get_component_data(app, "connection")) == is_data_shown
    assert ("Sign-in is not set up" in get_page_text(app)) != is_data_shown


def test_user_without_a_role_gets_no_data_and_no_token(server_state, app_project):
    app = create_app(server_state, "cases")
    sign_in_as(app, "new@example.org")
    assert "give new@example.org a role" in get_page_text(run_app(app))
    assert app_project.name not in get_page_text(app)
    assert "token" not in get_component_data(app, "connection")


def test_token_names_the_signed_in_user(open_page, server_state, app_project):
    token = get_component_data(open_page("cases", role="viewer"), "connection")["token"]
    assert server_state.signer.verify_token(token).user_name == "viewer@example.org"


def test_viewer_has_no_enabled_control_in_the_status_bar(open_page, app_project):
    add_group(app_project)
    app = open_page("cases", role="viewer")
    assert find_button(app, "Retrain").disabled
    assert not get_component_data(app, "undo_button")["canWrite"]
    assert app.toggle[0].disabled


def test_run_that_a_viewers_page_load_starts_is_attributed_to_wedge(
    open_page, app_workspace, app_project
):
    add_group(app_project)
    app_project.train()
    app_project.set_auto_retrain(True)
    muted_filter = DatasetFilter(mute=[app_project.dataset.accounts[-1]])
    project = app_workspace.versions.set_filter(app_project.id, muted_filter)
    open_page("cases", role="viewer")
    project.jobs.wait_for_jobs()
    newest_run, first_run = project.desk().list_runs()
    assert first_run.author == "owner"
    assert newest_run.author == "Wedge"


def test_empty_workspace_leads_to_the_data_page(open_page):
    app = open_page("queue")
    assert "There is no data yet." in get_page_text(app)
    assert get_page_name(click_button(app, "Load a sample or a file")) == "data"


def test_page_buttons_to_different_pages_coexist():
    def render_buttons():
        from wedge_core.ui.navigation import render_page_button

        render_page_button("map", "To the map")
        render_page_button("data", "To the data")

    app = run_app(AppTest.from_function(render_buttons, default_timeout=60))
    assert [button.label for button in app.button] == ["To the map", "To the data"]


def test_dataset_in_the_url_is_opened_instead_of_the_newest(open_page, app_workspace, app_project):
    add_prepared_project(app_workspace, name="newer")
    assert "newer · 0 groups" in get_page_text(open_page("cases"))
    assert "small · 0 groups" in get_page_text(open_page("cases", dataset=app_project.id))


def test_unknown_dataset_leads_to_the_data_page_with_an_error(open_page, app_project):
    app = open_page("cases", dataset=99)
    assert get_page_name(app) == "data"
    assert "That dataset is not in this workspace" in get_page_text(app)


def test_retrain_starts_a_run(open_page, app_project):
    add_group(app_project)
    app = click_button(open_page("cases"), "Retrain")
    app_project.jobs.wait_for_jobs()
    assert "Run 1 ·" in get_page_text(run_app(app))


def test_cancel_has_its_own_key_and_stops_the_run(open_page, app_project, fake_ranker):
    add_group(app_project)
    is_released = threading.Event()
    fake_ranker.on_fit = lambda *_: is_released.wait()
    app = open_page("cases")
    retrain_key = find_button(app, "Retrain").key
    try:
        assert find_button(click_button(app, "Retrain"), "Cancel").key != retrain_key
        click_button(app, "Cancel")
    finally:
        is_released.set()
    app_project.jobs.wait_for_jobs()
    assert app_project.desk().run is None


def test_failed_run_is_shown_and_can_be_retried(open_page, app_project, fake_ranker):
    add_group(app_project)
    fake_ranker.on_fit = create_failing_function(WedgeError("Out of memory."))
    app_project.runs.start_training()
    app_project.jobs.wait_for_jobs()
    app = open_page("cases")
    assert "Training failed; the ranking is unchanged. Out of memory." in get_page_text(app)
    fake_ranker.on_fit = None
    click_button(app, "Retry")
    app_project.jobs.wait_for_jobs()
    assert "Training failed" not in get_page_text(run_app(app))
    assert app_project.desk().run.number == 1


def test_auto_toggle_stores_its_value(open_page, app_project):
    app = open_page("cases")
    app.toggle[0].set_value(True)
    assert run_app(app).toggle[0].value
    assert app_project.desk().auto_retrain


def test_auto_toggle_returns_to_the_stored_value_after_a_failure(
    open_page, app_project, monkeypatch
):
    app = open_page("cases")
    monkeypatch.setattr(
        Project, "set_auto_retrain", create_failing_function(WedgeError("The disk is full."))
    )
    app.toggle[0].set_value(True)
    assert not run_app(app).toggle[0].value


def test_error_stays_through_reruns_and_page_changes_until_dismissed(
    open_page, app_project, monkeypatch
):
    app = open_page("cases")
    monkeypatch.setattr(
        Project, "set_auto_retrain", create_failing_function(WedgeError("The disk is full."))
    )
    app.toggle[0].set_value(True)
    run_app(run_app(app))
    assert "The disk is full." in get_page_text(go_to_page(app, "team"))
    assert "The disk is full." not in get_page_text(click_button(app, "Dismiss"))


def test_outage_keeps_the_last_snapshot_on_the_page(open_page, app_project, monkeypatch):
    app = open_page("cases")
    text = get_page_text(app)
    monkeypatch.setattr(
        Project, "desk", create_failing_function(DatabaseUnavailableError("It failed."))
    )
    assert get_page_text(run_app(app)) == text
    assert get_component_data(app, "connection")["status"] is None


def test_outage_before_the_first_render_gives_a_message(open_page, app_project, monkeypatch):
    monkeypatch.setattr(
        Project, "desk", create_failing_function(DatabaseUnavailableError("It failed."))
    )
    app = open_page("cases")
    assert get_page_text(app).startswith("It failed.\nThis page comes back by itself")
    assert get_component_data(app, "connection")["status"] is None


@pytest.mark.parametrize("name", DATASET_PAGES)
def test_every_dataset_page_shows_that_the_data_is_narrowed(
    open_page, app_workspace, app_project, name
):
    muted_filter = DatasetFilter(mute=[app_project.dataset.accounts[0]])
    app_workspace.versions.set_filter(app_project.id, muted_filter)
    assert "Narrowed" in get_page_text(open_page(name))


def test_selection_keeps_its_ids_in_a_new_version(open_page, app_workspace, app_project):
    app = open_page("cases")
    tab = get_tab_state(app)
    ids = app_project.dataset.accounts[[0, 5, 9]].tolist()
    tab.set_selection(Selection(np.array([0, 5, 9])))
    tab.version_state["indices"] = [5]
    project = app_workspace.versions.set_filter(app_project.id, DatasetFilter(mute=ids[:1]))
    run_app(app)
    assert project.dataset.accounts[tab.selection.account_indices].tolist() == ids[1:]
    assert "indices" not in tab.version_state


def test_tab_state_survives_a_page_change(open_page, app_project):
    app = open_page("cases")
    get_tab_state(app).set_selection(Selection(np.array([3])))
    go_to_page(app, "team")
    assert get_tab_state(app).selection.account_indices.tolist() == [3]
