"""Fixtures that run the pages in AppTest, with the fake ranker."""

import pytest

from tests.support.pages import create_app, run_app, sign_in_as
from tests.support.projects import add_prepared_project
from wedge_core.ui.server.security import is_sign_in_configured
from wedge_core.ui.server.state import ServerState


@pytest.fixture(autouse=True)
def skip_component_discovery(monkeypatch):
    """Each AppTest would scan every installed distribution for components. Wedge uses none."""
    monkeypatch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", list)


@pytest.fixture
def app_workspace(fake_ranker, sqlite_workspace):
    """The empty workspace that the app uses, as its owner."""
    return sqlite_workspace


@pytest.fixture
def app_project(app_workspace):
    """The prepared small payments sample, with no run and with automatic retraining off."""
    return add_prepared_project(app_workspace)


@pytest.fixture
def server_state(app_workspace, monkeypatch):
    # AppTest sends no Host header, which would make every request count as remote.
    monkeypatch.setattr(
        "wedge_core.ui.authentication.is_local_request", lambda _: not is_sign_in_configured()
    )
    return ServerState(app_workspace)


@pytest.fixture
def open_page(app_workspace, server_state):
    """Return `open_page(name, role=None, **query) -> AppTest`.

    With `role`, the user is ROLE@example.org, who is signed in and has that role.
    """

    def open_app_page(name, role=None, **query):
        app = create_app(server_state, name)
        app.query_params.update({key: str(value) for key, value in query.items()})
        if role:
            app_workspace.admin.set_role(f"{role}@example.org", role)
            sign_in_as(app, f"{role}@example.org")
        return run_app(app)

    return open_app_page
