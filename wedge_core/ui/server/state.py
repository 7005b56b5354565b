"""The state that one server process shares between script runs and routes."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from weakref import WeakValueDictionary

from wedge_core.analysis.warmup import warm_up_kernels
from wedge_core.errors import CancelledError
from wedge_core.filesystem import get_workspace_directory
from wedge_core.ui.server.sign_outs import SignOutRegistry
from wedge_core.ui.server.tokens import AuthenticationError, TokenClaims, TokenSigner
from wedge_core.ui.tab_state import TabState
from wedge_core.workspace.workspace import Workspace


class ServerState:
    """Thread-safe.

    Attributes:
        tabs: The live tabs by id. Their Streamlit sessions own them.
        sign_out_callbacks: Called from any thread after a sign-out.
    """

    def __init__(
        self, workspace: Workspace | None = None, signer: TokenSigner | None = None
    ) -> None:
        self.signer = signer or TokenSigner()
        self.tabs: WeakValueDictionary[str, TabState] = WeakValueDictionary()
        self.sign_out_callbacks: set[Callable[[], None]] = set()
        self._workspace = workspace
        self._workspace_lock = threading.Lock()
        directory = workspace.directory if workspace else get_workspace_directory()
        self._sign_outs = SignOutRegistry(directory / "sign-outs")
        self._is_serving = False
        self._warm_up_thread: threading.Thread | None = None

    def get_workspace(self, user_name: str | None) -> Workspace:
        """Return the handle of `user_name`, or the owner's for None.

        The workspace is opened on first use, so that a failure appears on the page and is retried.
        """
        with self._workspace_lock:
            if self._workspace is None:
                self._workspace = Workspace()
        return self._workspace if user_name is None else self._workspace.for_user(user_name)

    def revoke_sign_in(self, sign_in_id: str) -> None:
        """End the sign-in in every tab. An open Streamlit session never rereads its cookie."""
        self._sign_outs.add_sign_in(sign_in_id)
        for callback in list(self.sign_out_callbacks):
            callback()

    def is_revoked(self, sign_in_id: str | None) -> bool:
        return sign_in_id is not None and sign_in_id in self._sign_outs

    def require_signed_in(self, claims: TokenClaims) -> None:
        if self.is_revoked(claims.sign_in_id):
            raise AuthenticationError("You have signed out. Sign in again.")

    def start_warm_up(self) -> None:
        """Import and compile the libraries once, while the first user is still choosing data.

        Call this on the event loop.
        """
        if self._is_serving and self._warm_up_thread is None:
            self._warm_up_thread = threading.Thread(target=self._warm_up, name="warm-up")
            self._warm_up_thread.start()

    @asynccontextmanager
    async def manage_lifespan(self, _app: object) -> AsyncIterator[None]:
        """Stop the background work when the server shuts down."""
        self._is_serving = True
        try:
            yield
        finally:
            self._is_serving = False
            if self._workspace is not None:
                await asyncio.to_thread(self._workspace.close)

    def _warm_up(self) -> None:
        def raise_if_stopped(_stage: str, _progress: float) -> None:
            if not self._is_serving:
                raise CancelledError

        import_module("pyvis.network")
        with suppress(CancelledError):
            warm_up_kernels(progress=raise_if_stopped)
