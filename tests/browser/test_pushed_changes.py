"""Changes are pushed to a tab without costing it a click, and an idle tab costs nothing.

The server runs tests/support/instrumented_app.py under a base URL path.
"""

import json
import re
import signal
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect

from tests.support.browser import (
    FAKE_RANKER_ENVIRONMENT,
    ROOT_DIRECTORY,
    STREAMLIT_COMMAND,
    AppServer,
)
from tests.support.projects import add_prepared_project
from tests.support.waiting import TIMEOUT_SECONDS, wait_until
from wedge_core import Workspace
from wedge_core.data.labels import Group

pytestmark = pytest.mark.browser

CLICK_COUNT = 100
CLICKS_PER_PUSHED_RERUN = 5
CHANGE_INTERVAL_SECONDS = 0.1
# Blocks the main thread right after each click, so that all timers fall due together.
BLOCK_AFTER_CLICK_SCRIPT = """() => {
  const controller = new AbortController();
  addEventListener("click", () => setTimeout(() => {
    for (const end = Date.now() + 200; Date.now() < end; );
  }), { capture: true, signal: controller.signal });
  return controller;
}"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    command = [
        *STREAMLIT_COMMAND,
        str(ROOT_DIRECTORY / "tests/support/instrumented_app.py"),
        "--server.address=127.0.0.1",
        "--server.fileWatcherType=none",
        "--browser.gatherUsageStats=false",
        "--runner.fastReruns=false",
        "--runner.postScriptGC=false",
    ]
    directory = tmp_path_factory.mktemp("instrumented") / "home"
    environment = FAKE_RANKER_ENVIRONMENT | {"STREAMLIT_SERVER_BASE_URL_PATH": "team/wedge"}
    with AppServer(directory, command, **environment) as running_server:
        yield running_server


@pytest.fixture
def project(server, fake_ranker):
    if server.process.poll() is not None:  # A test has stopped it.
        server.restart()
    with closing(Workspace(server.workspace_directory, "colleague")) as workspace:
        project = add_prepared_project(workspace)
        yield project
        workspace.datasets.delete_dataset(project.id)


@pytest.fixture
def tab(server, project, connect_tab):
    tab = connect_tab(server)
    tab.open()
    tab.expect_text("Clicks: 0.")
    # The end of the dataset's preparation would cause a rerun during the test.
    wait_for_bundle_state(tab, "bundle.changeListener.status?.progress === null")
    tab.wait_for_idle()
    return tab


def wait_for_bundle_state(tab, condition):
    """Wait until `condition`, a JavaScript expression over `bundle`, is true."""
    wait_until(
        lambda: tab.page.evaluate(
            f"globalThis.wedgeBundle?.promise.then((bundle) => !!({condition}))"
        ),
        condition,
    )


def get_test_route(server, path):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=TIMEOUT_SECONDS)) as connection:
        connection.request("GET", f"/test/{path}")
        return json.load(connection.getresponse())


@contextmanager
def run_colleague(server, project):
    """Add ten notes a second inside the server's process, as a colleague's tab would."""
    is_stopped = threading.Event()
    threads = []

    def start_requests():
        while not is_stopped.wait(CHANGE_INTERVAL_SECONDS):
            threads.append(
                threading.Thread(target=get_test_route, args=(server, f"notes/{project.id}"))
            )
            threads[-1].start()
            if len(threads) > 4:  # Bounds the backlog of an overloaded server.
                threads.pop(0).join()

    scheduler = threading.Thread(target=start_requests)
    scheduler.start()
    try:
        yield
    finally:
        is_stopped.set()
        scheduler.join()
        for thread in threads:
            thread.join()


def click_and_count(tab, click_count):
    """Alternate between a callback's button and one in the script's body."""
    boxes = [tab.get_button(name).bounding_box() for name in ("Write", "Count")]
    for index in range(click_count):
        if (
            index % CLICKS_PER_PUSHED_RERUN == 0
        ):  # Clicks in quick succession would hold back every pushed rerun.
            notes = tab.page.get_by_text("Colleague's notes")
            expect(notes).not_to_have_text(notes.inner_text())
        box = boxes[index % 2]
        tab.page.mouse.click(box["x"] + 10, box["y"] + 10)
        tab.page.wait_for_function(
            "(text) => document.body.textContent.includes(text)", arg=f"Clicks: {index + 1}."
        )


def record_message_types(tab):
    """Return a list that receives the type of each message on the tab's later change sockets."""
    message_types = []

    def observe_socket(socket):
        if "/api/changes" in socket.url:
            socket.on(
                "framereceived", lambda frame: message_types.append(json.loads(frame)["type"])
            )

    tab.add_listener("websocket", observe_socket)
    return message_types


