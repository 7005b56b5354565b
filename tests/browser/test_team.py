"""Several users at work on one dataset."""

import re
from contextlib import closing

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.support.browser import add_trained_project, get_bounding_outline
from tests.support.samples import get_small_payments
from tests.support.sign_in import run_server_with_sign_in
from tests.support.waiting import wait_until
from wedge_core import Workspace
from wedge_core.data.labels import Group

pytestmark = pytest.mark.browser


def test_repeated_clicks_settle_one_disagreement(tab, create_project, server):
    project = create_project("payments", get_small_payments())
    account_ids = project.dataset.accounts[:3].tolist()
    project.labelling.give_verdicts(dict.fromkeys(account_ids, "cleared"))
    with closing(Workspace(server.workspace_directory, "colleague")) as workspace:
        workspace.open(project.id).labelling.give_verdicts(dict.fromkeys(account_ids, "fraud"))
    tab.open("team")
    tab.expect_text("Open now: 3")
    tab.wait_for_idle()
    box = tab.get_button("Fraud").bounding_box()
    position = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    tab.page.mouse.dblclick(*position)
    tab.expect_text("Open now: 2")
    tab.page.mouse.click(*position)  # Too late to count as part of the double click.
    tab.wait_for_idle()
    assert sorted(project.desk().verdicts.values()) == ["fraud", "unsure", "unsure"]


@pytest.mark.oidc
@pytest.mark.postgres
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_three_users_converge_on_the_same_state(workspace, database_url, connect_tab, fake_ranker):
    """tests/integration/test_team_session.py has the same session on both databases."""
    ids = get_small_payments().accounts
    groups = [Group("First", tuple(ids[:8]))]
    project = add_trained_project(workspace, "Payments", get_small_payments(), groups)
    project.set_auto_retrain(True)
    user_names = [f"{name}@example.org" for name in ("ana", "bo", "cy")]
    for user_name in user_names:
        workspace.admin.set_role(user_name, "analyst")
    with run_server_with_sign_in(workspace.directory, WEDGE_DATABASE_URL=database_url) as server:
        tabs = [connect_tab(server) for _ in user_names]
        ana, bo, cy = tabs
        join_session(ana, {"bo": bo, "cy": cy})
        claimed_ids = check_drafts_survive_pushed_changes(project, ana, bo, cy)
        check_conflicting_edit_keeps_the_draft(project, cy)

        cy.go_to_page("Queue")
        cy.expect_text("Why it ranks here")
        assert not set(claimed_ids) & set(cy.page.locator(".wg-line b").all_inner_texts())
        cy.page.locator(".wg-line").first.click()
        ana.click_button("Save as suspicious")
        bo.page.keyboard.press("c")
        cy.page.keyboard.press("f")
        expect(cy.page.locator(".wg-line .wg-badge").first).to_have_text("fraud")
        cy.open(f"account?id={claimed_ids[0]}")
        cy.click_button("Cleared")
        cy.expect_text("Verdicts disagree")
        ana.go_to_page("Team")
        ana.expect_text("Fraud: bo@example.org. Cleared: cy@example.org.")
        ana.click_button("Fraud")
        ana.expect_text("Open now: none")
        ana.click_button("Close the session")

        for tab in tabs:
            summary = tab.page.locator(".wg-summary")
            expect(summary).to_have_text("Payments · 3 groups · 3 verdicts")
        ana.expect_text("Two people agreed in 0 of 1 comparison")
        with ana.download_file(ana.get_button("Excel")).open("rb") as file:
            labels = pd.read_excel(file, "Labels", engine="calamine")
        assert labels["person"].value_counts()[user_names].tolist() == [2, 2, 3]
        snapshot = project.desk()
        group_names = [group.name for group in snapshot.groups]
        assert group_names == ["Cy's name", "From a command", "Half a na"]
        assert snapshot.verdicts[claimed_ids[0]] == "fraud"
        assert snapshot.verdicts[claimed_ids[1]] == "cleared"
        wait_until(lambda: not project.desk().is_stale, "a run on the final labels")


def join_session(lead_tab, tabs_by_login):
    lead_tab.sign_in("ana", "team")
    lead_tab.fill_field("Session name", "Monday")
    link = lead_tab.page.locator("code", has_text="session=").inner_text()
    for login, tab in tabs_by_login.items():
        tab.sign_in(login, link.removeprefix(f"{tab.server.url}/"))
        tab.expect_text("Monday, led by ana@example.org")


