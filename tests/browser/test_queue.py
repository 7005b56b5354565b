"""The queue's keyboard, its acknowledged verdicts and its state in the browser."""

import re
import threading
import time
from contextlib import closing

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.samples import get_small_payments
from tests.support.waiting import wait_until
from wedge_core import Workspace
from wedge_core.data.labels import Group

pytestmark = pytest.mark.browser

COMMAND_URL = re.compile("/commands/")
VERDICT_KEYS = {"f": "fraud", "c": "cleared", "u": "unsure"}


class QueuePage:
    """The Queue page, opened in `tab`."""

    def __init__(self, tab):
        self.page = tab.page
        self.title = self.page.locator(".wg-card .title")
        self.badges = self.page.locator(".wg-line .wg-badge")
        self.fraud_button = self.page.locator(".wg-queue-main .wg-button.fraud")
        tab.open("queue")
        tab.expect_text("Why it ranks here")
        self.ids = self.get_ids()

    def get_ids(self):
        return self.page.locator(".wg-line b").all_text_contents()

    def wait_for_outbox(self):
        """Wait until the server has answered every command."""
        is_empty = "async () => !(await globalThis.wedgeBundle.promise).outbox.commands.length"
        wait_until(lambda: self.page.evaluate(is_empty), "an empty outbox")

    def press_keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)


@pytest.fixture
def project(create_project):
    return create_project("payments", get_small_payments())


@pytest.fixture
def queue(tab, project):
    return QueuePage(tab)


def read_saved_verdicts(queue, project):
    queue.wait_for_outbox()
    return project.desk().verdicts


def test_keys_give_undo_and_bulk_apply_verdicts(queue, project):
    ids = queue.ids
    queue.press_keys(*"fcu")
    expect(queue.title).to_have_text(ids[3])
    assert read_saved_verdicts(queue, project) == {
        ids[0]: "fraud",
        ids[1]: "cleared",
        ids[2]: "unsure",
    }
    queue.press_keys("z")
    expect(queue.title).to_have_text(ids[2])
    assert read_saved_verdicts(queue, project) == {ids[0]: "fraud", ids[1]: "cleared"}
    queue.press_keys("ArrowDown", "x", "j", "x", "f")
    expect(queue.title).to_have_text(ids[5])
    assert read_saved_verdicts(queue, project) == {
        ids[0]: "fraud",
        ids[1]: "cleared",
        ids[3]: "fraud",
        ids[4]: "fraud",
    }


def test_colleagues_verdict_shows_without_a_rerun(tab, queue, project):
    tab.wait_for_idle()
    queue.title.hover()
    queue.page.mouse.down()  # A pressed button holds back pushed reruns.
    rerun_count = tab.rerun_request_count
    project.labelling.give_verdicts({queue.ids[3]: "cleared"})
    expect(queue.badges.nth(3)).to_have_text("cleared")
    assert tab.rerun_request_count == rerun_count


def test_100_verdicts_act_once_under_concurrent_changes(tab, queue, project, server):
    tab.fill_field("Top K", "101")
    expect(queue.badges).to_have_count(101)
    queue.page.locator(".wg-line").first.click()
    ids = queue.get_ids()
    keys = ("fcu" * 34)[:100]
    initial_revision = project.desk().revision
    colleague_revisions = []
    stop_event = threading.Event()

    def change_verdicts():
        with closing(Workspace(server.workspace_directory, "colleague")) as workspace:
            labelling = workspace.open(project.id).labelling
            start_time = time.monotonic()
            # Ten changes a second on a fixed schedule, which a slow write does not delay.
            while not stop_event.wait(
                start_time + len(colleague_revisions) / 10 - time.monotonic()
            ):
                verdict = ("cleared", "unsure")[len(colleague_revisions) % 2]
                colleague_revisions.append(labelling.give_verdicts({ids[100]: verdict}))

    thread = threading.Thread(target=change_verdicts)
    thread.start()
    try:
        wait_until(lambda: colleague_revisions, "the colleague's first change")
        for position, (account_id, key) in enumerate(zip(ids, keys, strict=False)):
            # At least one concurrent change for each verdict, however fast the page is.
            while len(colleague_revisions) <= position and thread.is_alive():
                queue.wait_for_outbox()
            expect(queue.title).to_have_text(account_id)
            queue.press_keys(key)
        expect(queue.badges.nth(99)).to_have_text(VERDICT_KEYS[keys[99]])
    finally:
        stop_event.set()
        thread.join()
    snapshot = project.desk()
    assert [snapshot.verdicts.get(account_id) for account_id in ids[:100]] == [
        VERDICT_KEYS[key] for key in keys
    ]
    assert len(colleague_revisions) >= 100
    assert snapshot.revision - initial_revision == 100 + len(colleague_revisions)


