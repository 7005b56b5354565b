"""The account card and the network component."""

import re
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browser import get_bounding_outline
from tests.support.waiting import wait_until
from wedge_core.data.labels import Group

pytestmark = pytest.mark.browser


@pytest.fixture
def ring_ids(payments):
    """A ring's ids by money at stake: a mule is first, and the collector last."""
    ring = payments.get_ring_indices("mule fan-in 3")
    return payments.get_ids(ring[np.argsort(payments.study.event_index.exposure[ring])])


@pytest.fixture
def project(create_project, payments):
    return create_project("payments", payments.dataset)


@pytest.fixture
def page(tab, project, ring_ids):
    tab.open(f"account?id={ring_ids[0]}")
    expect(tab.page.locator(".wg-card .title")).to_have_text(ring_ids[0])
    return tab.page


def read_network(page, expression):
    """Evaluate the JavaScript `expression`, in which `view` is the `NetworkView`."""
    network = page.locator(".wg-network[data-settled=yes]")
    return network.evaluate(f"({{ wedgeView: view }}) => {expression}")


def test_expansion_keeps_positions_is_exported_and_can_be_undone(tab, page, ring_ids):
    first_position = "view.network.getPosition(view.data.nodes[0].id)"
    initial_names = tab.get_node_names()
    initial_position = read_network(page, first_position)
    page.mouse.dblclick(*tab.get_node_position(ring_ids[-1]))
    wait_until(lambda: len(tab.get_node_names()) > len(initial_names), "the expansion")
    assert read_network(page, first_position) == pytest.approx(initial_position, abs=1)
    graph = nx.read_graphml(tab.download_file(tab.get_button("GraphML")))
    assert {label for _, label in graph.nodes("label")} == set(tab.get_node_names())
    assert tab.download_file(tab.get_button("PNG")).read_bytes().startswith(b"\x89PNG")
    tab.click_button("Back")
    wait_until(lambda: tab.get_node_names() == initial_names, "the undo")


def test_money_trace_replaces_a_path_and_follows_the_period(tab, page, ring_ids, payments):
    distant_id = payments.get_ids(payments.get_ring_indices("cycle 1"))[0]
    tab.fill_field("Path to", distant_id)
    tab.expect_text(re.compile(rf"\d links: {ring_ids[0]} — .* — {distant_id}"))
    tab.click_button("Where to?")
    tab.expect_text("could have gone on")
    wait_until(lambda: distant_id not in tab.get_node_names(), "the trace")
    assert ring_ids[-1] in tab.get_node_names()
    edge_count = read_network(page, "view.data.edges.length")
    page.get_by_role("slider").last.press("Home")
    tab.expect_text("sent nothing in this period")
    wait_until(lambda: read_network(page, "view.data.edges.length") < edge_count, "fewer edges")


def test_zoom_and_positions_survive_a_page_change(tab, page, ring_ids):
    layout = "[view.network.getScale(), view.network.getPositions()]"
    initial_scale, positions = read_network(page, layout)
    page.mouse.move(*tab.get_node_position(ring_ids[0]))
    page.mouse.wheel(0, -200)
    wait_until(lambda: read_network(page, layout)[0] > initial_scale, "the zoom")
    scale, _ = read_network(page, layout)
    tab.go_to_page("Team")
    tab.go_to_page("Account")
    assert read_network(page, layout) == [scale, positions]


def test_note_card_link_and_lasso(tab, page, project, ring_ids):
    collector_id = ring_ids[-1]
    tab.fill_field("Note", "Called them")
    expect(page.locator(".wg-card .note")).to_have_text(["Called them"])
    assert project.desk().verdicts == {}  # The typed C is not a verdict key.
    page.locator(".wg-card [data-account]", has_text=collector_id).click()
    expect(page).to_have_url(re.compile(f"id={collector_id}"))
    expect(page.locator(".wg-card .title")).to_have_text(collector_id)
    tab.wait_for_idle()
    tab.drag_lasso(get_bounding_outline([tab.get_node_position(collector_id)], 8), "Shift")
    tab.expect_text("1 account selected")


def test_labels_in_a_dense_network_do_not_overlap(tab, project, ring_ids):
    project.labelling.add_groups([Group("Mules", tuple(ring_ids))])
    tab.open("groups")
    assert len(tab.get_node_names()) > 30
    boxes = wait_until(lambda: read_network(tab.page, "view.labelBoxes"), "the labels")
    assert len(boxes) > 10
    for first, second in combinations(boxes, 2):
        assert any(
            first[axis] >= second[axis] + second[size] or second[axis] >= first[axis] + first[size]
            for axis, size in (("x", "width"), ("y", "height"))
        )
