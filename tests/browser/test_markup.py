"""Ids, names and notes are rendered as text on every page and in the report."""

from contextlib import closing
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import wedge_core
from wedge_core.data.labels import Group
from wedge_core.workspace.annotations import Case

pytestmark = pytest.mark.browser

# Relative URLs, so that a failure of this test requests nothing but the test's own server.
MARKUP_IDS = [
    "**x**",
    "![](/markup-x)",
    "<a href=x>x</a>",
    "<img src=/markup-y>",
    "=1+1",
    "'); --",
    "`[x](y)`",
    "9007199254740993",
]
_, MARKDOWN_IMAGE, HTML_LINK, HTML_IMAGE, *_ = MARKUP_IDS
ALL_MARKUP = " ".join(MARKUP_IDS)
RENDERED_MARKUP_SELECTOR = (
    "img[src*='/markup-'], a[href='x'], a[href='y'], a[href*='/markup-'], "
    "strong:text-is('x'), svg a"
)


def build_dataset(kind):
    rng = np.random.default_rng(0)
    rows = [
        (source, target, 5, 100 + rng.random()) for source in MARKUP_IDS for target in MARKUP_IDS
    ]
    rows += [
        (f"u{rng.integers(400)}", f"u{rng.integers(300)}", rng.integers(1, 6), rng.uniform(0, 365))
        for _ in range(1500)
    ]
    value_column = "rating" if kind == "reviews" else "amount"
    events = pd.DataFrame(rows, columns=["from", "to", value_column, "time"])
    events["text"] = np.where(events["from"].isin(MARKUP_IDS), ALL_MARKUP, events["to"])
    accounts = pd.DataFrame(
        {
            "id": [*MARKUP_IDS, "u1", "u2"],
            MARKDOWN_IMAGE: [9] * 8 + [1, 2],
            HTML_IMAGE: range(10),
            "device": [HTML_IMAGE] * 9 + ["own"],
            "kind": [MARKDOWN_IMAGE] * 8 + [HTML_LINK, HTML_IMAGE],
        }
    )
    return wedge_core.load(events, accounts, kind=kind).dataset


@pytest.fixture(params=["reviews", "transactions"])
def project(request, create_project, server):
    groups = [Group(ALL_MARKUP, tuple(MARKUP_IDS), note=ALL_MARKUP)]
    project = create_project(ALL_MARKUP, build_dataset(request.param), groups)
    case_key = project.labelling.save_case(Case(ALL_MARKUP, MARKUP_IDS))
    for subject in (f"case:{case_key}", f"account:{MARKDOWN_IMAGE}"):
        project.labelling.add_note(subject, ALL_MARKUP)
    project.labelling.give_verdicts({MARKDOWN_IMAGE: "unsure"})
    project.team.open_session(ALL_MARKUP)
    for user_name, verdict in (("ana", "fraud"), (MARKDOWN_IMAGE, "cleared")):
        with closing(wedge_core.Workspace(server.workspace_directory, user_name)) as workspace:
            colleague = workspace.open(project.id)
            colleague.labelling.give_verdicts({MARKDOWN_IMAGE: verdict})
            if user_name == MARKDOWN_IMAGE:
                colleague.team.claim_work([f"case:{case_key}"])
    return project


def check_no_markup(tab):
    tab.wait_for_idle()
    # Streamlit shows a skeleton while it loads the code of an element.
    expect(tab.page.get_by_test_id("stSkeleton")).to_have_count(0)
    assert tab.page.locator(RENDERED_MARKUP_SELECTOR).count() == 0
    assert tab.page.get_by_test_id("stException").count() == 0


def check_every_view(tab):
    check_no_markup(tab)
    for radio in tab.page.get_by_role("radiogroup", name="View").get_by_role("radio").all()[1:]:
        radio.click()
        check_no_markup(tab)


def test_user_text_is_never_rendered_as_markup(tab, open_tab, project):
    page = tab.page
    tab.open(f"account?dataset={project.id}&id={quote(MARKDOWN_IMAGE)}")
    expect(page.locator(".wg-card .title")).to_have_text(MARKDOWN_IMAGE)
    expect(page.locator(".wg-card .note")).to_have_text(ALL_MARKUP)
    page.mouse.click(*tab.get_node_position(HTML_IMAGE))
    expect(page.locator(".wg-info b")).to_have_text(HTML_IMAGE)
    assert tab.get_button("Undo").get_attribute("title").startswith("Take back:")
    check_every_view(tab)

    tab.go_to_page("Map")
    tab.fill_field("Search", f"no {ALL_MARKUP}")
    tab.expect_text("No account's id")
    check_no_markup(tab)
    tab.select_option("Colour by", "Colour by group")
    expect(page.locator(".wg-map .wg-legend")).to_contain_text(ALL_MARKUP)
    tab.fill_field("Search", HTML_LINK)
    tab.expect_text("1 account selected")
    check_no_markup(tab)

    tab.go_to_page("Queue")
    expect(page.locator(".wg-line").first).to_be_visible()
    assert set(MARKUP_IDS) - {MARKDOWN_IMAGE} <= set(page.locator(".wg-line b").all_inner_texts())
    check_no_markup(tab)
    titles = ["Groups", "Training", "Data", "Cases"]
    if project.dataset.kind == "transactions":  # These three show the same text for either kind.
        titles = ["Embeddings", "Team", "Admin", *titles]
    for title in titles:
        tab.go_to_page(title)
        check_every_view(tab)

    report = tab.download_file(tab.get_button("Report")).read_text()
    page = open_tab().page
    page.set_content(report)
    expect(page.locator("h1")).to_have_text(f"Case: {ALL_MARKUP}")
    assert set(page.locator(".title").all_inner_texts()) == set(MARKUP_IDS)
    expect(page.locator("a, img, script, link")).to_have_count(0)
