import pytest

from tests.support.datasets import load_dataset
from tests.support.pages import click_button, find_button, get_page_text
from tests.support.projects import add_prepared_project
from tests.unit.analysis.leakage.ledger import VERDICTS, build_accounts, build_events, build_status

pytestmark = pytest.mark.slow
EVIDENCE = "20 of 20 confirmed frauds and 5.3% of the other accounts have x1 = suspended."


@pytest.fixture
def project(app_workspace):
    dataset = load_dataset(build_events(), build_accounts(x1=build_status()))
    project = add_prepared_project(app_workspace, dataset)
    project.labelling.import_verdicts(VERDICTS)
    project.train()
    return project


def test_confirmation_can_be_taken_back(project, open_page):
    app = open_page("training")
    assert EVIDENCE in get_page_text(app)
    click_button(app, "Yes, use it")
    assert EVIDENCE not in get_page_text(app)
    assert project.desk().is_stale
    click_button(app, "Take back")
    assert EVIDENCE in get_page_text(app)


def test_column_is_left_out_with_one_click(project, app_workspace, open_page):
    click_button(open_page("training"), "No, leave it out")
    assert app_workspace.open(project.id).version.dataset_filter.ignore == ("x1",)


def test_viewer_sees_the_notice_in_the_queue_and_cannot_decide(project, open_page):
    app = open_page("queue", "viewer")
    assert EVIDENCE in get_page_text(app)
    assert find_button(app, "Yes, use it").disabled
    assert find_button(app, "No, leave it out").disabled
