"""An app server that requires sign-in, with a real OpenID provider on loopback."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support.browser import FAKE_RANKER_ENVIRONMENT, AppServer
from tests.support.servers import PROVIDER_DIRECTORY, find_free_port, run_process

_WEDGE_COMMAND = (sys.executable, "-c", "from wedge_core.cli.main import main; main()")
_CLIENT_SECRET = "the-client-secret"
_COOKIE_SECRET = "the-cookie-secret-which-is-quite-long"


@contextmanager
def run_server_with_sign_in(workspace_directory, public_url=None, **environment):
    """Start `wedge app` with the fake ranker, and a provider.

    Yields:
        The `AppServer`, which has a `provider_url`.
    """
    if not shutil.which("node") or not (PROVIDER_DIRECTORY / "node_modules").is_dir():
        pytest.skip("no OpenID provider; run `python -m tests.support.install`")
    provider_port = find_free_port()
    secrets_path = workspace_directory.with_name(f"secrets-{provider_port}.toml")
    command = [*_WEDGE_COMMAND, "app", f"--secrets.files={secrets_path}"]
    server = AppServer(workspace_directory, command, **FAKE_RANKER_ENVIRONMENT, **environment)
    server.provider_url = f"http://127.0.0.1:{provider_port}"
    server.environment["WEDGE_PUBLIC_URL"] = public_url or server.url
    redirect_uri = f"{public_url or server.url}/oauth2callback"
    secrets_path.write_text(
        f"""[auth]
        redirect_uri = "{redirect_uri}"
        cookie_secret = "{_COOKIE_SECRET}"
        client_kwargs = {{ prompt = "login" }}
        client_id = "wedge"
        client_secret = "{_CLIENT_SECRET}"
        server_metadata_url = "{server.provider_url}/.well-known/openid-configuration"
        """
    )
    provider_command = ["node", PROVIDER_DIRECTORY / "provider.js", provider_port, redirect_uri]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with run_process(provider_command, provider_port, **streams), server:
        yield server
    log = server.log_path.read_text()
    assert not any(text in log for text in ("Traceback", _CLIENT_SECRET, _COOKIE_SECRET)), log
