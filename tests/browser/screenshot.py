"""Take the README's screenshot: `python -m tests.browser.screenshot FILE`."""

import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.browser import AppServer, Tab, launch_chromium


def save_screenshot(path):
    with (
        tempfile.TemporaryDirectory() as directory,
        sync_playwright() as playwright,
        AppServer(Path(directory, "home")) as server,
    ):
        tab = Tab(launch_chromium(playwright), server)
        tab.open()
        tab.click_button("Load payments")
        tab.page.wait_for_selector(".wg-map[data-drawn]")
        tab.click_button("Show")
        tab.get_node_names()
        tab.page.mouse.move(900, 30)
        tab.page.get_by_test_id("stTooltipContent").wait_for(state="hidden")
        tab.wait_for_idle()
        tab.page.screenshot(path=path, animations="disabled")


if __name__ == "__main__":
    save_screenshot(sys.argv[1])
