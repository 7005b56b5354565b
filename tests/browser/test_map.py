import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.browser import FAKE_RANKER_ENVIRONMENT, AppServer, get_bounding_outline
from tests.support.projects import add_prepared_project
from tests.support.samples import get_small_payments
from tests.support.waiting import wait_until
from wedge_core.data.labels import Group
from wedge_core.review.selection import find_points_in_polygon
from wedge_core.review.suggestions import list_open_suggestions

pytestmark = pytest.mark.browser

DRAWN_MAP = ".wg-map[data-drawn]"


@pytest.fixture
def project(create_project):
    return create_project("payments", get_small_payments())


@pytest.fixture
def points(project):
    return project.desk().get_embedding().points


def open_map(tab):
    tab.open("map")
    tab.page.wait_for_selector(DRAWN_MAP)
    tab.wait_for_idle()


def get_view(tab):
    return tab.page.locator(DRAWN_MAP).evaluate("(map) => map.wedgeView.camera.view")


def get_map_array(tab, name):
    script = "(map, name) => Array.from(map.wedgeView.data[name])"
    return np.array(tab.page.locator(DRAWN_MAP).evaluate(script, name))


def save_group(tab, project):
    tab.click_button("Save as suspicious")
    tab.expect_text("Look here first")
    (group,) = project.desk().groups
    return group


def test_lasso_selects_and_shift_adds_and_alt_removes(tab, project, points):
    open_map(tab)
    positions = tab.get_map_positions(points)
    x, y = np.median(positions, 0).round()

    def drag_rectangle(left, right, modifier_key=None):
        corners = np.array([[x + left, y - 150], [x + right, y + 150]])
        tab.drag_lasso(get_bounding_outline(corners, 0), modifier_key)
        is_enclosed = ((positions > corners[0]) & (positions < corners[1])).all(1)
        assert is_enclosed.any()
        return is_enclosed

    # No step waits for the server, so gestures may reach it in one batch.
    is_selected = drag_rectangle(-80, 0)
    is_selected |= drag_rectangle(20, 80, "Shift")
    is_selected &= ~drag_rectangle(-30, 40, "Alt")
    tab.expect_text(f"{is_selected.sum():,} accounts selected")
    tab.page.get_by_label("Name", exact=True).press_sequentially("Typed without Enter")
    group = save_group(tab, project)
    assert set(group.members) == set(project.dataset.accounts[is_selected])
    assert group.name == "Typed without Enter"
    tab.click_button("Undo")
    wait_until(lambda: not project.desk().groups, "the group is removed")


def test_canvas_is_sharp_and_fits_the_window_and_names_the_hovered_account(
    open_tab, project, points
):
    tab = open_tab(device_scale_factor=2)
    open_map(tab)
    canvas = tab.page.locator(".wg-map canvas").first
    pixel_ratio = canvas.evaluate("(canvas) => canvas.width / canvas.clientWidth")
    assert pixel_ratio == pytest.approx(2, abs=0.01)
    box = canvas.bounding_box()
    assert box["y"] + box["height"] < 900
    leftmost = points[:, 0].argmin()
    tab.page.mouse.move(*tab.get_map_positions(points[[leftmost]])[0])
    expect(tab.page.locator(".wg-tip b")).to_have_text(project.dataset.accounts[leftmost])


def test_view_survives_recoloring_a_suggestion_and_another_page(tab, project):
    open_map(tab)
    mouse = tab.page.mouse
    mouse.move(400, 500)
    mouse.wheel(0, -1600)
    wait_until(lambda: get_view(tab)["zoom"] > 1.5, "the map is zoomed")
    zoomed_view = get_view(tab)
    mouse.down(button="right")
    mouse.move(500, 500, steps=3)
    mouse.up(button="right")
    view = get_view(tab)
    assert view["x"] < zoomed_view["x"]

    legend = tab.page.locator(".wg-map .wg-legend")
    feature = project.study.get_features().interpretable_features[0]
    tab.select_option("Colour by", f"Colour by feature: {feature.name}")
    expect(legend).not_to_contain_text("ranks high")
    feature_legend = legend.text_content()
    assert get_view(tab) == view

    tab.click_button("Show")
    wait_until(lambda: get_view(tab)["zoom"] == 1, "the suggestion is revealed")
    members = list_open_suggestions(project.desk())[0].finding.members
    assert set(project.dataset.accounts[members]) <= set(tab.get_node_names())
    tab.click_button("Back")
    wait_until(lambda: get_view(tab) == view, "the view is restored")

    tab.go_to_page("Groups")
    tab.expect_text("No groups yet")
    tab.go_to_page("Map")
    expect(legend).to_have_text(feature_legend)
    assert get_view(tab) == view


