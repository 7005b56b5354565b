"""The whole investigation, with the real model: a sample, a lasso, a run and a verdict."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.browser import AppServer, get_bounding_outline
from tests.support.waiting import wait_until

pytestmark = pytest.mark.browser


@pytest.fixture
def server(sqlite_workspace):
    """The server as users run it, without the patches of the shared one."""
    with AppServer(sqlite_workspace.directory) as running_server:
        yield running_server


def test_lasso_leads_to_a_verdict_that_survives_a_restart(
    connect_tab, server, sqlite_workspace, marketplace
):
    tab = connect_tab(server)
    page = tab.page
    tab.open()
    tab.expect_text("Point at a group.")
    tab.click_button("Load marketplace")
    page.wait_for_selector(".wg-map[data-drawn]")
    page.get_by_text("Auto", exact=True).click()
    project = sqlite_workspace.open("Marketplace reviews (sample)")
    wait_until(lambda: not project.desk().auto_retrain, "Auto is off")

    ring = marketplace.get_ring_indices("ring 1")
    positions = tab.get_map_positions(project.desk().get_embedding().points[ring])
    distances = np.linalg.norm(positions - np.median(positions, 0), axis=1)
    tab.drag_lasso(get_bounding_outline(positions[np.argsort(distances)[: len(ring) // 2]], 1))
    tab.expect_text("accounts selected")
    tab.fill_field("Name", "First ring")
    tab.click_button("Save as suspicious")
    tab.expect_text("1 group")
    (group,) = project.desk().groups
    unlabeled_ring_ids = set(marketplace.get_ids(ring)) - set(group.members)
    assert group.name == "First ring"
    assert len(unlabeled_ring_ids) >= 5

    tab.click_button("Retrain")
    tab.expect_text(re.compile(r"Run 1 · [CG]PU"))
    tab.go_to_page("Groups")
    tab.expect_text("at least half of the blame")
    assert set(group.members) <= set(tab.get_node_names())

    tab.go_to_page("Queue")
    tab.select_option("Group", "Outside my groups")
    expect(page.locator(".wg-list")).not_to_contain_text("in a group")
    queue_ids = page.locator(".wg-line b").all_inner_texts()
    assert len(unlabeled_ring_ids & set(queue_ids[:10])) >= 3  # other rings compete for these ranks
    assert marketplace.is_bad[marketplace.dataset.find_account_indices(queue_ids[:20])].all()
    page.locator(".wg-line").first.click()
    page.keyboard.press("f")
    expect(page.locator(".wg-line .wg-badge").first).to_have_text("fraud")
    tab.click_button("Export")
    export = pd.read_csv(tab.download_file(page.locator(".st-key-download-queue-csv button")))
    assert export["id"].tolist() == queue_ids
    assert export["verdict"][0] == "fraud"

    page.goto("about:blank")
    server.restart()
    tab.open("queue")  # a deep link as the server's first request
    tab.expect_text("1 group · 1 verdict")
    tab.expect_text("Ranked by run 1")
    tab.select_option("Status", "Fraud")
    expect(page.locator(".wg-line b")).to_have_text([queue_ids[0]])
    tab.go_to_page("Groups")
    tab.expect_selected("Group", "First ring")
