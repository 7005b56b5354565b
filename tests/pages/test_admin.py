"""The Admin page: the audit trail, roles and erasure."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.data_page import find_text_field, select_option, select_segment
from tests.support.pages import click_button, get_page_text, run_app
from tests.support.projects import add_project
from tests.support.samples import load_inline_dataset


@pytest.fixture(autouse=True)
def stored_project(app_workspace):
    return add_project(app_workspace, load_inline_dataset("ann,bob / bob,cyd / cyd,dee"), "first")


@pytest.mark.parametrize("role", ["viewer", "analyst"])
def test_page_requires_the_admin_role(open_page, role):
    app = open_page("admin", role)
    assert "That takes the role admin" in get_page_text(app)
    assert not app.dataframe
    assert not app.button_group


def test_audit_trail_keeps_the_entries_of_a_deleted_dataset(open_page, app_workspace):
    add_project(app_workspace, load_inline_dataset("x,y"), "second")
    app_workspace.datasets.delete_dataset("second")
    app = select_option(open_page("admin"), "Action", "import")
    assert app.caption[-1].value.startswith("2 entries.")


def test_audit_trail_is_filtered_by_dataset(open_page, app_workspace):
    second = add_project(app_workspace, load_inline_dataset("x,y"), "second")
    app = select_option(open_page("admin"), "Dataset", second.id)
    assert set(app.dataframe[0].value["dataset"]) == {"second"}


@pytest.mark.parametrize(
    ("label", "day_offset", "is_included"),
    [("From", 0, True), ("From", 1, False), ("Until", 0, True), ("Until", -1, False)],
)
def test_audit_period_includes_whole_days(
    open_page, stored_project, label, day_offset, is_included
):
    import_day = datetime.fromtimestamp(stored_project.version.time, UTC).date()
    app = open_page("admin")
    (field,) = (widget for widget in app.date_input if widget.label == label)
    field.set_value(import_day + timedelta(day_offset))
    assert ("import" in set(run_app(app).dataframe[0].value["action"])) == is_included


@pytest.mark.parametrize(("role", "expected"), [("viewer", "viewer"), ("none", None)])
def test_role_is_set_or_removed(open_page, app_workspace, role, expected):
    app_workspace.admin.set_role("bo@example.org", "analyst")
    app = select_segment(open_page("admin"), "View", "People")
    find_text_field(app, "E-mail address").set_value("bo@example.org")
    app.selectbox(key="new-role").set_value(role)
    click_button(app, "Set role")
    assert app_workspace.admin.list_roles().get("bo@example.org") == expected


@pytest.fixture
def erasure_app(open_page):
    return select_segment(open_page("admin"), "View", "Erase an account")


def preview_erasure(app, account_id):
    find_text_field(app, "Account id").set_value(account_id)
    click_button(app, "Preview")


def confirm_erasure(app, account_id):
    find_text_field(app, "The id again").set_value(account_id)
    click_button(app, "Erase for good")


def test_preview_of_an_unknown_id_says_so(erasure_app):
    preview_erasure(erasure_app, "nobody")
    assert "No dataset holds that account." in get_page_text(erasure_app)


@pytest.mark.parametrize(
    ("confirmed_id", "message", "is_erased"),
    [("ann", "Erased:", True), ("bob", "The two ids differ", False)],
)
def test_erasure_requires_the_same_id_again(
    erasure_app, app_workspace, confirmed_id, message, is_erased
):
    preview_erasure(erasure_app, "ann")
    assert "Will be erased:" in get_page_text(erasure_app)
    confirm_erasure(erasure_app, confirmed_id)
    assert message in get_page_text(erasure_app)
    assert app_workspace.open("first").dataset.has_account("ann") != is_erased


def test_dataset_choice_does_not_carry_over_to_another_account(erasure_app, app_workspace):
    second = add_project(app_workspace, load_inline_dataset("ann,bob / x,y"), "second")
    preview_erasure(erasure_app, "ann")
    assert "Several datasets have this id" in get_page_text(erasure_app)
    erasure_app.multiselect[0].set_value([second.id]).run()
    preview_erasure(erasure_app, "bob")
    assert erasure_app.multiselect[0].value == []


def test_lifted_erasure_lets_an_import_restore_the_account(erasure_app, app_workspace):
    app_workspace.erasure.erase_account("ann")
    find_text_field(erasure_app, "Account id").set_value("ann")
    click_button(erasure_app, "Let it back in")
    restored = add_project(app_workspace, load_inline_dataset("ann,x / x,y"), "second")
    assert restored.dataset.has_account("ann")
