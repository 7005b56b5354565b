"""The WebSocket that pushes changes to one tab. assets/components/listener.js is its client.

| sender | message | meaning |
|---|---|---|
| browser | `subscribe {token, datasetId}` | first message; a null `datasetId` is the workspace |
| server | `status {status}` | the present `Status`, sent whenever it changes |
| server | `outage {message}` | the database failed; the server retries |
| server | `token {token}` | a replacement, well before the last one expires |
| browser | `waitForIdle` | the browser needs a rerun |
| server | `idle {renderId}` | no script run is pending, and this was the last render |

Streamlit aborts a script run when a newer rerun request arrives, and a click that the aborted run
had not yet handled is lost. The browser cannot tell whether its last input still awaits a run, so
it asks with `waitForIdle`, and reruns only if there has been no input since it asked.
"""

import asyncio
from contextlib import suppress
from typing import Any

import anyio
from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect
from streamlit.runtime import Runtime
from streamlit.runtime.app_session import AppSession

from wedge_core.errors import DatabaseUnavailableError, PermissionDeniedError, WedgeError
from wedge_core.ui.server.security import authenticate_token, require_same_origin
from wedge_core.ui.server.state import ServerState
from wedge_core.ui.server.status import (
    Status,
    build_project_status,
    build_workspace_status,
    update_progress,
)
from wedge_core.ui.server.tokens import AuthenticationError, TokenClaims
from wedge_core.workspace.jobs import JobKey, JobState
from wedge_core.workspace.project import Project

CLOSE_UNAUTHENTICATED = 4401
CLOSE_FORBIDDEN = 4403
CLOSE_INVALID_MESSAGE = 4400

_SUBSCRIBE_TIMEOUT_SECONDS = 30
_OUTAGE_RETRY_SECONDS = 1.0
_PUSH_INTERVAL_SECONDS = 0.05
_SOCKET_DRAIN_SECONDS = 0.005


async def serve_changes(state: ServerState, websocket: WebSocket) -> None:
    """Return once the browser disconnects; a handler that lingers blocks the server's shutdown."""
    try:
        require_same_origin(websocket.headers)
    except PermissionDeniedError:
        await websocket.close(CLOSE_FORBIDDEN)
        return
    await websocket.accept()
    close_code = None
    try:
        token, dataset_id = await _receive_subscription(websocket)
        claims = authenticate_token(state, websocket.headers, token)
        await _Subscription(state, websocket, claims, dataset_id).serve_messages()
    except* WebSocketDisconnect:
        pass
    except* AuthenticationError:
        close_code = CLOSE_UNAUTHENTICATED
    except* PermissionDeniedError:
        close_code = CLOSE_FORBIDDEN
    except* _InvalidMessageError:
        close_code = CLOSE_INVALID_MESSAGE
    if close_code:
        with suppress(WebSocketDisconnect, RuntimeError):  # The browser may have closed it first.
            await websocket.close(close_code)


class _InvalidMessageError(Exception):
    pass


async def _receive_subscription(websocket: WebSocket) -> tuple[str, int | None]:
    try:
        async with asyncio.timeout(_SUBSCRIBE_TIMEOUT_SECONDS):
            message = await websocket.receive_json()
    except (TimeoutError, KeyError, ValueError) as error:
        raise _InvalidMessageError from error
    match message:
        case {"type": "subscribe", "token": str(token), "datasetId": int() | None as dataset_id}:
            return token, dataset_id
    raise _InvalidMessageError


