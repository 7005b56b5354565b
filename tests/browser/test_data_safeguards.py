"""The pages ask before they lose data."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.projects import add_project
from tests.support.samples import get_small_payments, load_inline_dataset
from wedge_core.data.labels import Group
from wedge_core.data.samples import payments

pytestmark = pytest.mark.browser


@pytest.fixture
def project(create_project):
    return create_project("Payments", get_small_payments())


def add_eight_member_group(project):
    project.labelling.add_groups([Group("Eight", tuple(project.dataset.accounts[:8]))])


def upload_for_task(tab, task, path):
    tab.open()
    tab.select_radio(task)
    tab.page.locator("input[type=file]").first.set_input_files(path)
    tab.expect_text(path.name)
    tab.wait_for_idle()


def count_events(workspace):
    return len(workspace.open("Payments").dataset.events)


def test_replacement_is_confirmed_with_counts_and_can_be_reversed(
    tab, server_workspace, project, tmp_path
):
    add_eight_member_group(project)
    project.train()
    event_count = count_events(server_workspace)
    payments(1000).events[:3].to_csv(tmp_path / "three.csv", index=False)
    upload_for_task(tab, "Add events", tmp_path / "three.csv")
    tab.page.get_by_text("Replace all the events").click()
    tab.get_button("Replace the events").dblclick()
    tab.expect_text(f"Replace {event_count:,} events of 1,000 accounts with 3 events")
    assert count_events(server_workspace) == event_count
    tab.click_button("Yes, replace them")
    tab.expect_text("3 rows read, 3 kept")
    assert count_events(server_workspace) == 3
    tab.go_to_page("Groups")
    tab.click_button("Undo")
    tab.expect_selected("Group", "Eight · 8 accounts")
    tab.expect_text("Run 2 ·")
    assert count_events(server_workspace) == event_count


def test_erasure_is_previewed_before_it_is_carried_out(tab, server_workspace):
    dataset = load_inline_dataset("12,30 / 30,40")
    for name in ("First", "Second"):
        add_project(server_workspace, dataset, name)
    tab.open("admin")
    tab.select_radio("Erase an account")
    tab.fill_field("Account id", "12")
    tab.expect_text("Several datasets have this id")
    expect(tab.get_button("Erase for good")).to_be_disabled()
    tab.select_option("Erase from", "First")
    tab.page.keyboard.press("Escape")
    tab.expect_text("First: the account, with 1 event")
    tab.fill_field("The id again", "12")
    tab.expect_text(re.compile("^Erased:"))
    assert not server_workspace.open("First").dataset.has_account("12")
    assert server_workspace.open("Second").dataset.has_account("12")


def test_damaged_dataset_gives_a_message_and_another_can_be_chosen(tab, server_workspace, project):
    damaged = add_project(server_workspace, load_inline_dataset("a,b"), "Damaged")
    directory_name = server_workspace.datasets.get_record(damaged.id).directory_name
    directory = server_workspace.directory / "datasets" / directory_name
    next(directory.glob("parts/*/dataset.json")).write_text("{")
    tab.open("queue")
    tab.expect_text("dataset.json is damaged")
    tab.click_button("Go to your datasets")
    tab.select_option("Dataset", "Payments")
    tab.expect_text("1,000 accounts and")
