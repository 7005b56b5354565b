"""The routes in-process: what each refuses, and what it does for an admitted request."""

import time
from dataclasses import dataclass

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient, WebSocketDenialResponse
from starlette.websockets import WebSocketDisconnect

from tests.support.projects import add_project
from tests.support.samples import load_inline_dataset
from wedge_core.errors import DatabaseUnavailableError
from wedge_core.ui.server.changes import (
    CLOSE_FORBIDDEN,
    CLOSE_INVALID_MESSAGE,
    CLOSE_UNAUTHENTICATED,
)
from wedge_core.ui.server.routes import create_routes
from wedge_core.ui.server.state import ServerState
from wedge_core.ui.server.tokens import TOKEN_LIFETIME_SECONDS, TokenClaims, TokenSigner
from wedge_core.ui.tab_state import Download, TabState

ORIGIN = "http://127.0.0.1:8501"
COMMAND_PATH = "/api/datasets/1/commands/add_note"
DOWNLOAD_PATH = "/api/downloads/first"


def add_note(_workspace, project, arguments):
    project.labelling.add_note("account:a", arguments["text"])
    return "added"


def raise_outage(*_):
    raise DatabaseUnavailableError("The database failed.")


@dataclass
class Api:
    state: ServerState
    tab: TabState
    client: TestClient

    def create_token(self, user_name="analyst", sign_in_id="sign-in"):
        return self.state.signer.create_token(TokenClaims(self.tab.id, user_name, sign_in_id))

    def post_request(self, path, token, arguments=None, **headers):
        default_headers = {"origin": ORIGIN, "x-wedge-token": token, "idempotency-key": "key-1"}
        body = {"text": "Hello"} if arguments is None else arguments
        return self.client.post(path, json=body, headers=default_headers | headers)

    def connect_socket(self, **headers):
        url = ORIGIN.replace("http", "ws") + "/api/changes"
        return self.client.websocket_connect(url, headers={"origin": ORIGIN} | headers)


@pytest.fixture(scope="module")
def dataset():
    return load_inline_dataset("a,b / b,c")


@pytest.fixture
def project(sqlite_workspace, dataset):
    for role in ("viewer", "analyst"):
        sqlite_workspace.admin.set_role(role, role)
    return add_project(sqlite_workspace, dataset)


@pytest.fixture
def api(sqlite_workspace, project):
    """The routes with the repository's Streamlit settings, and a tab that holds one download."""
    state = ServerState(sqlite_workspace)
    tab = TabState(state, "session", downloads={"first": Download("first.csv", b"id\n")})
    state.tabs[tab.id] = tab
    routes = create_routes(state, {"add_note": add_note, "fail": raise_outage})
    with TestClient(Starlette(routes=routes), base_url=ORIGIN) as client:
        yield Api(state, tab, client)


@pytest.fixture(params=["missing", "forged", "expired", "signed out", "local through a proxy"])
def invalid_credentials(request, api, monkeypatch):
    """A token that must not authenticate, and the headers to send with it."""
    match request.param:
        case "missing":
            return "", {}
        case "forged":
            return TokenSigner().create_token(TokenClaims(api.tab.id)), {}
        case "expired":
            issue_time = time.time() - TOKEN_LIFETIME_SECONDS - 2
            with monkeypatch.context() as patch:
                patch.setattr(time, "time", lambda: issue_time)
                return api.create_token(), {}
        case "signed out":
            api.state.revoke_sign_in("sign-in")
            return api.create_token(), {}
    return api.create_token(None, None), {"x-forwarded-for": "192.0.2.1"}


def list_notes(project):
    return [note.value["text"] for note in project.desk().annotations.get_notes("account:a")]


def send_subscription(socket, token, dataset_id=1):
    socket.send_json({"type": "subscribe", "token": token, "datasetId": dataset_id})


def receive_close_code(socket):
    with pytest.raises(WebSocketDisconnect) as disconnect:
        socket.receive_json()
    return disconnect.value.code


@pytest.mark.parametrize("path", [COMMAND_PATH, DOWNLOAD_PATH])
class TestPostRefusals:
    @pytest.fixture(autouse=True)
    def assert_nothing_changed(self, api, project):
        yield
        assert list_notes(project) == []
        assert list(api.tab.downloads) == ["first"]

    def test_invalid_token_is_refused(self, api, path, invalid_credentials):
        token, headers = invalid_credentials
        assert api.post_request(path, token, **headers).status_code == 401

    @pytest.mark.parametrize("user_name", ["viewer", "stranger"])
    def test_role_below_analyst_is_refused(self, api, path, user_name):
        assert api.post_request(path, api.create_token(user_name)).status_code == 403

    def test_role_removed_after_the_token_was_issued_is_refused(self, api, path, sqlite_workspace):
        token = api.create_token()
        sqlite_workspace.admin.set_role("analyst", None)
        assert api.post_request(path, token).status_code == 403

    @pytest.mark.parametrize("origin", ["http://elsewhere.test", "http://127.0.0.1:1", "null", ""])
    def test_foreign_origin_is_refused(self, api, path, origin):
        assert api.post_request(path, api.create_token(), origin=origin).status_code == 403

    def test_foreign_host_is_refused(self, api, path):
        headers = {"host": "elsewhere.test", "origin": "http://elsewhere.test"}
        assert api.post_request(path, api.create_token(), **headers).status_code == 400


