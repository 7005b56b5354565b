"""The Data page asks what a file leaves open, and shows and corrects the whole reading."""

import json

import pytest

import wedge_core
from tests.support.commands import parse_table
from tests.support.data_page import (
    answer_question,
    disable_preparation,
    find_selectbox,
    find_text_field,
    get_column_types,
    list_questions,
    select_columns,
    select_option,
    select_segment,
    set_column_type,
    set_rate,
    upload_file,
    upload_tables,
)
from tests.support.pages import click_button, find_button, get_download, get_page_text, run_app
from tests.support.projects import add_project

HEADER = "from,to,amount,currency,date,channel"
PLAIN = f"{HEADER} / a,b,100,USD,2025-01-13,web / c,b,5,USD,2025-01-14,web"
MIXED = f"{HEADER} / a,b,100,USD,2025-01-13,web / c,b,5,EUR,2025-01-14,web"
MIXED_AND_UNDATED = f"{HEADER} / a,b,100,USD,01/02/2025,web / c,b,5,EUR,03/04/2025,web"


@pytest.fixture(autouse=True)
def skip_preparation(monkeypatch):
    disable_preparation(monkeypatch)


@pytest.fixture
def upload_events(open_page):
    """Return a function that opens the page and uploads a table as mine.csv."""
    return lambda text: upload_tables(open_page("data"), "events", mine=parse_table(text))


@pytest.fixture
def load_dataset(app_workspace):
    def click_load(app):
        click_button(app, "Load")
        return app_workspace.open("mine").dataset

    return click_load


def test_clean_file_shows_its_first_events_and_no_question(upload_events):
    app = upload_events(PLAIN)
    assert "a pays 100.00 USD to b on 13 Jan 2025" in get_page_text(app)
    assert list_questions(app) == []


def test_question_has_its_evidence_and_no_preselected_answer(upload_events):
    app = upload_events(MIXED)
    assert "several currencies" in get_page_text(app)
    assert "--" not in get_page_text(app)
    assert app.dataframe[0].value["currency"].tolist() == ["USD", "EUR"]
    assert list_questions(app)[0].value is None
    assert find_button(app, "Load").disabled


@pytest.mark.slow
def test_answers_accumulate_and_can_be_changed(upload_events, load_dataset):
    app = upload_events(MIXED_AND_UNDATED)
    for _ in range(2):
        list_questions(app)[-1].set_value(0).run()
    set_column_type(app, "channel", "nothing")
    index = next(i for i, radio in enumerate(list_questions(app)) if "USD" in str(radio.options))
    answer_question(app, "in USD alone", index)
    schema = load_dataset(app).schema
    assert (schema.amount_currency, schema.dates, schema.ignore) == (
        "USD",
        "day-first",
        ("channel",),
    )


@pytest.mark.slow
def test_new_file_resets_the_answers(upload_events):
    app = answer_question(upload_events(MIXED), "in USD alone")
    upload_tables(app, "events", other=parse_table(MIXED))
    assert [radio.value for radio in list_questions(app)] == [None]


@pytest.mark.slow
def test_correction_replaces_the_answer_that_it_overrides(upload_events, load_dataset):
    app = answer_question(upload_events(MIXED), "in USD alone")
    find_text_field(app, "Main currency").set_value("EUR").run()
    assert list_questions(app) == []
    assert load_dataset(app).schema.amount_currency == "EUR"


@pytest.mark.slow
@pytest.mark.parametrize(
    "enter_rate",
    [
        lambda app: set_rate(app, "USD", 0.5),
        lambda app: upload_file(app, "Rate table", "rates.csv", "currency,rate\nUSD,0.5"),
    ],
    ids=["typed", "uploaded"],
)
def test_rate_table_converts_the_amounts(upload_events, load_dataset, enter_rate):
    app = answer_question(upload_events(MIXED), "Convert them")
    assert find_button(app, "Load").disabled
    enter_rate(app)
    assert load_dataset(app).events["amount"].tolist() == [50, 5]


