"""Side tables on the Data page: at the import, and in a stored dataset."""

from functools import partial

import pytest

import wedge_core
from tests.support.commands import parse_table
from tests.support.data_page import (
    answer_question,
    disable_preparation,
    get_column_types,
    select_option,
    select_segment,
    set_column_type,
    upload_file,
    upload_tables,
)
from tests.support.pages import click_button, find_button, get_page_text, run_app
from tests.support.projects import add_project
from wedge_core.data.samples import SAMPLES, payments

EVENTS = "from,to,amount,date / a,b,1,2025-01-13 / b,c,2,2025-01-14 / d,e,3,2025-01-15"
LOGINS = (
    "account,time,device_id\na,2025-01-13,d1\nb,2025-01-14,d1\nc,2025-01-14,d2\nz,2025-01-15,d3"
)
CHARGEBACKS = "account,date\nd,2025-02-01"


@pytest.fixture(autouse=True)
def skip_preparation(monkeypatch):
    disable_preparation(monkeypatch)


@pytest.fixture
def get_project(app_workspace):
    return lambda: app_workspace.open("pay")


@pytest.fixture
def add_at_import(open_page):
    """Return a function that adds a side table to the same import of pay.csv."""
    app = upload_tables(open_page("data"), "events", pay=parse_table(EVENTS))
    return lambda name, text: upload_file(click_button(app, "Side table"), "Logins", name, text)


@pytest.fixture
def open_form(open_page, app_workspace):
    """Store `pay` with two side tables, and return a function that opens an action on one."""
    tables = {"logins": LOGINS, "chargebacks": CHARGEBACKS}
    study = wedge_core.load(
        parse_table(EVENTS),
        side_tables={name: parse_table(text.replace("\n", " / ")) for name, text in tables.items()},
        side_schema={"logins.use.device_id": "nothing"},
    )
    add_project(app_workspace, study.loaded, "pay")

    def open_action(name=None, action=None):
        app = select_segment(open_page("data"), "Task", "Side tables")
        return (
            select_segment(select_option(app, "Side table", name), "Action", action)
            if name
            else app
        )

    return open_action


def test_evidence_and_outcomes_are_imported_with_the_events(add_at_import, get_project):
    assert "Rows that match the data: 3 of 4." in get_page_text(add_at_import("logins.csv", LOGINS))
    app = add_at_import("chargebacks.csv", CHARGEBACKS)
    select_option(app, "Known outcome", "chargebacks")
    click_button(select_option(app, "Take it as", "fraud"), "Load")
    assert list(get_project().dataset.side_tables) == ["chargebacks", "logins"]
    assert get_project().desk().verdicts == {"d": "fraud"}
    assert app.dataframe[-1].value["share"].tolist() == [1, 0.75]


def test_purpose_is_asked_and_other_corrections_stay(add_at_import, get_project):
    app = add_at_import("list.csv", "account,device_id\nd,d1")
    assert find_button(app, "Load").disabled
    set_column_type(app, "device_id", "nothing")
    click_button(answer_question(app, "Evidence"), "Load")
    schema = get_project().dataset.side_tables["list"].schema
    assert (schema.purpose, schema.use) == ("evidence", {"device_id": "nothing"})


def test_two_tables_cannot_share_a_name(add_at_import):
    add_at_import("logins.csv", LOGINS)
    app = add_at_import("logins.csv", LOGINS)
    assert "Another side table has this name" in get_page_text(app)
    assert find_button(app, "Load").disabled


def test_table_is_added_later(open_form, get_project):
    app = upload_file(open_form(), "Logins", "sessions.csv", LOGINS)
    select_option(app, "Row's time", "")
    click_button(app, "Add the table")
    assert get_project().dataset.side_tables["sessions"].schema.time == ""


def test_table_is_extended_without_doubling(open_form, get_project):
    app = open_form("logins", "Add rows")
    click_button(
        upload_file(app, "New rows", "more.csv", f"{LOGINS}\nd,2025-01-20,d4"), "Add the rows"
    )
    assert len(get_project().dataset.side_tables["logins"].rows) == 5


def test_replacement_starts_from_the_stored_reading(open_form, get_project):
    app = open_form("logins", "Replace or correct")
    upload_file(app, "The whole table", "new.csv", "account,time,device_id\na,2025-01-13,d1")
    assert get_column_types(app) == {"device_id": "nothing"}
    click_button(click_button(app, "Replace the table"), "Yes, replace it")
    assert len(get_project().dataset.side_tables["logins"].rows) == 1


def test_removal_is_confirmed(open_form, get_project):
    app = click_button(open_form("logins", "Remove"), "Remove the table")
    assert "logins" in get_project().dataset.side_tables
    click_button(run_app(app), "Yes, remove it")
    assert list(get_project().dataset.side_tables) == ["chargebacks"]


def test_outcome_table_is_taken_as_verdicts(open_form, get_project):
    click_button(open_form("chargebacks", "Use its outcomes"), "Use the outcomes")
    assert get_project().desk().verdicts == {"d": "fraud"}


@pytest.mark.slow
def test_payments_sample_offers_its_logins(open_page, app_workspace, monkeypatch):
    monkeypatch.setitem(SAMPLES, "payments", partial(payments, 1000))
    app = open_page("data")
    app.checkbox[0].check()
    click_button(app, "Load payments")
    assert (
        "logins" in app_workspace.open("Payment network with logins (sample)").dataset.side_tables
    )
