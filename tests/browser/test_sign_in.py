"""A server that others can reach shows no data without a sign-in and a role."""

import re
import shutil
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.browser import ROOT_DIRECTORY
from tests.support.projects import add_prepared_project
from tests.support.servers import find_free_port, run_process
from tests.support.sign_in import run_server_with_sign_in
from wedge_core import Workspace

pytestmark = pytest.mark.browser

PAGE_NAMES = sorted(path.stem for path in (ROOT_DIRECTORY / "pages").glob("*.py"))
DATASET_NAME = "Top secret"


@pytest.fixture(scope="module")
def team_workspace(tmp_path_factory):
    with closing(Workspace(tmp_path_factory.mktemp("team") / "home")) as workspace:
        add_prepared_project(workspace, name=DATASET_NAME)
        for name, role in (("bo", "analyst"), ("cy", "viewer")):
            workspace.admin.set_role(f"{name}@example.org", role)
        yield workspace


@pytest.fixture(scope="module")
def team_server(team_workspace):
    with run_server_with_sign_in(team_workspace.directory) as server:
        yield server


def record_frames(tab):
    """Return a bytearray that receives everything that the server sends on a WebSocket."""
    received = bytearray()

    def append_frame(frame):
        received.extend(frame if isinstance(frame, bytes) else frame.encode())

    tab.add_listener("websocket", lambda socket: socket.on("framereceived", append_frame))
    return received


@contextmanager
def run_documented_nginx(directory, port, app_port):
    """Run the `server` block of docs/teams.md on `port`, with a self-signed certificate."""
    key_options = ["-keyout", "wedge.key", "-out", "wedge.crt", "-subj", "/CN=wedge"]
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *key_options],
        cwd=directory,
        check=True,
        capture_output=True,
    )
    documentation = (ROOT_DIRECTORY / "docs/teams.md").read_text()
    (server_block,) = re.findall(r"```nginx\n(.*?)```", documentation, re.DOTALL)
    server_block = (
        server_block.replace("listen 443", f"listen 127.0.0.1:{port}")
        .replace(":8501", f":{app_port}")
        .replace("/etc/ssl/wedge", str(directory))
    )
    temporary_paths = "".join(
        f"{kind}_temp_path {directory};"
        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (directory / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {directory}/pid; error_log stderr; events {{}} "
        f"http {{ access_log off; {temporary_paths} {server_block} }}"
    )
    with run_process(["nginx", "-e", "stderr", "-c", directory / "nginx.conf"], port):
        yield


def test_proxied_request_without_sign_in_settings_gets_instructions_and_no_data(
    open_tab, server_workspace
):
    add_prepared_project(server_workspace, name=DATASET_NAME)
    tab = open_tab(extra_http_headers={"X-Forwarded-For": "192.0.2.1"})
    received = record_frames(tab)
    tab.load_page("queue")
    tab.expect_text("Sign-in is not set up")
    tab.expect_text("server_metadata_url")
    tab.wait_for_idle()
    assert DATASET_NAME.encode() not in received


@pytest.mark.oidc
def test_no_page_sends_data_without_a_sign_in_and_a_role(connect_tab, team_server):
    tab = connect_tab(team_server)
    received = record_frames(tab)
    tab.open("queue")
    for name in PAGE_NAMES:
        tab.expect_text("Sign in to Wedge")
        tab.go_to_page(name.capitalize())
    tab.sign_in("unverified-bo")
    tab.expect_text("give sub:unverified-bo a role")
    tab.go_to_page("Queue")
    tab.expect_text("You have no role yet")
    assert DATASET_NAME.encode() not in received
    tab.click_button("Sign out")
    tab.expect_text("Sign in to Wedge")


@pytest.mark.oidc
def test_viewer_is_refused_changes(connect_tab, team_server, team_workspace):
    tab = connect_tab(team_server)
    tab.sign_in("cy")
    tab.expect_text("As a viewer")
    tab.go_to_page("Admin")
    tab.expect_text(re.compile("role '?admin"))
    tab.go_to_page("Queue")
    tab.page.locator(".wg-line").first.click()
    tab.page.keyboard.press("f")  # A disabled button cannot stop a key.
    tab.expect_text("Viewers cannot give verdicts")
    assert team_workspace.open(DATASET_NAME).desk().verdicts == {}


@pytest.mark.oidc
def test_removing_a_role_clears_the_open_page(connect_tab, team_server, team_workspace):
    team_workspace.admin.set_role("di@example.org", "viewer")
    tab = connect_tab(team_server)
    tab.sign_in("di", "queue")
    expect(tab.page.locator(".wg-line").first).to_be_visible()
    team_workspace.admin.set_role("di@example.org", None)
    tab.expect_text("You have no role yet")
    expect(tab.page.locator(".wg-line")).to_have_count(0)


@pytest.mark.oidc
def test_signing_out_ends_the_other_tabs_and_allows_a_new_sign_in(connect_tab, team_server):
    first_tab = connect_tab(team_server, is_new=True)
    first_tab.sign_in("bo", "cases")
    first_tab.expect_text(DATASET_NAME)
    second_tab = connect_tab(team_server, context=first_tab.context)
    second_tab.open("cases")
    second_tab.expect_text(DATASET_NAME)
    first_tab.page.get_by_test_id("stPopoverButton").filter(visible=True).first.click()
    first_tab.click_button("Sign out")
    first_tab.expect_text("Sign in to Wedge")
    second_tab.expect_text("Sign in to Wedge")
    expect(second_tab.page.get_by_text(DATASET_NAME)).to_have_count(0)
    second_tab.click_button("Sign in")
    second_tab.fill_field("Login", "bo")
    second_tab.expect_text(DATASET_NAME)


@pytest.mark.oidc
def test_documented_proxy_serves_sign_in_uploads_pushes_and_downloads_over_tls(
    connect_tab, team_workspace, tmp_path
):
    if not shutil.which("nginx"):
        pytest.skip("nginx is not installed")
    port = find_free_port()
    public_url = f"https://127.0.0.1:{port}"
    requested_paths = []
    with (
        run_server_with_sign_in(team_workspace.directory, public_url) as server,
        run_documented_nginx(tmp_path, port, server.port),
    ):
        server.url = public_url
        tab = connect_tab(server, ignore_https_errors=True)
        tab.sign_in("bo")
        tab.expect_text("One row for each review")
        expect(tab.page.get_by_role("radio", name="Path")).to_have_count(0)
        (tmp_path / "mine.csv").write_text("from,to\nsomeone-new,b\n")
        tab.page.locator("input[type=file]").first.set_input_files(tmp_path / "mine.csv")
        tab.expect_text("These are")
        tab.go_to_page("Queue")
        team_workspace.open(DATASET_NAME).team.open_session("Pushed session")
        tab.expect_text("Pushed session")
        tab.wait_for_idle()
        tab.click_button("Export")
        tab.add_listener(
            "request", lambda request: requested_paths.append(urlsplit(request.url).path)
        )
        scores_path = tab.download_file(tab.page.locator(".st-key-download-scores-csv button"))
        assert len(pd.read_csv(scores_path)) == 1000
        tab.context.close()
    assert [path for path in requested_paths if "media/" in path and "static/" not in path] == []
    exports = team_workspace.admin.get_audit_trail(action="export")
    assert exports[["author", "what"]].to_numpy().tolist() == [
        ["bo@example.org", "Exported scores.csv"]
    ]
