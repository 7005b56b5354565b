import io

import pandas as pd
import pytest

from tests.support.pages import (
    click_button,
    get_download,
    get_page_name,
    get_page_text,
    go_to_page,
    run_app,
)
from tests.support.review import open_as_analyst


@pytest.fixture
def colleague(app_workspace, app_project):
    return open_as_analyst(app_workspace, app_project, "ana")


@pytest.fixture
def disputed_ids(app_project, colleague):
    """Ten accounts in an open session: more than the page lists at once."""
    account_ids = app_project.dataset.accounts[:10].tolist()
    app_project.team.open_session("Monday")
    for account_id in account_ids:
        colleague.labelling.give_verdicts({account_id: "fraud"})
    app_project.labelling.give_verdicts(dict.fromkeys(account_ids, "cleared"))
    return account_ids


def get_disabled_flags(app):
    return [button.disabled for button in app.button if button.label == "Fraud"]


def test_opening_a_session_shows_its_link(open_page, app_project):
    app = open_page("team")
    app.text_input(key="session-name").set_value("Monday")
    app.selectbox(key="second-opinion-share").select(0.2)
    click_button(app, "Open the session")
    key, _ = app_project.desk().annotations.current_session
    assert "Monday, led by owner. Second opinions: one verdict in five." in get_page_text(app)
    assert app.code[0].value.endswith(f"/team?dataset={app_project.id}&session={key}")


def test_session_needs_a_name(open_page, app_project):
    app = click_button(open_page("team"), "Open the session")
    assert get_page_name(app) == "team"
    assert "name" in app.text[0].value
    assert app_project.desk().annotations.current_session is None


def test_open_work_excludes_accounts_with_a_verdict(open_page, app_project, colleague):
    account_ids = app_project.dataset.accounts[:3]
    app_project.team.open_session("Monday", 1.0)
    colleague.team.claim_work([f"account:{account_id}" for account_id in account_ids])
    colleague.labelling.give_verdicts({account_ids[0]: "fraud"})
    text = get_page_text(open_page("team"))
    assert "ana has claimed 2 pieces of work." in text
    assert "Waiting for a second opinion: 1 verdict." in text


def test_settled_row_keeps_its_position(open_page, app_project, disputed_ids):
    app = click_button(open_page("team"), "Fraud")
    assert get_disabled_flags(app) == [True] + [False] * 7
    assert f"{disputed_ids[0]} · now fraud\nFraud: ana. Cleared: owner." in get_page_text(app)
    assert len(app_project.desk().annotations.get_disagreements()) == 9


def test_row_settled_elsewhere_keeps_its_position(open_page, app_project, disputed_ids):
    app = open_page("team")
    app_project.team.settle_verdict(disputed_ids[1], "cleared")
    assert get_disabled_flags(run_app(app)) == [False, True] + [False] * 6


@pytest.mark.parametrize(
    "clear_rows",
    [
        lambda app: click_button(app, "Clear the settled ones"),
        lambda app: go_to_page(go_to_page(app, "cases"), "team"),
    ],
    ids=["button", "page change"],
)
def test_clearing_settled_rows_lists_further_disagreements(open_page, disputed_ids, clear_rows):
    app = clear_rows(click_button(open_page("team"), "Fraud"))
    assert get_disabled_flags(app) == [False] * 8
    assert disputed_ids[8] in get_page_text(app)


def test_only_the_lead_can_settle_or_close(open_page, disputed_ids):
    labels = {button.label for button in open_page("team", "analyst").button}
    assert "Card" in labels
    assert not labels & {"Fraud", "Cleared", "Close the session"}


def test_card_button_opens_the_account(open_page, disputed_ids):
    app = click_button(open_page("team"), "Card")
    assert get_page_name(app) == "account"
    assert disputed_ids[0] in str(app.query_params["id"])


def test_closed_session_has_a_summary(open_page, disputed_ids):
    app = click_button(open_page("team"), "Close the session")
    assert "Two people agreed in 0 of 10 comparisons" in get_page_text(app)
    _, content = get_download(click_button(app, "Excel"))
    labels = pd.read_excel(io.BytesIO(content), "Labels", engine="calamine")
    assert labels["person"].value_counts().to_dict() == {"ana": 10, "owner": 10}
