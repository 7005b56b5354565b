import pytest
from playwright.sync_api import expect

from tests.support.samples import get_small_payments
from tests.support.waiting import wait_until
from wedge_core.data.labels import Group

pytestmark = pytest.mark.browser


@pytest.fixture
def project(create_project):
    dataset = get_small_payments()
    return create_project("payments", dataset, [Group("Ring", tuple(dataset.accounts[:6]))])


def type_paper_steps(tab, step_count):
    """Leave the focus in the field, without Enter."""
    tab.open("training")
    tab.page.get_by_text("Train with other settings").click()
    tab.select_option("Model", "The paper's")
    tab.page.get_by_label("Steps", exact=True).fill(str(step_count))


def test_double_clicks_train_once_with_the_typed_steps_and_approve_once(tab, project):
    type_paper_steps(tab, 7)
    tab.get_button("Train once with these").dblclick()
    tab.expect_text("The paper model")
    tab.get_button("Approve this run").dblclick(delay=200)
    expect(tab.get_button("Withdraw approval")).to_be_visible()
    tab.wait_for_idle()
    latest_run, _ = project.desk().list_runs()
    assert (latest_run.config.epochs, latest_run.is_approved) == (7, True)


def test_training_survives_a_reload_and_can_be_cancelled(tab, project):
    type_paper_steps(tab, 100_000)
    tab.click_button("Train once with these")
    expect(tab.get_button("Cancel")).to_be_visible()
    tab.page.reload()
    # Each progress report redraws the chart, during which the old one is briefly still there.
    script = """Math.max(0, ...[...document.querySelectorAll(".js-plotly-plot")].map(
      (chart) => chart._fullData?.find(({ name }) => name === "deviation")?.x.length ?? 0))"""
    step_count = wait_until(lambda: tab.page.evaluate(script), "the loss curve")
    wait_until(lambda: tab.page.evaluate(script) > step_count, "a longer loss curve")
    expect(tab.page.get_by_test_id("stPlotlyChart")).to_have_count(1)
    tab.click_button("Cancel")
    expect(tab.get_button("Retrain")).to_be_visible()
    assert [run.number for run in project.desk().list_runs()] == [1]
