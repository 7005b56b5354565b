"""A real server and a real Chromium, for the browser tests and the page benchmark."""

import os
import re
import shutil
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.support.projects import add_prepared_project
from tests.support.servers import find_free_port
from tests.support.tab_reset import RESET_MESSAGE, RESET_PARAMETER
from tests.support.waiting import TIMEOUT_SECONDS, wait_until

ROOT_DIRECTORY = Path(__file__).parents[2]
STREAMLIT_COMMAND = (sys.executable, "-m", "streamlit", "run")
# The environment of a server with the fake ranker; see server_patches/sitecustomize.py.
FAKE_RANKER_ENVIRONMENT = {
    "PYTHONPATH": os.pathsep.join(
        [str(ROOT_DIRECTORY), str(Path(__file__).parent / "server_patches")]
    )
}
TIMEOUT_MILLISECONDS = 1000 * TIMEOUT_SECONDS
# The headless shell has no browser interface, which would cost a second of CPU for each context.
_CHROMIUM_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_CHROMIUM_FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)
# Streamlit sends an input from a timer, so the state is read after a frame and a timer.
_IS_IDLE_SCRIPT = """async () => {
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  if (!document.querySelector("[data-test-script-state=notRunning]")) return false;
  const bundle = await Promise.race([globalThis.wedgeBundle?.promise, null]);
  return bundle?.changeListener.isUpToDate ?? false;
}"""

# Streamlit reruns for the URL after a `popstate` event, as it does for the Back button.
_NAVIGATE_SCRIPT = """(url) => {
  history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
}"""
_CAN_RESET_SCRIPT = """async () => {
  const bundle = await Promise.race([globalThis.wedgeBundle?.promise, null]);
  const isShown = (selector) => document.querySelector(selector) !== null;
  return bundle?.outbox.commands.length === 0 && isShown(".stApp") && !isShown(".wg-alerts > *");
}"""
_CLEAR_STATE_SCRIPT = """async () => {
  const { viewState, outbox } = await wedgeBundle.promise;
  viewState.clear();
  outbox.acknowledgements.clear();
  for (const button of document.querySelectorAll(".stToast button")) button.click();
}"""

expect.set_options(timeout=TIMEOUT_MILLISECONDS)


def find_chromium(playwright):
    """Return the path of the system's Chromium, else of Playwright's own, else None."""
    candidates = [
        os.environ.get("WEDGE_CHROMIUM"),
        *map(shutil.which, _CHROMIUM_NAMES),
        playwright.chromium.executable_path,
    ]
    return next((path for path in candidates if path and Path(path).exists()), None)


def launch_chromium(playwright, *flags):
    return playwright.chromium.launch(
        executable_path=find_chromium(playwright), args=[*_CHROMIUM_FLAGS, *flags]
    )


class AppServer:
    """Context manager for the app's server process, on a free loopback port."""

    def __init__(
        self,
        workspace_directory,
        command=(*STREAMLIT_COMMAND, str(ROOT_DIRECTORY / "app.py")),
        **environment,
    ):
        self.workspace_directory = Path(workspace_directory)
        self.command = command
        self.environment = environment
        self.port = find_free_port()
        base_path = environment.get("STREAMLIT_SERVER_BASE_URL_PATH", "")
        self.url = f"http://127.0.0.1:{self.port}/{base_path}".rstrip("/")
        self.log_path = self.workspace_directory.with_name(f"server-{self.port}.log")
        self._health_url = f"{self.url}/_stcore/health"

    def __enter__(self):
        with self.log_path.open("a") as log_file:
            self.process = subprocess.Popen(
                [*self.command, f"--server.port={self.port}", "--server.headless=true"],
                env=os.environ | {"WEDGE_HOME": str(self.workspace_directory)} | self.environment,
                cwd=self.workspace_directory.parent,
                stdout=log_file,
                stderr=log_file,
            )
        try:
            wait_until(self._is_healthy, f"the server that logs to {self.log_path}", 120)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def can_reset_tabs(self):
        is_patched = self.environment.items() >= FAKE_RANKER_ENVIRONMENT.items()
        return is_patched and self.process.poll() is None and not hasattr(self, "provider_url")

    def restart(self):
        """Kill the process, as a crash would, and start another on the same port."""
        self.__exit__()
        self.__enter__()

    def _is_healthy(self):
        assert self.process.poll() is None, self.log_path.read_text()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), opener.open(self._health_url, timeout=5):
            return True
        return False