def test_verdict_is_pending_until_its_commit(queue, project):
    dispatch_unload = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"
    held_routes = []
    queue.page.route(COMMAND_URL, lambda route: held_routes.append(route))
    with queue.page.expect_request(COMMAND_URL):
        queue.press_keys("u")
    expect(queue.badges.first).to_have_text("saving")
    assert queue.page.evaluate(dispatch_unload)
    assert project.desk().verdicts == {}
    held_routes[0].continue_()
    expect(queue.badges.first).to_have_text("unsure")
    queue.wait_for_outbox()
    assert not queue.page.evaluate(dispatch_unload)


@pytest.mark.parametrize("is_committed", [False, True], ids=["request lost", "response lost"])
def test_failed_verdict_is_named_and_retried_after_a_page_change(tab, queue, project, is_committed):
    def drop_connection(route):
        if not is_dropping:
            route.continue_()
            return
        if is_committed:
            route.fetch()
        route.abort()

    is_dropping = True
    initial_revision = project.desk().revision
    alert = queue.page.locator(".wg-alerts")
    queue.page.route(COMMAND_URL, drop_connection)
    queue.press_keys("f")
    expect(alert).to_contain_text(f"Not saved yet: Fraud for {queue.ids[0]}")
    expect(queue.badges.first).to_have_text("saving")
    tab.go_to_page("Team")
    is_dropping = False
    expect(alert).to_be_empty()
    assert project.desk().verdicts == {queue.ids[0]: "fraud"}
    assert project.desk().revision == initial_revision + 1


def test_refused_verdict_is_named_and_z_spares_the_previous_one(tab, queue, project):
    queue.press_keys("c")
    expect(queue.badges.first).to_have_text("cleared")
    refusal = {"status": 409, "json": {"error": "Refused."}}
    queue.page.route(COMMAND_URL, lambda route: route.fulfill(**refusal), times=1)
    queue.press_keys("f")
    tab.expect_text(f"Not saved: Fraud for {queue.ids[1]}. Refused.")
    expect(queue.badges.nth(1)).to_have_text("not saved")
    queue.press_keys("z")
    tab.expect_text("Nothing to undo: that verdict changed nothing")
    assert project.desk().verdicts == {queue.ids[0]: "cleared"}


def test_double_click_gives_one_verdict_and_enter_does_not_repeat_it(queue, project):
    queue.fraud_button.dblclick()
    expect(queue.title).to_have_text(queue.ids[1])
    queue.press_keys("ArrowDown", "Enter")
    expect(queue.page).to_have_url(re.compile(f"/account.*id={queue.ids[2]}"))
    assert read_saved_verdicts(queue, project) == {queue.ids[0]: "fraud"}


def test_enter_does_not_repeat_a_click_on_the_status_bar(tab, project):
    def count_notes():
        return len(project.desk().annotations.get_notes("case:any"))

    for text in ("Kept", "Undone"):
        project.labelling.add_note("case:any", text)
    queue = QueuePage(tab)
    tab.page.locator(".st-key-status-bar").get_by_role("button", name="Undo").first.click()
    wait_until(lambda: count_notes() == 1, "the undo")
    queue.press_keys("Enter")
    expect(tab.page).to_have_url(re.compile(f"/account.*id={queue.ids[0]}"))
    assert count_notes() == 1