def wait_for_messages(tab, message_types, message_type, count):
    # Playwright delivers events only during one of its calls.
    wait_until(
        lambda: tab.page.evaluate("true") and message_types.count(message_type) >= count,
        f"{count} messages of type {message_type!r}",
    )


def send_command(tab, account_id):
    """Queue a verdict in the outbox, without waiting for its acknowledgment."""
    arguments = {"verdict": "fraud", "accounts": [{"id": account_id, "rank": 1}]}
    tab.page.evaluate(
        """async (args) => {
          const { outbox } = await wedgeBundle.promise;
          outbox.send("give_verdicts", args, `Fraud for ${args.accounts[0].id}`).catch(() => {});
        }""",
        arguments,
    )


def test_each_click_acts_once_while_a_colleague_makes_changes(tab, server, project):
    with run_colleague(server, project):
        click_and_count(tab, CLICK_COUNT)
    tab.wait_for_idle()
    tab.expect_text(f"Clicks: {CLICK_COUNT}.")
    annotations = project.desk().annotations
    assert len(annotations.get_notes("case:click")) == CLICK_COUNT / 2
    colleague_note_count = len(annotations.get_notes("case:colleague"))
    assert colleague_note_count >= CLICK_COUNT / CLICKS_PER_PUSHED_RERUN
    tab.expect_text(f"Colleague's notes: {colleague_note_count}.")


def test_double_click_on_retrain_does_not_cancel_the_run(tab, server, project):
    project.labelling.add_groups([Group("First", tuple(project.dataset.accounts[:8]))])
    tab.click_button("Retrain")
    try:
        expect(tab.get_button("Cancel")).to_be_enabled()
        tab.send_second_click()
        tab.wait_for_idle()
    finally:
        get_test_route(server, "release-training")
    tab.expect_text("Run 1 ·")
    assert [run.number for run in project.desk().list_runs()] == [1]


def test_each_click_acts_once_when_the_main_thread_is_blocked(tab, server, project):
    controller = tab.page.evaluate_handle(BLOCK_AFTER_CLICK_SCRIPT)
    with run_colleague(server, project):
        click_and_count(tab, 8)
    tab.wait_for_idle()
    tab.expect_text("Clicks: 8.")
    controller.evaluate("(controller) => controller.abort()")


def test_page_changes_hold_while_a_colleague_makes_changes(tab, server, project):
    with run_colleague(server, project):
        for _ in range(4):
            tab.click_button("Leave")
            tab.expect_text("The other page")
            tab.get_page_link("Counter").click()
            tab.expect_text("Clicks: 0.")
        tab.get_page_link("Other").click()
        tab.expect_text("The other page")
    tab.wait_for_idle()
    expect(tab.page).to_have_url(re.compile("/team/wedge/other"))


def test_change_during_a_delayed_response_does_not_undo_a_page_switch(server, project, connect_tab):
    tab = connect_tab(server, is_new=True)
    held_messages = []
    routes = []
    is_holding = False

    def relay_messages(route):
        routes.append(route)
        route.connect_to_server().on_message(
            lambda message: held_messages.append(message) if is_holding else route.send(message)
        )

    message_types = record_message_types(tab)
    tab.page.route_web_socket(re.compile("stream"), relay_messages)
    tab.open()
    tab.expect_text("Clicks: 0.")
    tab.wait_for_idle()
    is_holding = True
    tab.click_button("Leave")
    project.labelling.add_note("case:colleague", "News")
    wait_for_messages(tab, message_types, "idle", 1)
    while held_messages:
        routes[-1].send(held_messages.pop(0))
    is_holding = False
    tab.expect_text("The other page")
    tab.wait_for_idle()
    expect(tab.page).to_have_url(re.compile("/other"))