class Tab:
    """A browser tab on `server`, in a new browser context unless `context` is given.

    Attributes:
        script_errors: The page's uncaught exceptions.
        external_requests: The requests to any host but the server and its provider. The browser
            resolves no address but 127.0.0.1.
        rerun_request_count: The number of script runs that the page has asked Streamlit for.
        reset_server: The server whose scripts `reset_page` has left loaded, or None.
    """

    def __init__(self, browser, server, context=None, **context_options):
        default_options = {"viewport": {"width": 1440, "height": 900}}
        self.context = context or browser.new_context(**default_options | context_options)
        self.page = self.context.new_page()
        self.page.set_default_timeout(TIMEOUT_MILLISECONDS)
        self._listeners = []
        self.reset_server = None
        self.attach_server(server)

    def attach_server(self, server):
        """Start recording for `server`."""
        self.server = server
        self.script_errors = []
        self.external_requests = []
        self.rerun_request_count = 0
        self._run_state = "finished"
        own_urls = [server.url, getattr(server, "provider_url", server.url)]
        own_hosts = "|".join(re.escape(urlsplit(url).netloc) for url in own_urls)
        self._external_url_pattern = re.compile(f"^(?!blob:|data:|[a-z]+://({own_hosts})/)")
        self.add_listener("pageerror", lambda error: self.script_errors.append(str(error)))
        self.add_listener("websocket", self._observe_websocket)
        # A listener, because a route would disable the HTTP cache.
        self.add_listener("request", self._record_request)

    def detach_server(self):
        """Stop recording, and remove the routes and listeners that a test has added."""
        self.page.unroute_all(behavior="ignoreErrors")
        while self._listeners:
            self.page.remove_listener(*self._listeners.pop())

    def reset_page(self):
        """Discard the tab's state in the browser and on the server, but keep the scripts loaded.

        Loading them takes longer than most tests. If a reset is impossible, unload the page.
        """
        if self.reset_server is self.server:
            return
        self.page.mouse.up()
        if not (self.server.can_reset_tabs and self.page.evaluate(_CAN_RESET_SCRIPT)):
            self.unload_page()
            return
        self.wait_for_idle()
        self.page.evaluate(_NAVIGATE_SCRIPT, f"{self.server.url}/?{RESET_PARAMETER}=1")
        self.expect_text(RESET_MESSAGE)
        self.wait_for_idle()
        self.page.evaluate(_CLEAR_STATE_SCRIPT)
        self.reset_server = self.server

    def unload_page(self):
        """Discard the page and its sign-in, but keep the renderer process and the HTTP cache."""
        self.reset_server = None
        self.page.evaluate("try { sessionStorage.clear(); } catch {}")
        self.page.goto("about:blank")
        self.context.clear_cookies()

    def add_listener(self, event, handler):
        """Like `page.on`, until `detach_server`."""
        self._listeners.append((event, handler))
        self.page.on(event, handler)

    def open(self, path=""):
        """Open `path` with a new `TabState`. A page that `reset_page` left is not loaded again."""
        if self.reset_server is self.server:
            self.reset_server = None
            self.page.evaluate(_NAVIGATE_SCRIPT, f"{self.server.url}/{path}")
        else:
            self.load_page(path)

    def load_page(self, path=""):
        self.reset_server = None
        self.page.goto(f"{self.server.url}/{path}")

    def sign_in(self, name, path=""):
        self.open(path)
        self.click_button("Sign in")
        self.fill_field("Login", name)
        self.page.wait_for_url(f"{self.server.url}/**")

    def get_page_link(self, title):
        if title not in ("Embeddings", "Admin"):
            return self.page.get_by_test_id("stTopNavLink").filter(has_text=title)
        # Until the menu has measured itself, it also shows a section called "10 more".
        sections = self.page.get_by_test_id("stTopNavSection").filter(visible=True)
        expect(sections).to_have_text(["More"])
        sections.click()
        return self.page.get_by_test_id("stTopNavDropdownLink").filter(has_text=title)

    def go_to_page(self, title):
        self.get_page_link(title).click()
        self.wait_for_idle()

    def wait_for_idle(self):
        """Wait until every requested script run has finished and no pushed change is pending."""

        def is_idle():
            if self._run_state != "finished":
                self.page.wait_for_timeout(1)  # Playwright delivers frames only during its calls.
                return False
            return self.page.evaluate(_IS_IDLE_SCRIPT) and self._run_state == "finished"

        wait_until(is_idle, "the page to become idle")

    def get_button(self, name):
        return self.page.get_by_role("button", name=name).filter(visible=True).first

    def click_button(self, name):
        self.get_button(name).click()

    def send_second_click(self):
        """Click where the mouse is, as the second half of a slow double click."""
        self.page.mouse.down(click_count=2)
        self.page.mouse.up(click_count=2)

    def select_radio(self, option):
        self.page.get_by_role("radio", name=option, exact=True).filter(visible=True).first.click()
        self.wait_for_idle()

    def expect_text(self, text):
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def fill_field(self, label, text, press_enter=True):
        field = self.page.get_by_label(label, exact=True).filter(visible=True).first
        field.fill(text)
        field.press("Enter" if press_enter else "Tab")

    def select_option(self, label, option):
        combobox = self.page.get_by_role("combobox", name=label).first
        combobox.scroll_into_view_if_needed()
        option_element = self.page.get_by_role("option", name=option).first

        def click_option():
            # The list closes if its container is still moving.
            if not option_element.is_visible():
                combobox.click()
            with suppress(PlaywrightTimeoutError):
                option_element.click(timeout=3000)
                return True
            return False

        self.wait_for_idle()
        wait_until(click_option, f"the option {option!r} of {label!r}")
        self.wait_for_idle()

    def expect_selected(self, label, pattern):
        combobox = self.page.get_by_role("combobox", name=label).first
        expect(combobox).to_have_value(re.compile(pattern))

    def download_file(self, locator):
        """Click `locator`, and return the path of the file that the browser saves."""
        with self.page.expect_download() as download_info:
            locator.click()
        return Path(download_info.value.path())

    def get_map_positions(self, points):
        """Convert `points`, of shape (n, 2) in map coordinates, to window coordinates."""
        map_element = self.page.locator(".wg-map[data-drawn]")
        box = map_element.locator("canvas").last.bounding_box()
        positions = map_element.evaluate(
            "(map, points) => points.map((point) => map.wedgeView.camera.toScreen(...point))",
            np.asarray(points).tolist(),
        )
        return np.array(positions) + np.array([box["x"], box["y"]])

    def get_node_position(self, name):
        """Return the window coordinates of the network node `name`, once the layout is stable."""
        network = self._get_network()
        network.scroll_into_view_if_needed()
        box = network.locator("canvas").bounding_box()
        position = network.evaluate(
            """({ wedgeView: { network, data } }, name) => {
              const { id } = data.nodes.find((node) => node.name === name);
              return network.canvasToDOM(network.getPosition(id));
            }""",
            name,
        )
        return position["x"] + box["x"], position["y"] + box["y"]

    def get_node_names(self):
        return self._get_network().evaluate(
            "({ wedgeView }) => wedgeView.data.nodes.map((node) => node.name)"
        )

    def drag_lasso(self, outline, modifier_key=None):
        mouse = self.page.mouse
        mouse.move(*outline[0])
        if modifier_key:
            self.page.keyboard.down(modifier_key)
        mouse.down()
        for vertex in [*outline[1:], outline[0]]:
            mouse.move(*vertex, steps=2)
        mouse.up()
        if modifier_key:
            self.page.keyboard.up(modifier_key)

    def _get_network(self):
        return self.page.locator(".wg-network[data-settled=yes]").filter(visible=True)

    def _record_request(self, request):
        if self._external_url_pattern.match(request.url):
            self.external_requests.append(request.url)

    def _observe_websocket(self, websocket):
        if self._external_url_pattern.match(websocket.url):
            self.external_requests.append(websocket.url)
        elif "/_stcore/stream" in websocket.url:
            self._run_state = "finished"
            websocket.on("framesent", self._record_sent_frame)
            websocket.on("framereceived", self._record_received_frame)

    def _record_sent_frame(self, frame):
        if BackMsg.FromString(frame).HasField("rerun_script"):
            self.rerun_request_count += 1
            self._run_state = "requested"

    def _record_received_frame(self, frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("new_session"):
            self._run_state = "running"
        elif message.HasField("script_finished") and self._run_state == "running":
            is_interrupted = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
            self._run_state = "requested" if is_interrupted else "finished"


def get_bounding_outline(positions, margin=6):
    """Return the corners of the rectangle that encloses `positions` with `margin` pixels."""
    left, top = np.min(positions, axis=0) - margin
    right, bottom = np.max(positions, axis=0) + margin
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def add_trained_project(workspace, name, dataset, groups=()):
    """Add a prepared project with automatic retraining off, and train it if there are `groups`."""
    project = add_prepared_project(workspace, dataset, name)
    if groups:
        project.labelling.add_groups(groups)
        project.train()
    return project