def test_z_after_a_repeated_verdict_concerns_that_account(tab, queue, project):
    queue.press_keys("f", "c", "ArrowUp", "ArrowUp", "f", "z")
    tab.expect_text("Nothing to undo: that verdict changed nothing")
    expect(queue.title).to_have_text(queue.ids[0])
    assert project.desk().verdicts == {queue.ids[0]: "fraud", queue.ids[1]: "cleared"}


def test_z_skips_undone_verdicts_and_spares_other_changes(tab, queue, project):
    queue.press_keys("f", "c")
    expect(queue.badges.nth(1)).to_have_text("cleared")
    project.labelling.undo_change()
    project.labelling.import_verdicts({queue.ids[9]: "fraud"})  # As the same user's script would.
    queue.press_keys("z")
    assert read_saved_verdicts(queue, project) == {queue.ids[9]: "fraud"}
    queue.press_keys("z")
    tab.expect_text("No verdict left to undo in this tab")
    assert project.desk().verdicts == {queue.ids[9]: "fraud"}


def test_z_after_erasure_shows_a_message(tab, queue, project, server_workspace):
    queue.press_keys("c", "f")
    expect(queue.badges.nth(1)).to_have_text("fraud")
    server_workspace.erasure.erase_account(queue.ids[1], [project.id])
    tab.expect_text(" of 999")
    queue.press_keys("z")
    tab.expect_text("Nothing to undo: that account is no longer in the data")
    assert server_workspace.open(project.id).desk().verdicts == {queue.ids[0]: "cleared"}


def test_cursor_ticks_and_undo_history_survive_a_page_change(tab, queue, project):
    queue.press_keys("x", "j", "j", "Enter")
    tab.expect_text("Open a case")
    expect(queue.title).to_have_text(queue.ids[2])
    expect(tab.get_button("Unsure")).to_be_enabled()
    queue.press_keys("u")
    tab.expect_text("Verdict history")
    assert project.desk().verdicts == {queue.ids[2]: "unsure"}
    tab.go_to_page("Queue")
    tab.expect_text("Applies to 1 ticked")
    expect(queue.title).to_have_text(queue.ids[2])
    queue.press_keys("z")
    assert read_saved_verdicts(queue, project) == {}


def test_card_opens_with_the_run_of_the_list(tab, project):
    project.labelling.add_groups([Group("First", tuple(project.dataset.accounts[:8]))])
    project.train()
    queue = QueuePage(tab)
    queue.press_keys("f")
    expect(queue.badges.first).to_have_text("fraud")
    project.train()
    expect(tab.get_button("Switch to run 2")).to_be_visible()
    assert queue.get_ids() == queue.ids
    queue.press_keys("Enter")
    tab.expect_text("From run 1")
    expect(queue.title).to_have_text(queue.ids[1])


def test_ring_opens_as_a_case(tab, create_project, payments):
    project = create_project("payments", payments.dataset)
    page = QueuePage(tab).page
    page.get_by_text("Fold into rings").click()
    page.locator(".wg-ring").first.get_by_text("Case").dblclick()
    page.get_by_role("radio", name="Investigating").click()
    tab.expect_selected("Case", "· investigating")
    (case,) = project.desk().annotations.cases.values()
    patterns = payments.patterns[project.dataset.find_account_indices(case.members)]
    assert pd.Series(patterns).value_counts(normalize=True).max() > 0.8
    for view, selector in (("Money flow", ".sankey-node"), ("Timeline", ".scatterlayer .point")):
        page.get_by_role("radio", name=view).click()
        expect(page.locator(selector).first).to_be_attached()
