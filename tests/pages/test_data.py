"""The Data page: choosing a dataset, and the tasks that maintain one."""

import sqlite3
from contextlib import closing

import pytest

import wedge_core
from tests.support.commands import parse_table
from tests.support.data_page import (
    disable_preparation,
    find_selectbox,
    find_text_field,
    select_option,
    select_segment,
    upload_tables,
)
from tests.support.pages import (
    click_button,
    find_button,
    get_page_name,
    get_page_text,
    get_tab_state,
    go_to_page,
    run_app,
)
from tests.support.projects import add_project, prepare_project
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.labels import Group

HEADER = "from,to,amount,date,channel"
JANUARY = f"{HEADER} / a,b,1,2025-01-01,web / b,c,2,2025-01-02,app / c,d,3,2025-01-03,web"
MARCH = f"{HEADER} / c,d,3,2025-01-03,web / a,b,9,2025-03-01,app"


def add_dataset(workspace, text=JANUARY, name="pay"):
    return add_project(workspace, wedge_core.load(parse_table(text)).loaded, name)


@pytest.fixture(autouse=True)
def preparation_patch():
    """Disable preparation. A test that needs the map calls `preparation_patch.undo()`."""
    with pytest.MonkeyPatch.context() as patch:
        disable_preparation(patch)
        yield patch


@pytest.fixture
def open_task(open_page, app_workspace):
    """Store the dataset `pay`, and return a function that opens one of its tasks."""
    add_dataset(app_workspace)
    return lambda task, role=None: select_segment(open_page("data", role), "Task", task)


@pytest.fixture
def get_project(app_workspace):
    return lambda: app_workspace.open("pay")


def test_empty_workspace_shows_the_introduction(open_page):
    text = get_page_text(open_page("data"))
    assert "Point at a group." in text
    assert "Load your own" in text


def test_viewer_sees_the_dataset_and_no_task(open_page, app_workspace):
    add_dataset(app_workspace)
    app = open_page("data", "viewer")
    assert "4 accounts and 3 events." in get_page_text(app)
    assert [button.label for button in app.button] == ["Open", "Open the map"]
    assert not app.button_group


@pytest.mark.slow
def test_sample_is_stored_with_its_truth_and_opened(open_page, app_workspace):
    app = open_page("data")
    click_button(app, "Load marketplace")
    assert app_workspace.open("Marketplace reviews (sample)").desk().get_truth().any()
    assert get_page_name(app) == "map"


def test_picker_changes_the_dataset_of_the_tab(open_page, app_workspace):
    older = add_dataset(app_workspace)
    add_dataset(app_workspace, MARCH, "newer")
    app = select_option(open_page("data"), "Dataset", older.id)
    assert get_tab_state(app).dataset_id == older.id
    assert "4 accounts and 3 events." in get_page_text(app)


@pytest.mark.slow
def test_open_shows_the_map_without_the_previous_selection(
    open_page, app_workspace, preparation_patch
):
    preparation_patch.undo()
    # Both datasets have the same ids, so a selection could persist by id or by index.
    other = prepare_project(add_dataset(app_workspace, name="other"))
    prepare_project(add_dataset(app_workspace))
    app = open_page("map")
    app.text_input("search").set_value("a").run()
    assert "1 account selected" in get_page_text(app)
    select_option(go_to_page(app, "data"), "Dataset", other.id)
    click_button(app, "Open")
    assert (get_page_name(app), get_tab_state(app).dataset_id) == ("map", other.id)
    assert len(get_tab_state(app).selection.account_indices) == 0
    assert "Look here first" in get_page_text(app)
    assert "Save as suspicious" not in [button.label for button in app.button]


def test_added_events_are_stored_and_reported(open_task, get_project):
    app = upload_tables(open_task("Add events"), "refresh", march=parse_table(MARCH))
    click_button(app, "Add the events")
    assert "already has them: 1 event" in get_page_text(app)
    assert len(get_project().dataset.events) == 4


@pytest.mark.parametrize(
    ("answer", "event_count"), [("Keep the present data", 3), ("Yes, replace them", 2)]
)
def test_replacement_asks_with_the_counts(open_task, get_project, answer, event_count):
    app = upload_tables(open_task("Add events"), "refresh", march=parse_table(MARCH))
    app.toggle[0].set_value(True).run()
    click_button(app, "Replace the events")
    assert "Replace 3 events of 4 accounts with 2 events of 4 accounts?" in get_page_text(app)
    click_button(app, answer)
    assert "Replace 3 events" not in get_page_text(app)
    assert len(get_project().dataset.events) == event_count


@pytest.mark.parametrize(
    ("label", "value"), [("Text encoding", "cp1252"), ("Decimal mark", ","), ("Dates", "day-first")]
)
def test_pending_replacement_expires_when_a_parse_option_changes(open_task, label, value):
    app = upload_tables(open_task("Add events"), "refresh", march=parse_table(MARCH))
    app.toggle[0].set_value(True).run()
    click_button(app, "Replace the events")
    select_option(app, label, value)
    assert "Replace 3 events" not in get_page_text(app)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "amounts"),
    [("One event: keep the new row", [2, 7]), ("Two events: keep both", [1, 2, 7])],
)
def test_conflicting_event_is_resolved_by_the_answer(open_page, app_workspace, answer, amounts):
    header = "transaction_id,from,to,amount,date"
    add_dataset(app_workspace, f"{header} / t1,a,b,1,2025-01-01 / t2,b,c,2,2025-01-02")
    app = select_segment(open_page("data"), "Task", "Add events")
    upload_tables(app, "refresh", later=parse_table(f"{header} / t1,c,d,7,2025-01-09"))
    click_button(app, "Add the events")
    assert "Nothing has been added yet, because of 1 new row." in get_page_text(app)
    click_button(app, answer)
    assert sorted(app_workspace.open("pay").dataset.events["amount"]) == amounts
    is_listed = "Version 2 corrected 1 event" in [expander.label for expander in app.expander]
    assert is_listed == (len(amounts) == 2)