@pytest.mark.parametrize("user_name", ["analyst", None])
def test_command_is_acknowledged_after_its_commit(api, project, user_name):
    response = api.post_request(COMMAND_PATH, api.create_token(user_name))
    change = {"summary": "Added a note", "revision": 1, "version": None}
    assert response.json() == {"result": "added", "revision": 1, "undoableChange": change}
    (note,) = project.desk().annotations.get_notes("account:a")
    assert note.author == (user_name or "owner")


def test_command_with_a_repeated_key_is_applied_once(api, project):
    for key in ("key-1", "key-1", "key-2"):
        response = api.post_request(
            COMMAND_PATH, api.create_token(), {"text": key}, **{"idempotency-key": key}
        )
        assert response.status_code == 200
    assert list_notes(project) == ["key-1", "key-2"]


def test_public_url_is_an_allowed_origin(api, monkeypatch):
    monkeypatch.setenv("WEDGE_PUBLIC_URL", "https://wedge.example.org/")
    response = api.post_request(
        COMMAND_PATH, api.create_token(), origin="https://wedge.example.org"
    )
    assert response.status_code == 200


@pytest.mark.parametrize(
    ("path", "arguments", "key", "status_code", "message"),
    [
        (COMMAND_PATH, None, "", 400, "Idempotency-Key"),
        (COMMAND_PATH, {}, "key", 400, "'text'"),
        (COMMAND_PATH, [], "key", 400, "JSON object"),
        ("/api/datasets/1/commands/unknown", None, "key", 404, "add_note"),
        ("/api/datasets/9/commands/add_note", None, "key", 409, "9"),
        ("/api/datasets/1/commands/fail", None, "key", 503, "database failed"),
    ],
)
def test_failed_command_has_a_status_code_and_a_message(
    api, path, arguments, key, status_code, message
):
    response = api.post_request(path, api.create_token(), arguments, **{"idempotency-key": key})
    assert response.status_code == status_code
    assert message in response.json()["error"]


def test_download_is_served_once(api):
    assert api.post_request(DOWNLOAD_PATH, api.create_token()).content == b"id\n"
    assert api.post_request(DOWNLOAD_PATH, api.create_token()).status_code == 404


def test_download_is_not_served_to_another_tab(api):
    token = api.state.signer.create_token(TokenClaims("another-tab", "analyst"))
    assert api.post_request(DOWNLOAD_PATH, token).status_code == 404


def test_socket_refuses_an_invalid_token(api, invalid_credentials):
    token, headers = invalid_credentials
    with api.connect_socket(**headers) as socket:
        send_subscription(socket, token)
        assert receive_close_code(socket) == CLOSE_UNAUTHENTICATED


@pytest.mark.parametrize("dataset_id", [1, None])
def test_socket_refuses_a_user_without_a_role(api, dataset_id):
    with api.connect_socket() as socket:
        send_subscription(socket, api.create_token("stranger"), dataset_id)
        assert receive_close_code(socket) == CLOSE_FORBIDDEN


def test_socket_refuses_a_foreign_origin(api):
    with (
        pytest.raises(WebSocketDisconnect) as refusal,
        api.connect_socket(origin="http://elsewhere.test"),
    ):
        pass
    assert refusal.value.code == CLOSE_FORBIDDEN


def test_socket_refuses_a_foreign_host(api):
    headers = {"host": "elsewhere.test", "origin": "http://elsewhere.test"}
    with pytest.raises(WebSocketDenialResponse) as refusal, api.connect_socket(**headers):
        pass
    assert refusal.value.status_code == 400


@pytest.mark.parametrize("text", ["not JSON", "[]", '{"type": "subscribe", "token": 1}'])
def test_socket_refuses_a_malformed_subscription(api, text):
    with api.connect_socket() as socket:
        socket.send_text(text)
        assert receive_close_code(socket) == CLOSE_INVALID_MESSAGE


def test_socket_pushes_the_changed_token_to_a_viewer(api, project):
    with api.connect_socket() as socket:
        send_subscription(socket, api.create_token("viewer"))
        old_tokens = socket.receive_json()["status"]["tokens"]
        add_note(None, project, {"text": "News"})
        new_tokens = socket.receive_json()["status"]["tokens"]
    assert [topic for topic in new_tokens if new_tokens[topic] != old_tokens[topic]] == ["notes"]


def test_socket_pushes_empty_tokens_when_its_dataset_is_deleted(api, sqlite_workspace):
    with api.connect_socket() as socket:
        send_subscription(socket, api.create_token())
        socket.receive_json()
        sqlite_workspace.datasets.delete_dataset(1)
        assert socket.receive_json()["status"] == {"tokens": {}}


def test_socket_closes_when_the_role_is_removed(api, sqlite_workspace):
    with api.connect_socket() as socket:
        send_subscription(socket, api.create_token())
        socket.receive_json()
        sqlite_workspace.admin.set_role("analyst", None)
        assert receive_close_code(socket) == CLOSE_FORBIDDEN


def test_socket_closes_on_sign_out(api):
    with api.connect_socket() as socket:
        send_subscription(socket, api.create_token())
        socket.receive_json()
        api.state.revoke_sign_in("sign-in")
        assert receive_close_code(socket) == CLOSE_UNAUTHENTICATED


def test_socket_renews_no_token_for_a_tab_without_a_streamlit_session(api):
    with api.connect_socket() as socket:
        token = api.create_token()
        api.state.signer.verify_token = lambda _: TokenClaims(api.tab.id, "analyst")
        api.state.signer.lifetime_seconds = 0.03
        send_subscription(socket, token)
        with pytest.raises(WebSocketDisconnect) as disconnect:
            while True:
                assert socket.receive_json()["type"] == "status"
    assert disconnect.value.code == CLOSE_UNAUTHENTICATED