def test_forms_in_the_popover_select_accounts_and_upload_groups(tab, project, tmp_path):
    first, second = project.dataset.accounts[[3, 500]]
    open_map(tab)
    tab.click_button("More ways to group")
    label = "Account ids, one to a line or separated by commas"
    tab.fill_field(label, f"{first}, {second}", press_enter=False)
    tab.click_button("Select these accounts")
    tab.expect_text("2 accounts selected")

    group_file = tmp_path / "groups.csv"
    group_file.write_text(f"group,id\nfrom a file,{second}\n")
    tab.page.get_by_role("tab", name="File of groups").click()
    tab.page.locator("input[type=file]").set_input_files(group_file)
    tab.expect_text("groups.csv")
    tab.wait_for_idle()
    tab.click_button("Save these groups")
    assert wait_until(lambda: project.desk().groups) == [Group("from a file", (second,))]


def test_group_is_renamed_and_its_members_are_changed(tab, project):
    first, second, third = project.dataset.accounts[[3, 500, 900]]
    project.labelling.add_groups([Group("Ring", (first, second))])
    tab.open("groups")
    tab.click_button("Edit")
    tab.fill_field("Name", "Renamed", press_enter=False)
    tab.click_button("Save changes")
    tab.expect_selected("Group", "Renamed")
    tab.click_button("Change members")
    tab.expect_text("You are changing the members of “Renamed”")
    tab.fill_field("Search", third)
    tab.expect_text("3 accounts selected")
    wait_until(lambda: third in tab.get_node_names(), "the network shows the added account")
    tab.page.mouse.click(*tab.get_node_position(second))
    tab.page.locator(".wg-info").get_by_text("Drop").click()
    tab.expect_text("2 accounts selected")
    tab.click_button("Save changes")
    tab.expect_selected("Group", "Renamed · 2 accounts")
    assert project.desk().groups == [Group("Renamed", (first, third))]


def test_lasso_in_one_embedding_is_shown_in_all_and_can_be_saved(tab, project):
    tab.open("embeddings")
    plot_areas = tab.page.locator(".js-plotly-plot .nsewdrag")
    expect(plot_areas).to_have_count(2)
    expect(tab.page.locator(".legendtext", has_text="not marked")).to_have_count(2)
    tab.wait_for_idle()
    box = plot_areas.first.bounding_box()
    corners = np.array([[0.1, 0.1], [0.7, 0.7]]) * [box["width"], box["height"]]
    tab.drag_lasso(get_bounding_outline(corners + np.array([box["x"], box["y"]]), 0))
    tab.expect_text("accounts selected")
    expect(tab.page.locator(".legendtext", has_text="selected")).to_have_count(2)
    tab.click_button("Save as suspicious")
    wait_until(lambda: project.desk().groups, "the group is saved")


def test_downsampled_map_selects_all_accounts_and_fills_in_on_zoom(connect_tab, sqlite_workspace):
    snapshot = add_prepared_project(sqlite_workspace).desk()
    points = snapshot.get_embedding().points
    top_account = snapshot.ranking.order[0]
    with AppServer(
        sqlite_workspace.directory, WEDGE_MAP_POINTS="200", **FAKE_RANKER_ENVIRONMENT
    ) as server:
        tab = connect_tab(server)
        open_map(tab)
        assert len(get_map_array(tab, "x")) <= 200
        assert get_map_array(tab, "pointCounts").sum() == 1000
        assert get_map_array(tab, "colorIndices").max() == 24

        square = np.array([[0.2, 0.2], [0.8, 0.2], [0.8, 0.8], [0.2, 0.8]])
        tab.drag_lasso(get_bounding_outline(tab.get_map_positions(square), 0))
        tab.expect_text("accounts selected")
        selected_count = wait_until(lambda: len(get_map_array(tab, "selectedX")))
        assert selected_count == pytest.approx(len(find_points_in_polygon(points, square)), abs=6)
        assert selected_count > 200

        tab.page.locator(DRAWN_MAP).evaluate(
            "(map, [x, y]) => map.wedgeView.setView({x, y, zoom: 12})", points[top_account].tolist()
        )
        wait_until(lambda: get_map_array(tab, "pointCounts").max() == 1, "all points are sent")
        nearby = np.flatnonzero(np.abs(points - points[top_account]).max(1) < 0.04)
        assert set(nearby) <= set(get_map_array(tab, "accountIndices"))
        tab.page.mouse.click(*tab.get_map_positions([points[top_account]])[0].tolist())
        tab.expect_text("1 account selected")
        tab.expect_text(snapshot.dataset.accounts[top_account])