@pytest.mark.slow
def test_question_past_the_preview_keeps_the_form(upload_events, app_workspace, monkeypatch):
    monkeypatch.setattr("wedge_core.ui.data_management.source_picker.PREVIEW_ROW_COUNT", 2)
    app = upload_events(f"{PLAIN} / d,b,7,EUR,2025-01-15,web")
    set_column_type(app, "channel", "nothing")
    find_text_field(app, "Name").set_value("typed")
    click_button(app, "Load")
    assert app_workspace.datasets.list_records() == []
    click_button(answer_question(app, "in USD alone"), "Load")
    assert app_workspace.open("typed").dataset.schema.ignore == ("channel",)
    assert {"105 USD", "7 EUR"} <= set(get_page_text(app).splitlines())


def test_date_order_that_later_rows_settle_is_not_asked(upload_events, load_dataset, monkeypatch):
    monkeypatch.setattr("wedge_core.ui.data_management.source_picker.PREVIEW_ROW_COUNT", 2)
    app = upload_events("from,to,date / a,b,01/02/2025 / b,c,03/04/2025 / c,a,25/04/2025")
    assert len(load_dataset(app).events) == 3


def test_question_in_a_refresh_is_answered(open_page, app_workspace):
    add_project(app_workspace, wedge_core.load(parse_table(PLAIN)).loaded, "pay")
    app = select_segment(open_page("data"), "Task", "Add events")
    upload_tables(app, "refresh", later=parse_table(f"{HEADER} / d,b,7,EUR,2025-02-01,web"))
    click_button(app, "Add the events")
    set_rate(answer_question(app, "Convert them"), "EUR", 2)
    click_button(app, "Add the events")
    assert app_workspace.open("pay").dataset.events["amount"].tolist() == [100, 5, 14]


def test_role_is_combined_from_several_columns(upload_events):
    app = upload_events("from,to,amount,branch / a,b,1,x / c,b,2,y")
    app.toggle(key="combine-columns").set_value(True).run()
    assert "x/a pays 1.00 to b" in get_page_text(select_columns(app, "From", "branch", "from"))


def test_sign_and_time_zone_are_corrected(upload_events):
    app = upload_events("from,to,amount,time / a,b,-1,2025-01-13 10:00 / c,b,2,2025-01-14 10:00")
    select_option(app, "A negative amount", "positive-out")
    find_text_field(app, "Time zone").set_value("+02:00").run()
    assert "b pays 1.00 to a on 13 Jan 2025 at 08:00 UTC" in get_page_text(app)


def test_error_names_the_field_and_keeps_the_editor(upload_events):
    app = upload_events(PLAIN)
    find_text_field(app, "Time zone").set_value("--rates").run()
    assert "Unknown time zone '--rates'" in get_page_text(app)
    assert "(“Time zone”)" in get_page_text(app)
    assert find_selectbox(app, "From").value == ("from",)
    assert find_button(app, "Load").disabled


def test_downloaded_schema_file_answers_for_another_file(upload_events):
    app = answer_question(upload_events(MIXED), "in USD alone")
    set_column_type(app, "channel", "nothing")
    file_name, content = get_download(click_button(app, "Schema file"))
    app = upload_file(upload_events(MIXED), "A reading", file_name, content.decode())
    assert list_questions(app) == []
    assert get_column_types(app)["channel"] == "nothing"


def test_stored_dataset_has_a_schema_file(open_page, app_workspace):
    add_project(app_workspace, wedge_core.load(parse_table(PLAIN)).loaded)
    app = select_segment(open_page("data"), "Task", "Profile")
    _, content = get_download(click_button(app, "Schema file"))
    assert json.loads(content)["kind"] == "transactions"


def test_coded_outcome_values_are_named(upload_events, app_workspace):
    app = upload_events("from,to,amount,label / a,b,1,1 / c,b,2,2 / d,b,3,unknown")
    select_option(app, "Known outcome", "label")
    select_option(app, "Take it as", "verdicts")
    for widget, value in zip(app.multiselect, "21", strict=True):
        widget.set_value([value])
    click_button(run_app(app), "Load")
    assert app_workspace.open("mine").desk().verdicts == {"c": "fraud", "a": "cleared"}
