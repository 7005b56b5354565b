"""The outbox, Undo and the account table on a blank page, with a fake `fetch` and no server."""

import pytest
from playwright.sync_api import expect

from wedge_core.ui.components import read_bundle_sources, read_script

pytestmark = pytest.mark.browser

# Each request stays in `requests` until the test calls its `respond(status, body)`.
_SETUP_SCRIPT = """async (bundleSource) => {
  window.importSource = (source) =>
    import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
  window.requests = [];
  window.triggers = [];
  window.fetch = (path, { body }) => new Promise((resolve) => {
    const respond = (status, json) => resolve(Response.json(json, { status }));
    requests.push({ path, args: JSON.parse(body), respond });
  });
  window.WebSocket = class { close() {} };
  (await importSource(bundleSource)).default();
  Object.assign(window, await wedgeBundle.promise);
  outbox.constructor.RETRY_DELAY_MILLISECONDS = 0;
  let renderId = 0;
  window.applyRender = (userName, datasetId) => changeListener.applyRender(
    { renderId: ++renderId, apiPath: "", token: "token", userName, datasetId }, () => {},
  );
  applyRender("ana", 1);
}"""
_MOUNT_SCRIPT = """async ([source, data]) => (await importSource(source)).default({
  data,
  parentElement: document.querySelector(".stApp"),
  setTriggerValue: (name, value) => triggers.push(value),
})"""
_SEND_VERDICT_SCRIPT = "getVerdictHistory(1).sendVerdict([{ id: 'a', rank: 1 }], 'fraud')"


@pytest.fixture
def page(browser):
    with browser.new_page() as blank_page:
        blank_page.set_content("<div class='stApp'></div>")
        blank_page.evaluate(_SETUP_SCRIPT, read_bundle_sources())
        yield blank_page


def mount_component(page, name, **data):
    page.evaluate(_MOUNT_SCRIPT, [read_script(name), {"datasetId": 1, "canWrite": True, **data}])


def mount_table(page, account_ids):
    columns = {
        "id": list(account_ids),
        "rank": list(range(1, len(account_ids) + 1)),
        "verdict": [""] * len(account_ids),
    }
    mount_component(
        page,
        "account_table",
        subject="ring",
        columns=[{"name": name, "title": name, "values": v} for name, v in columns.items()],
        actions=[{"label": "Drop", "isPermitted": True}],
        hasVerdictButtons=True,
    )


def wait_for_request(page, index):
    page.wait_for_function(f"requests.length > {index}")
    return page.evaluate(f"(({{ path, args }}) => ({{ path, args }}))(requests[{index}])")


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_retried_command_keeps_its_dataset(page):
    page.evaluate("void outbox.send('give_verdicts', {}, 'Fraud for a')")
    page.evaluate("applyRender('ana', 2); requests[0].respond(503, {})")
    assert wait_for_request(page, 1)["path"] == "/datasets/1/commands/give_verdicts"


def test_command_is_not_retried_as_another_user(page):
    page.evaluate(_SEND_VERDICT_SCRIPT)
    page.evaluate("applyRender('bo', 1); requests[0].respond(401, {})")
    expect(page.get_by_text("Not saved: Fraud for a. Someone else has signed in")).to_be_visible()
    assert page.evaluate("requests.length") == 1


def test_undo_waits_for_a_pending_verdict_and_takes_that_back(page):
    mount_component(page, "undo_button", status={"revision": 3, "undoableChange": {"revision": 3}})
    page.evaluate(_SEND_VERDICT_SCRIPT)
    click_button(page, "Undo")
    assert page.evaluate("requests.length") == 1
    response = {"result": {"revision": 4}, "revision": 4, "undoableChange": {"revision": 4}}
    page.evaluate("(response) => requests[0].respond(200, response)", response)
    assert wait_for_request(page, 1)["args"] == {"change": {"revision": 4}}


def test_buttons_send_the_ticks_on_screen_after_the_rows_are_reordered(page):
    mount_table(page, "abcd")
    page.get_by_label("Tick a", exact=True).click()
    page.get_by_label("Tick c").click(modifiers=["Shift"])
    mount_table(page, "dcba")
    page.get_by_label("Tick b").click()
    click_button(page, "Drop")
    assert page.evaluate("triggers") == [{"label": "Drop", "ids": ["c", "a"]}]
    click_button(page, "id")  # Sorts by id.
    click_button(page, "Fraud")
    expected_accounts = [{"id": "a", "rank": 4}, {"id": "c", "rank": 2}]
    assert wait_for_request(page, 0)["args"]["accounts"] == expected_accounts
    expect(page.get_by_role("status")).to_have_text("0 ticked:")


def test_tick_all_includes_rows_that_are_not_yet_in_the_document(page):
    account_ids = [f"a{number}" for number in range(250)]
    mount_table(page, account_ids)
    expect(page.locator("tbody tr")).to_have_count(100)
    page.get_by_label("Tick all").click()
    click_button(page, "Drop")
    assert page.evaluate("triggers[0].ids") == account_ids
