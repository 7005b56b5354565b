"""One Chromium and one app server with the fake ranker. Tests reuse the tabs of earlier ones."""

from contextlib import closing
from functools import partial

import pytest
from playwright.sync_api import sync_playwright

from tests.support.browser import (
    FAKE_RANKER_ENVIRONMENT,
    AppServer,
    Tab,
    add_trained_project,
    find_chromium,
    launch_chromium,
)
from wedge_core import Workspace


@pytest.fixture(scope="package")
def browser():
    """Package scope, because Playwright keeps an event loop running in the main thread."""
    with sync_playwright() as playwright:
        if not find_chromium(playwright):
            pytest.skip("no Chromium; install it or set WEDGE_CHROMIUM")
        # Compositing on an emulated GPU would double the work of every browser test.
        yield launch_chromium(playwright, "--disable-gpu-compositing")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with AppServer(
        tmp_path_factory.mktemp("app") / "home", **FAKE_RANKER_ENVIRONMENT
    ) as running_server:
        yield running_server


@pytest.fixture
def server_workspace(server, fake_ranker):
    """The owner's handle on the server's workspace, whose datasets are deleted afterwards."""
    with closing(Workspace(server.workspace_directory)) as workspace:
        yield workspace
        for record in workspace.datasets.list_records():
            workspace.datasets.delete_dataset(record.id)


@pytest.fixture
def create_project(server_workspace):
    """Return `create_project(name, dataset, groups=())`; see `add_trained_project`."""
    return partial(add_trained_project, server_workspace)


@pytest.fixture(scope="package")
def idle_tabs(browser):
    """The tabs that earlier tests have released. A new tab costs more than most tests."""
    return []


def take_idle_tab(idle_tabs, server):
    """Remove and return a tab that is loaded from `server`, else an unloaded one, else None."""
    for tab in idle_tabs:
        if tab.reset_server and not tab.reset_server.can_reset_tabs:  # It has stopped.
            tab.unload_page()
    for reset_server in (server, None):
        for tab in reversed(idle_tabs):
            if tab.reset_server is reset_server:
                idle_tabs.remove(tab)
                return tab
    return None


@pytest.fixture
def connect_tab(browser, idle_tabs, request):
    """Return `connect_tab(server, **options) -> Tab`, for a server of the test's own.

    The tab is one of `idle_tabs`. With `is_new=True` or `options`, it is new and is not reused:
    a test needs that if it leaves scripts or WebSocket routes in the page.
    The test fails after a script error, an external request or a traceback in the server's log.
    """
    tabs = []
    reusable_tabs = []
    log_offsets = {}
    failure_count = request.session.testsfailed

    def create_tab(server, is_new=False, **options):
        log_offsets.setdefault(server.log_path, server.log_path.stat().st_size)
        is_reusable = not (is_new or options)
        if is_reusable and (tab := take_idle_tab(idle_tabs, server)):
            tab.attach_server(server)
        else:
            tab = Tab(browser, server, **options)
        tabs.append(tab)
        if is_reusable:
            reusable_tabs.append(tab)
        return tab

    yield create_tab
    has_passed = request.session.testsfailed == failure_count
    for tab in reversed(tabs):
        if has_passed and tab in reusable_tabs and not tab.page.is_closed():
            tab.reset_page()
            tab.detach_server()
            idle_tabs.append(tab)
        else:
            tab.context.close()
    for tab in tabs:
        assert tab.external_requests == []
        assert tab.script_errors == []
    for log_path, offset in log_offsets.items():
        log = log_path.read_bytes()[offset:].decode()
        assert "Traceback" not in log, log


@pytest.fixture
def open_tab(server, server_workspace, connect_tab):
    """Like `connect_tab`, on the shared server by default. Tabs leave before datasets go."""

    def create_tab(server=server, **options):
        return connect_tab(server, **options)

    return create_tab


@pytest.fixture
def tab(open_tab, request):
    """Parametrize it indirectly with the options of the browser context."""
    return open_tab(**getattr(request, "param", {}))
