"""The routes under `/api`. Each checks the host, the origin, the token and the present role.

| route | least role | purpose |
|---|---|---|
| `WebSocket /changes` | viewer | pushes changes; see `changes.py` |
| `POST /datasets/ID/commands/NAME` | analyst | a write, acknowledged after its commit |
| `POST /downloads/ID` | analyst | the file that the tab has just exported, served once |
"""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial

import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route, WebSocketRoute

from wedge_core.errors import DatabaseUnavailableError, PermissionDeniedError, WedgeError
from wedge_core.ui.commands import COMMANDS, Command
from wedge_core.ui.server.changes import serve_changes
from wedge_core.ui.server.security import authenticate_token, require_same_origin
from wedge_core.ui.server.state import ServerState
from wedge_core.ui.server.status import build_undo_status
from wedge_core.ui.server.tokens import AuthenticationError, TokenClaims
from wedge_core.workspace.workspace import Workspace

type Responder = Callable[[Request, bytes, TokenClaims, Workspace], Response]

# The outbox retries 401 and 503. The first matching class applies.
_STATUS_CODES = {
    AuthenticationError: 401,
    PermissionDeniedError: 403,
    DatabaseUnavailableError: 503,
    WedgeError: 409,
}
_IDEMPOTENCY_KEY_PATTERN = re.compile(r"[\w-]{1,64}", re.ASCII)


def get_api_path() -> str:
    """Return the routes' common prefix, which includes `server.baseUrlPath`."""
    base_path = st.get_option("server.baseUrlPath").strip("/")
    return f"/{base_path}/api" if base_path else "/api"


def create_routes(
    state: ServerState, commands: Mapping[str, Command] = COMMANDS
) -> list[BaseRoute]:
    def create_post_route(path: str, respond: Responder) -> Route:
        return Route(path, partial(_handle_post, state, respond), methods=["POST"])

    routes = [
        WebSocketRoute("/changes", partial(serve_changes, state)),
        create_post_route(
            "/datasets/{dataset_id:int}/commands/{name}", partial(_run_command, commands)
        ),
        create_post_route("/downloads/{download_id}", partial(_send_download, state)),
    ]
    # Streamlit applies `server.allowedHosts` only to its own routes.
    allowed_hosts = [host.strip().lower() for host in st.get_option("server.allowedHosts")]
    host_check = Middleware(
        TrustedHostMiddleware, allowed_hosts=allowed_hosts or ["*"], www_redirect=False
    )
    return [Mount(get_api_path(), routes=routes, middleware=[host_check])]


async def _handle_post(state: ServerState, respond: Responder, request: Request) -> Response:
    """Authorize `request`, then call `respond(request, body, claims, workspace)` in a thread."""

    def authorize_and_respond(claims: TokenClaims, body: bytes) -> Response:
        workspace = state.get_workspace(claims.user_name)
        workspace.user.require_role("analyst")
        return respond(request, body, claims, workspace)

    try:
        require_same_origin(request.headers)
        token = request.headers.get("x-wedge-token", "")
        claims = authenticate_token(state, request.headers, token)
        return await run_in_threadpool(authorize_and_respond, claims, await request.body())
    except WedgeError as error:
        status_code = next(code for kind, code in _STATUS_CODES.items() if isinstance(error, kind))
        return JSONResponse({"error": str(error)}, status_code)
    except HTTPException as error:
        return JSONResponse({"error": error.detail}, error.status_code)


def _run_command(
    commands: Mapping[str, Command],
    request: Request,
    body: bytes,
    _claims: TokenClaims,
    workspace: Workspace,
) -> Response:
    key = request.headers.get("idempotency-key", "")
    if not _IDEMPOTENCY_KEY_PATTERN.fullmatch(key):
        raise HTTPException(400, "Idempotency-Key must be 1 to 64 letters, digits or hyphens.")
    name = request.path_params["name"]
    if name not in commands:
        raise HTTPException(404, f"Unknown command {name!r}. Choose from {sorted(commands)}.")
    project = workspace.open(request.path_params["dataset_id"]).with_idempotency_key(key)
    try:
        arguments = json.loads(body)
        if not isinstance(arguments, dict):
            raise TypeError("the body must be a JSON object")
        result = commands[name](workspace, project, arguments)
    except WedgeError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise HTTPException(400, f"Invalid arguments for {name!r}: {error!r}.") from error
    return JSONResponse({"result": result, **build_undo_status(project.desk())})


def _send_download(
    state: ServerState, request: Request, _body: bytes, claims: TokenClaims, _workspace: Workspace
) -> Response:
    tab = state.tabs.get(claims.tab_id)
    download = tab.downloads.pop(request.path_params["download_id"], None) if tab else None
    if download is None:
        raise HTTPException(404, "That download is no longer available. Export it again.")
    return Response(download.content, media_type="application/octet-stream")