class _Subscription:
    """One authenticated connection. It reads the database only after a notification."""

    def __init__(
        self, state: ServerState, websocket: WebSocket, claims: TokenClaims, dataset_id: int | None
    ) -> None:
        self._state = state
        self._websocket = websocket
        self._claims = claims
        self._dataset_id = dataset_id
        self._loop = asyncio.get_running_loop()
        self._changed_sources = {"database"}
        self._has_changes = asyncio.Event()
        self._is_idle_requested = asyncio.Event()
        self._push_lock = asyncio.Lock()
        self._project: Project | None = None
        self._job_states: list[tuple[JobKey, JobState]] = []
        self._status: Status = {"tokens": {}}
        self._last_message: dict[str, Any] = {}

    async def serve_messages(self) -> None:
        """Run until a task raises, at the latest with `WebSocketDisconnect`."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._receive_requests)
            tasks.start_soon(self._push_changes)
            tasks.start_soon(self._answer_idle_requests)
            tasks.start_soon(self._renew_tokens)

    async def _receive_requests(self) -> None:
        while (await self._websocket.receive())["type"] != "websocket.disconnect":
            self._is_idle_requested.set()
        raise WebSocketDisconnect

    async def _push_changes(self) -> None:
        def record_sign_out() -> None:
            self._notify_change("database")

        while True:
            try:
                workspace = await run_in_threadpool(self._state.get_workspace, None)
                break
            except WedgeError as error:
                await self._send_if_changed({"type": "outage", "message": str(error)})
                await asyncio.sleep(_OUTAGE_RETRY_SECONDS)
        unsubscribe = workspace.subscribe(self._notify_change)
        self._state.sign_out_callbacks.add(record_sign_out)
        self._state.start_warm_up()
        try:
            while True:
                await self._push_status()
                await asyncio.sleep(_PUSH_INTERVAL_SECONDS)
                await self._has_changes.wait()
        finally:
            self._state.sign_out_callbacks.discard(record_sign_out)
            unsubscribe()

    async def _answer_idle_requests(self) -> None:
        while True:
            await self._is_idle_requested.wait()
            self._is_idle_requested.clear()
            # An input that was sent earlier may be unread on Streamlit's socket.
            await asyncio.sleep(_SOCKET_DRAIN_SECONDS)
            if session := self._find_session():
                session.track_settling()
                await session.wait_until_settled()
            tab = self._state.tabs.get(self._claims.tab_id)
            render_id = tab.render_id if tab and session else None
            # The last render may be newer than the last push, which would look like a change.
            await self._push_status()
            await self._websocket.send_json({"type": "idle", "renderId": render_id})

    async def _renew_tokens(self) -> None:
        """Renew while the tab has a Streamlit session, which is what vouches for the user."""
        while True:
            await asyncio.sleep(self._state.signer.lifetime_seconds / 3)
            if self._find_session() is None:
                raise AuthenticationError("The tab's session has ended.")
            token = self._state.signer.create_token(self._claims)
            await self._websocket.send_json({"type": "token", "token": token})

    def _find_session(self) -> AppSession | None:
        tab = self._state.tabs.get(self._claims.tab_id)
        if tab is None or not Runtime.exists():
            return None
        return Runtime.instance().get_app_session(tab.session_id)

    def _notify_change(self, source: str) -> None:
        """Record a change of `source`, "database" or "jobs", from any thread."""

        def record_change() -> None:
            self._changed_sources.add(source)
            self._has_changes.set()

        with suppress(RuntimeError):  # The event loop is closed during shutdown.
            self._loop.call_soon_threadsafe(record_change)

    async def _push_status(self) -> None:
        async with self._push_lock:
            sources = self._changed_sources
            self._changed_sources = set()
            self._has_changes.clear()
            if not sources:
                return
            self._state.require_signed_in(self._claims)
            try:
                self._status = await run_in_threadpool(self._read_status, "database" in sources)
            except DatabaseUnavailableError as error:
                self._project = None
                self._loop.call_later(_OUTAGE_RETRY_SECONDS, self._notify_change, "database")
                await self._send_if_changed({"type": "outage", "message": str(error)})
            else:
                await self._send_if_changed({"type": "status", "status": self._status})

    async def _send_if_changed(self, message: dict[str, Any]) -> None:
        if message != self._last_message:
            self._last_message = message
            await self._websocket.send_json(message)

    def _read_status(self, has_database_changed: bool) -> Status:
        if self._project and not has_database_changed:
            job_statuses = self._project.get_job_statuses()
            job_states = [(job.key, job.state) for job in job_statuses]
            if job_states == self._job_states and any(job.is_active for job in job_statuses):
                return update_progress(self._status, job_statuses)
        self._project = None
        workspace = self._state.get_workspace(self._claims.user_name)
        workspace.user.require_role("viewer")
        if self._dataset_id is None:
            return build_workspace_status(workspace)
        try:
            project = workspace.open(self._dataset_id)
            snapshot = project.desk()
        except DatabaseUnavailableError, PermissionDeniedError:
            raise
        except WedgeError:  # The dataset is deleted or damaged; the rerun shows which.
            return {"tokens": {}}
        self._project = project
        self._job_states = [(job.key, job.state) for job in snapshot.job_statuses]
        return build_project_status(snapshot)