def test_change_of_a_shown_topic_reruns_the_page_once(tab, project):
    request_count = tab.rerun_request_count
    project.labelling.add_note("case:colleague", "News")
    tab.expect_text("Colleague's notes: 1.")
    tab.wait_for_idle()
    assert tab.rerun_request_count == request_count + 1


def test_change_of_another_topic_updates_the_counts_without_a_rerun(tab, project):
    request_count = tab.rerun_request_count
    project.labelling.give_verdicts({project.dataset.accounts[0]: "unsure"})
    tab.expect_text("0 groups · 1 verdict")
    tab.wait_for_idle()
    assert tab.rerun_request_count == request_count


def test_rerun_waits_until_the_mouse_button_is_released(tab, project):
    tab.page.mouse.move(1000, 700)
    tab.page.mouse.down()
    project.labelling.add_note("case:colleague", "News")
    project.labelling.give_verdicts({project.dataset.accounts[0]: "unsure"})
    tab.expect_text("1 verdict")
    project.labelling.give_verdicts({project.dataset.accounts[1]: "unsure"})
    tab.expect_text("2 verdicts")
    tab.expect_text("Colleague's notes: 0.")
    tab.page.mouse.up()
    tab.expect_text("Colleague's notes: 1.")


def test_idle_tab_outlives_its_token_without_a_rerun_or_a_query(server, project, connect_tab):
    tab = connect_tab(server)
    message_types = record_message_types(tab)
    tab.open()  # Each new `TabState` has a new change socket.
    wait_for_messages(tab, message_types, "token", 1)
    tab.wait_for_idle()
    query_count = get_test_route(server, "query-count")
    request_count = tab.rerun_request_count
    wait_for_messages(
        tab, message_types, "token", message_types.count("token") + 4
    )  # Three renewals are one lifetime.
    assert get_test_route(server, "query-count") == query_count > 0
    assert tab.rerun_request_count == request_count
    send_command(tab, project.dataset.accounts[0])
    tab.expect_text("1 verdict")


def test_command_is_named_kept_and_sent_after_a_server_restart(tab, server, project):
    account_id = project.dataset.accounts[0]
    server.process.kill()
    send_command(tab, account_id)
    tab.expect_text(f"Not saved yet: Fraud for {account_id}")
    server.restart()
    tab.expect_text("1 verdict")
    expect(tab.page.locator(".wg-alerts > *")).to_have_count(0)
    project.labelling.add_note("case:colleague", "News")
    tab.expect_text("Colleague's notes: 1.")


def test_command_whose_response_is_lost_is_applied_once(tab, project):
    revision = project.desk().revision
    account_id = project.dataset.accounts[0]

    def drop_response(route):
        route.fetch()
        # A repetition without the idempotency key would give the verdict again.
        project.labelling.undo_change()
        route.abort()

    # The tab's user is the owner, and only the author of a change can undo it.
    with closing(Workspace(tab.server.workspace_directory)) as workspace:
        project = workspace.open(project.id)
        tab.page.route(re.compile("/commands/"), drop_response, times=1)
        send_command(tab, account_id)
        wait_for_bundle_state(tab, "!bundle.outbox.commands.length")
        snapshot = project.desk()
    assert snapshot.revision > revision
    assert snapshot.verdicts == {}


def test_refused_command_is_named_until_it_is_dismissed(tab):
    send_command(tab, "no-such-account")
    tab.expect_text("Not saved: Fraud for no-such-account.")
    tab.go_to_page("Other")
    tab.click_button("Dismiss")
    expect(tab.page.locator(".wg-alerts > *")).to_have_count(0)


def test_server_stops_while_a_tab_is_connected(tab, server):
    server.process.send_signal(signal.SIGINT)
    # After a complete shutdown uvicorn raises the signal again, which click reports like this.
    assert server.process.wait(TIMEOUT_SECONDS) == 1
    assert server.log_path.read_text().endswith("Aborted!\n")
