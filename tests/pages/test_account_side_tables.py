import pytest

from tests.support.pages import get_component_data, run_app
from tests.support.projects import add_prepared_project
from tests.support.side_tables import CHARGEBACKS, LOGINS, load_with_sides

pytestmark = pytest.mark.slow


@pytest.fixture
def app(app_workspace, open_page):
    tables = {"chargebacks": CHARGEBACKS.replace("stolen", "<b>stolen"), "logins": LOGINS}
    add_prepared_project(app_workspace, load_with_sides(tables).dataset)
    return open_page("account", id="ann")


def test_card_shows_side_rows_as_text(app):
    html = get_component_data(app, "card")["html"]
    assert "new device_id d9. 10 minutes later" in html
    assert "reason &lt;b&gt;stolen" in html


def test_timeline_lists_events_and_side_rows(app):
    app.session_state["account-view"] = "Timeline"
    entries = run_app(app).dataframe[0].value["entry"]
    assert set(entries) == {"sent", "received", "logins", "chargebacks"}
