"""The behavior that all real pages share: double clicks, errors, outages and the server's scope."""

import re
import socket
from contextlib import closing

import psutil
import pytest
from playwright.sync_api import expect

from benchmarks.pages import PAGE_SELECTORS
from tests.support.browser import FAKE_RANKER_ENVIRONMENT, AppServer, add_trained_project
from tests.support.samples import get_small_payments
from wedge_core import Workspace
from wedge_core.data.labels import Group

pytestmark = pytest.mark.browser


def create_group(name, start=0):
    return Group(name, tuple(get_small_payments().accounts[start : start + 8]))


@pytest.fixture
def project(create_project):
    project = create_project("Payments", get_small_payments())
    project.labelling.add_groups([create_group("First")])
    return project


def test_double_click_on_delete_spares_the_next_group(tab, project):
    (key,) = project.labelling.add_groups([create_group("Second", 8)])
    tab.open(f"groups?group={key}")
    tab.expect_selected("Group", "Second")
    tab.click_button("Delete")
    tab.expect_selected("Group", "First")
    tab.wait_for_idle()
    tab.send_second_click()
    tab.wait_for_idle()
    assert [group.name for group in project.desk().groups] == ["First"]


def test_server_listens_on_loopback_only(server):
    connections = psutil.Process(server.process.pid).net_connections()
    addresses = [connection.laddr.ip for connection in connections if connection.status == "LISTEN"]
    assert addresses == ["127.0.0.1"]


@pytest.mark.parametrize(
    ("path", "host", "expected_status"),
    [
        ("/_stcore/stream", "localhost", b"101"),
        ("/_stcore/stream", "elsewhere.test", b"403"),
        ("/api/changes", "localhost", b"101"),
        ("/api/changes", "elsewhere.test", b"400"),
    ],
)
def test_websockets_accept_only_the_servers_own_host_names(server, path, host, expected_status):
    lines = [
        f"GET {path} HTTP/1.1",
        f"Host: {host}:{server.port}",
        f"Origin: http://{host}:{server.port}",
        "Upgrade: websocket",
        "Connection: Upgrade",
        "Sec-WebSocket-Version: 13",
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
    ]
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        assert connection.recv(100).split()[1] == expected_status


def test_half_typed_note_survives_a_page_change(tab, project):
    tab.open("groups")
    field = tab.page.get_by_label("Note", exact=True)
    field.press_sequentially("Half a tho")
    field.blur()
    tab.wait_for_idle()  # A page change discards input that the server has not yet read.
    tab.go_to_page("Cases")
    expect(field).to_have_count(0)
    tab.go_to_page("Groups")
    expect(field).to_have_value("Half a tho")


@pytest.mark.postgres
def test_page_and_half_typed_note_survive_an_outage(connect_tab, postgres, tmp_path):
    database_url = postgres.create_database()
    with (
        closing(Workspace(tmp_path / "home", database_url=database_url)) as workspace,
        AppServer(
            workspace.directory, WEDGE_DATABASE_URL=database_url, **FAKE_RANKER_ENVIRONMENT
        ) as server,
    ):
        project = add_trained_project(workspace, "Payments", get_small_payments())
        (key,) = project.labelling.add_groups([create_group("First")])

        def list_notes():
            notes = project.desk().annotations.get_notes(f"group:{key}")
            return [note.value["text"] for note in notes]

        tab = connect_tab(server)
        tab.open("groups")
        outage_alert = tab.page.locator(".wg-alerts").get_by_text("This page comes back by itself")
        field = tab.page.get_by_label("Note", exact=True)
        field.press_sequentially("Half a thought")
        postgres.stop()
        try:
            tab.select_radio("Timeline")
            expect(outage_alert).to_contain_text("database failed")
            tab.expect_text("Saved by")
            tab.click_button("Add note")
            expect(tab.page.locator(".st-key-problems")).to_contain_text("database failed")
        finally:
            postgres.start()
        expect(outage_alert).to_have_count(0)
        tab.wait_for_idle()
        expect(field).to_have_value("Half a thought")
        assert list_notes() == []

        field.press("End")
        field.press_sequentially("!")
        field.press("Enter")
        expect(field).to_have_value("")
        assert list_notes() == ["Half a thought!"]
        expect(tab.page).to_have_url(re.compile("/groups"))


def test_menu_leads_to_every_page_that_the_benchmark_times(tab, project):
    project.train()
    tab.open()
    for title, selector in PAGE_SELECTORS.items():
        tab.go_to_page(title)
        expect(tab.page.locator(selector).first, title).to_be_attached()