def check_drafts_survive_pushed_changes(project, ana, bo, cy):
    """Let `bo` work while `ana` and `cy` have unsaved input. Return the ids that `bo` claims."""
    ana.go_to_page("Map")
    points = project.desk().get_embedding().points[:1]
    ana.drag_lasso(get_bounding_outline(ana.get_map_positions(points), 25))
    selection_text = ana.page.get_by_text(re.compile(r"accounts? selected")).inner_text()
    ana.page.get_by_title("Zoom in").click()
    ana.page.get_by_label("Name", exact=True).press_sequentially("Half a na")
    cy.go_to_page("Groups")
    cy.page.get_by_label("Note", exact=True).press_sequentially("Half a tho")

    bo.go_to_page("Queue")
    bo.click_button("Claim the next 10")
    expect(bo.page.locator(".wg-badge", has_text="yours")).to_have_count(10)
    claimed_ids = bo.page.locator(".wg-line b").all_inner_texts()[:10]
    bo.page.keyboard.press("f")
    project.labelling.add_groups([Group("From a command", tuple(project.dataset.accounts[20:25]))])
    for tab in (ana, cy):
        tab.expect_text("2 groups · 1 verdict")
        tab.expect_text(re.compile(r"Run [2-9] · CPU(?!.*have changed)"))

    ana.expect_text(selection_text)
    assert ana.page.locator(".wg-map").evaluate("(map) => map.wedgeView.camera.view.zoom") == 1.6
    expect(ana.page.get_by_label("Name", exact=True)).to_have_value("Half a na")
    expect(cy.page.get_by_label("Note", exact=True)).to_have_value("Half a tho")
    cy.expect_selected("Group", "First")
    cy.click_button("Add note")
    cy.expect_text("cy@example.org,")
    return claimed_ids


def check_conflicting_edit_keeps_the_draft(project, tab):
    tab.click_button("Edit")
    tab.page.get_by_label("Name", exact=True).fill("Cy's name")
    snapshot = project.desk()
    key, group = next(iter(snapshot.annotations.groups.items()))
    project.labelling.edit_group(key, Group("Renamed", group.members), snapshot.revision)
    tab.expect_selected("Group", "Renamed")
    tab.click_button("Save changes")
    tab.expect_text("changed this group meanwhile")
    tab.click_button("Save changes")
    tab.expect_selected("Group", "Cy's name")


def test_click_in_the_same_task_as_typing_a_note_is_rendered(tab, create_project):
    dataset = get_small_payments()
    create_project("payments", dataset, [Group("g", tuple(dataset.accounts[:4]))])
    tab.open("groups")
    field = tab.page.get_by_label("Note", exact=True)
    field.click()
    tab.wait_for_idle()
    # Streamlit sends all changes of one task as one request, for the first one's fragment.
    field.evaluate(
        """(input, button) => {
          document.execCommand("insertText", false, "A draft");
          queueMicrotask(() => {
            input.blur();
            queueMicrotask(() => button.click());
          });
        }""",
        tab.page.get_by_role("radio", name="Timeline").element_handle(),
    )
    expect(tab.page.get_by_text("Click to inspect")).to_have_count(0)
    expect(field).to_have_value("A draft")


def test_buttons_apply_to_the_ticks_at_the_time_of_the_click(tab, create_project):
    dataset = get_small_payments()
    ids = dataset.accounts[:4].tolist()
    project = create_project("payments", dataset, [Group("g", tuple(ids))])
    tab.open("groups")
    for account_ids, label in ((ids[:2], "Fraud"), (ids[1:3], "Drop")):
        for account_id in account_ids:
            tab.page.get_by_label(f"Tick {account_id}", exact=True).click()
        tab.click_button(label)
        # The verdicts reorder the rows, which would move the next tick's row under the pointer.
        wait_until(lambda: len(project.desk().verdicts) == 2, "both verdicts")
        expect(tab.page.get_by_text("2 verdicts").first).to_be_visible()
        tab.wait_for_idle()
    expect(tab.page.locator(".wg-account-table tbody tr")).to_have_count(2)
    assert set(project.desk().groups[0].members) == {ids[0], ids[3]}
    assert set(wait_until(lambda: project.desk().verdicts, "the verdict")) == set(ids[:2])