@pytest.mark.slow
def test_period_can_be_widened_to_show_added_events(open_task, app_workspace, get_project):
    versions = app_workspace.versions
    versions.set_filter("pay", versions.parse_filter("pay", until="2025-01"))
    app = upload_tables(open_task("Add events"), "refresh", march=parse_table(MARCH))
    click_button(app, "Add the events")
    assert "Stored but hidden, and so not ranked" in get_page_text(app)
    assert len(get_project().dataset.events) == 3
    click_button(app, "Widen the period to include the new events")
    assert len(get_project().dataset.events) == 4


def test_filter_is_applied_and_described(open_task, get_project):
    app = open_task("Narrow")
    find_text_field(app, "Mute, one to a line").set_value(" d \n")
    find_text_field(app, "Until").set_value("2025-06")
    click_button(app, "Apply")
    assert "Only events until 30 Jun 2025. Muted: d." in get_page_text(app)
    assert find_text_field(app, "Until").value == "2025-06-30"
    assert not get_project().dataset.has_account("d")


def test_concurrent_filter_change_is_reported_and_keeps_the_typed_values(
    open_task, app_workspace, get_project
):
    app = open_task("Narrow")
    app_workspace.versions.set_filter("pay", DatasetFilter(mute=["a"]))
    find_text_field(app, "Mute, one to a line").set_value("d")
    click_button(app, "Apply")
    assert "meanwhile" in get_page_text(app)
    assert get_project().version.dataset_filter.mute == ("a",)
    click_button(app, "Apply")
    assert get_project().version.dataset_filter.mute == ("d",)


def test_unedited_step_bound_is_not_rounded(open_page, app_workspace, get_project):
    add_dataset(app_workspace, "from,to,step / a,b,1 / b,c,1234561 / c,d,1234569")
    dataset_filter = app_workspace.versions.parse_filter("pay", until="1234567")
    app_workspace.versions.set_filter("pay", dataset_filter)
    click_button(select_segment(open_page("data"), "Task", "Narrow"), "Apply")
    assert get_project().version.dataset_filter == dataset_filter


@pytest.mark.slow
def test_group_that_a_filter_hides_is_reported(open_page, app_workspace, preparation_patch):
    preparation_patch.undo()
    add_dataset(app_workspace).labelling.add_groups([Group("Muted", ("d",))])
    prepare_project(app_workspace.versions.set_filter("pay", DatasetFilter(mute=["d"])))
    text = get_page_text(open_page("groups"))
    assert "Hidden, because no member is in the present data: 1 group" in text


def test_earlier_version_is_restored(open_task, app_workspace, get_project):
    app_workspace.versions.set_filter("pay", DatasetFilter(mute=["a"]))
    app = open_task("Versions")
    click_button(app, "Restore version 1")
    assert "The data is that of version 1 again." in get_page_text(app)
    assert get_project().dataset.has_account("a")


def test_dataset_is_renamed(open_task, app_workspace):
    app = open_task("Rename or delete")
    find_text_field(app, "New name").set_value("renamed")
    click_button(app, "Rename")
    assert "Renamed." in get_page_text(app)
    assert find_selectbox(app, "Dataset").options == ["renamed"]


def test_rejected_write_is_reported_until_it_is_dismissed(open_task, app_workspace):
    app = open_task("Rename or delete")
    with closing(sqlite3.connect(app_workspace.directory / "wedge.db")) as connection:
        connection.execute(
            "create trigger reject_rename before update of name on datasets "
            "begin select raise(abort, 'disk is full'); end"
        )
    find_text_field(app, "New name").set_value("renamed")
    click_button(app, "Rename")
    assert "(disk is full), so nothing was saved" in get_page_text(run_app(app))
    click_button(app, "Dismiss")
    assert "disk is full" not in get_page_text(app)
    assert find_selectbox(app, "Dataset").options == ["pay"]


def test_deletion_requires_the_name(open_task, app_workspace):
    app = open_task("Rename or delete")
    assert find_button(app, "Delete for good").disabled
    find_text_field(app, "Type its name to confirm").set_value("pay").run()
    click_button(app, "Delete for good")
    assert "Point at a group." in get_page_text(app)
    assert app_workspace.datasets.list_records() == []


def test_deletion_checks_the_name_that_is_sent_with_the_click(open_task, app_workspace):
    app = open_task("Rename or delete")
    find_text_field(app, "Type its name to confirm").set_value("pay").run()
    find_text_field(app, "Type its name to confirm").set_value("other")
    click_button(app, "Delete for good")
    assert "nothing was deleted" in get_page_text(app)
    assert len(app_workspace.datasets.list_records()) == 1


def test_analyst_is_not_offered_deletion(open_task):
    app = open_task("Rename or delete", "analyst")
    assert "Only an admin can delete a dataset." in get_page_text(app)
    assert "Delete for good" not in [button.label for button in app.button]
