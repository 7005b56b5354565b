"""The Data page's importers: inference, corrections, and what is then stored."""

import pandas as pd
import pytest

from tests.support.data_page import (
    answer_question,
    disable_preparation,
    find_segmented_control,
    find_selectbox,
    find_text_field,
    get_column_types,
    select_columns,
    select_option,
    select_segment,
    set_column_type,
    upload_tables,
)
from tests.support.pages import click_button, find_button, get_page_name, get_page_text, run_app
from tests.support.projects import add_project
from tests.support.samples import load_inline_dataset

pytestmark = pytest.mark.slow

EVENT_COUNT = 90


@pytest.fixture(autouse=True)
def skip_preparation(monkeypatch):
    disable_preparation(monkeypatch)


@pytest.fixture
def events():
    numbers = pd.RangeIndex(EVENT_COUNT)
    return pd.DataFrame(
        {
            "from": [f"u{number % 30}" for number in numbers],
            "to": [f"u{(number * 7 + 1) % 20}" for number in numbers],
            "amount": numbers % 13 + 1,
            "fee": numbers % 5 + 0.5,
            "score": numbers % 11,
            "is_fraud": (numbers % 30 == 4).astype(int),
        }
    )


@pytest.fixture
def accounts():
    """An account table in which both `id` and `sponsor` hold account ids."""
    ids = [f"u{number}" for number in range(30)]
    return pd.DataFrame({"id": ids, "sponsor": ids[::-1], "age": range(20, 50)})


@pytest.fixture
def app(open_page, events):
    """The Data page of an empty workspace, with `events` uploaded as mine.csv."""
    return upload_tables(open_page("data"), "events", mine=events)


@pytest.fixture
def load_dataset(app, app_workspace):
    def click_load():
        click_button(app, "Load")
        (record,) = app_workspace.datasets.list_records()
        return app_workspace.open(record.id)

    return click_load


def swap_endpoints(app):
    select_columns(app, "From", "to")
    assert find_selectbox(app, "To").value == ("from",)


def test_inferred_schema_is_loaded_and_profiled(app, load_dataset):
    project = load_dataset()
    assert project.name == "mine"
    assert project.dataset.schema.event_columns == ["from", "to", "amount"]
    assert "fee" in project.dataset.value_columns
    assert find_segmented_control(app, "Task").value == "Profile"
    assert get_page_name(click_button(app, "Open the map")) == "map"


def test_missing_path_is_reported(open_page, tmp_path):
    app = select_segment(open_page("data"), "One row for each review, payment or link", "Path")
    app.text_input(key="events-path").set_value(str(tmp_path / "missing.csv")).run()
    assert "No such file" in get_page_text(app)


@pytest.mark.parametrize(("role", "has_locations"), [("analyst", False), ("admin", True)])
def test_only_an_admin_is_offered_paths_and_databases(open_page, role, has_locations):
    keys = [control.key for control in open_page("data", role).button_group]
    assert ("events-location" in keys) == has_locations


def test_column_removed_from_its_role_is_loaded_as_a_value(open_page, app_workspace):
    rows = [f"u{number % 30};p{number % 7};{number % 5 + 1};{number}" for number in range(90)]
    content = "\n".join(["who;what;stars;note", *rows, ";p1;5;0"])
    app = upload_tables(open_page("data"), "events", mine=content)
    assert find_segmented_control(app, "These are").value == "reviews"
    select_columns(app, "Rating")
    click_button(app, "Load")
    project = app_workspace.open("mine")
    assert (len(project.dataset.accounts), len(project.dataset.items)) == (30, 7)
    assert project.dataset.value_columns == ["note", "stars"]
    text = get_page_text(run_app(app))
    assert "91 rows read, 90 kept, 1 dropped." in text
    assert "row 92" in text


@pytest.mark.parametrize(
    "change_form",
    [
        swap_endpoints,
        lambda app: select_columns(app, "Amount"),
        lambda app: select_columns(app, "Rating", "score"),
        lambda app: select_segment(app, "These are", "cards"),
        lambda app: select_option(app, "Text encoding", "cp1252"),
    ],
    ids=["swap endpoints", "remove a role", "assign a role", "kind", "encoding"],
)
def test_excluded_column_stays_excluded_after_another_change(app, load_dataset, change_form):
    set_column_type(app, "fee", "nothing")
    change_form(app)
    assert get_column_types(app)["fee"] == "nothing"
    dataset = load_dataset().dataset
    assert dataset.schema.ignore == ("fee",)
    assert "fee" not in dataset.value_columns


def test_excluded_column_stays_excluded_after_correcting_the_account_id(
    app, accounts, load_dataset
):
    upload_tables(app, "events-accounts", accounts=accounts)
    select_columns(app, "Account id", "id")
    set_column_type(app, "age", "nothing")
    select_columns(app, "Account id", "sponsor")
    dataset = load_dataset().dataset
    assert dataset.schema.node_id == ("sponsor",)
    assert "age" not in dataset.attributes


def test_excluded_column_is_not_inferred_into_a_role(app, events):
    set_column_type(app, "score", "nothing")
    # Without an amount, a column named "score" is inferred to be the rating.
    upload_tables(app, "events", mine=events.drop(columns=["amount", "fee"]))
    assert find_selectbox(app, "Rating").value == ()
    assert get_column_types(app)["score"] == "nothing"


def test_role_corrections_survive_a_change_of_kind(app, load_dataset):
    swap_endpoints(app)
    select_columns(app, "Amount")
    select_segment(app, "These are", "cards")
    select_option(app, "Rank the", "target")
    select_segment(app, "These are", "reviews")
    schema = load_dataset().dataset.schema
    assert (schema.kind, schema.side) == ("reviews", "target")
    assert (schema.source, schema.target, schema.amount) == (("to",), ("from",), ())


def test_account_id_correction_survives_swapping_the_endpoints(app, accounts, load_dataset):
    upload_tables(app, "events-accounts", accounts=accounts)
    select_columns(app, "Account id", "sponsor")
    swap_endpoints(app)
    assert load_dataset().dataset.schema.node_id == ("sponsor",)


def test_outcome_and_name_survive_other_corrections(app, events, load_dataset):
    select_option(app, "Known outcome", "is_fraud")
    select_option(app, "Take it as", "fraud")
    find_text_field(app, "Name").set_value("typed").run()
    set_column_type(app, "fee", "nothing")
    swap_endpoints(app)
    upload_tables(app, "events", renamed=events)
    project = load_dataset()
    assert project.name == "typed"
    assert project.desk().verdicts == dict.fromkeys(events["to"][events["is_fraud"] == 1], "fraud")


def test_corrections_survive_a_colleague_adding_the_first_dataset(app, app_workspace):
    set_column_type(app, "fee", "nothing")
    add_project(app_workspace, load_inline_dataset("a,b"))
    assert get_column_types(run_app(app))["fee"] == "nothing"


def test_corrections_do_not_apply_to_an_unrelated_table(app):
    select_segment(app, "These are", "cards")
    upload_tables(app, "events", other="reviewer,product,stars\na,p,5\nb,p,4")
    assert find_segmented_control(app, "These are").value == "reviews"


@pytest.fixture
def outcomes_app(open_page, project):
    """The Known outcomes form, with a table whose two id columns name different accounts."""
    ids = project.dataset.accounts
    table = pd.DataFrame(
        {"account": ids[:3], "peer": ids[3:6], "is_fraud": 1, "checked": 0, "date": "2025-08-01"}
    )
    app = select_segment(open_page("data"), "Task", "Known outcomes")
    assert find_button(app, "Import as verdicts").disabled
    return upload_tables(app, "outcomes", known=table)


def test_id_list_is_imported_with_a_constant_verdict(outcomes_app, project):
    select_option(outcomes_app, "Account id", "account")
    outcomes_app.radio[0].set_value("All are good").run()
    click_button(outcomes_app, "Import as verdicts")
    assert "Imported 3 verdicts." in get_page_text(outcomes_app)
    assert project.desk().verdicts == dict.fromkeys(project.dataset.accounts[:3], "cleared")


def test_verdict_column_corrections_survive_correcting_the_account_id(outcomes_app, project):
    select_option(outcomes_app, "Account id", "account")
    select_option(outcomes_app, "Verdict", "checked")
    select_option(outcomes_app, "Confirmed on", "")
    select_option(outcomes_app, "Account id", "peer")
    assert find_selectbox(outcomes_app, "Confirmed on").value == ""
    click_button(outcomes_app, "Import as verdicts")
    expected = dict.fromkeys(project.dataset.accounts[3:6], "cleared")
    assert project.desk().verdicts == expected


def test_ambiguous_id_column_must_be_chosen(open_page, app_workspace):
    project = add_project(app_workspace, load_inline_dataset("1,507 / 2,611 / 3,4"))
    app = select_segment(open_page("data"), "Task", "Known outcomes")
    upload_tables(app, "outcomes", known="id,payer,verdict\n1,507,fraud\n2,611,fraud")
    assert find_button(app, "Import as verdicts").disabled
    click_button(select_option(app, "Account id", "payer"), "Import as verdicts")
    assert "Imported 2 verdicts. Verdict columns: account id 'payer'" in get_page_text(app)
    assert project.desk().verdicts == {"507": "fraud", "611": "fraud"}


def test_order_of_confirmation_dates_is_asked(open_page, app_workspace):
    project = add_project(app_workspace, load_inline_dataset("a,b"))
    app = select_segment(open_page("data"), "Task", "Known outcomes")
    upload_tables(app, "outcomes", known="id,verdict,date\na,fraud,01/02/2025")
    click_button(app, "Import as verdicts")
    assert project.desk().verdicts == {}
    click_button(answer_question(app, "Month"), "Import as verdicts")
    assert project.desk().verdicts == {"a": "fraud"}
