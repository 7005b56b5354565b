import io

import numpy as np
import pandas as pd
import pytest

from tests.support.pages import (
    click_button,
    get_component_data,
    get_download,
    get_page_text,
    get_tab_state,
    go_to_page,
    run_app,
)
from tests.support.review import get_top_ids
from wedge_core.data.labels import Group


@pytest.fixture
def top_ids(app_project):
    return get_top_ids(app_project, 100)


def get_queue_ids(app):
    return [row["id"] for row in get_component_data(app, "queue")["rows"]]


def move_cursor(app, position):
    """Set the state that the component's cursor event sets."""
    state = get_tab_state(app).version_state["queue"]
    state.cursor = position
    state.is_started = True
    run_app(app)


def open_popover(app, key):
    app.session_state[key] = True
    return run_app(app)


def train_on(project, account_ids):
    project.labelling.add_groups([Group("", tuple(account_ids))])
    project.train()


def test_unsupervised_ranking_is_labeled(open_page, top_ids):
    app = open_page("queue")
    assert get_queue_ids(app) == top_ids[:50]
    assert "Unsupervised ranking" in get_page_text(app)


def test_cards_around_the_cursor_are_prefetched(open_page, top_ids):
    app = open_page("queue")
    move_cursor(app, 10)
    cards = get_component_data(app, "queue")["cards"]
    assert [card["position"] for card in cards] == list(range(9, 17))
    assert top_ids[10] in cards[1]["html"]


def test_current_card_shows_a_new_note(open_page, app_project, top_ids):
    app = open_page("queue")
    app_project.labelling.add_note(f"account:{top_ids[0]}", "Called them")
    assert "Called them" in get_component_data(run_app(app), "queue")["cards"][0]["html"]


def test_newer_run_is_offered_without_reordering(open_page, app_project, top_ids):
    app = open_page("queue")
    app_project.labelling.give_verdicts({top_ids[0]: "fraud"})
    train_on(app_project, top_ids[90:])
    assert get_queue_ids(run_app(app)) == top_ids[:50]
    assert "1 of these 50 has a verdict" in get_page_text(app)
    click_button(app, "Switch to run 1")
    assert "Ranked by run 1. 0 of these 50" in get_page_text(app)
    assert get_queue_ids(app) == get_top_ids(app_project, 51)[1:]


def test_unsupervised_ranking_is_offered_after_the_last_label_is_undone(
    open_page, app_project, top_ids
):
    train_on(app_project, top_ids[90:])
    app = open_page("queue")
    app_project.labelling.undo_change()
    app_project.runs.start_training()
    app_project.jobs.wait_for_jobs()
    click_button(run_app(app), "Switch to the unsupervised ranking")
    assert get_queue_ids(app) == top_ids[:50]


def test_finished_list_offers_the_next_accounts(open_page, app_project, top_ids):
    app = open_page("queue")
    run_app(app.number_input(key="queue-top-k").set_value(2).root)
    app_project.labelling.give_verdicts({top_ids[0]: "fraud", top_ids[1]: "cleared"})
    assert "Done: 1 fraud." in get_page_text(run_app(app))
    assert get_queue_ids(click_button(app, "Next 2")) == top_ids[2:4]


def test_streak_without_fraud_points_to_the_newer_run(open_page, app_project, top_ids):
    app = open_page("queue")
    app_project.labelling.give_verdicts(dict.fromkeys(top_ids[:10], "cleared"))
    train_on(app_project, top_ids[90:])
    assert "No fraud in the last 10" in get_page_text(run_app(app))


def test_folding_keeps_accounts_that_have_a_verdict(open_page, app_project, top_ids):
    app = open_page("queue")
    app_project.labelling.give_verdicts({top_ids[0]: "fraud"})
    run_app(app.toggle(key="queue-fold-rings").set_value(True).root)
    data = get_component_data(app, "queue")
    assert set(get_queue_ids(app)) == set(top_ids[:50])
    assert any(row["ring"] for row in data["rows"])
    assert data["cursor"] == 1


def test_feature_filter_limits_the_rows(open_page, app_project):
    app = open_page("queue")
    selectbox = app.selectbox(key="queue-feature")
    run_app(selectbox.select_index(selectbox.options.index("transfers sent")).root)
    run_app(app.select_slider[0].set_range("2", "3").root)
    sent_counts = np.bincount(app_project.study.event_index.source, minlength=1000)
    order = app_project.desk().ranking.order
    expected_indices = order[np.isin(sent_counts[order], (2, 3))][:50]
    assert len(expected_indices) > 0
    assert get_queue_ids(app) == app_project.dataset.accounts[expected_indices].tolist()


def test_empty_result_shows_a_notice(open_page, app_project):
    app = open_page("queue")
    run_app(app.selectbox(key="queue-status").select("fraud").root)
    assert "No account passes these filters" in get_page_text(app)


@pytest.mark.parametrize(("is_started", "first_position"), [(True, 0), (False, 1)])
def test_only_a_started_list_survives_a_page_change(
    open_page, app_project, top_ids, is_started, first_position
):
    app = open_page("queue")
    run_app(app.number_input(key="queue-top-k").set_value(20).root)
    if is_started:
        move_cursor(app, 3)
    go_to_page(app, "team")
    app_project.labelling.give_verdicts({top_ids[0]: "fraud"})
    go_to_page(app, "queue")
    assert get_queue_ids(app) == top_ids[first_position : first_position + 20]


def test_batch_claim_starts_at_the_cursor(open_page, app_project, top_ids):
    app_project.team.open_session("Monday")
    app = open_page("queue")
    move_cursor(app, 5)
    click_button(app, "Claim the next 10")
    assignees = get_component_data(app, "queue")["assignees"]
    assert assignees[:16] == [None] * 5 + ["yours"] * 10 + [None]


def test_viewer_cannot_write(open_page, app_project):
    assert not get_component_data(open_page("queue", "viewer"), "queue")["canWrite"]


@pytest.mark.parametrize(
    ("decision_count", "expected"), [(1, "too few labels to tell"), (25, "In the last 20")]
)
def test_progress_shows_the_hit_rate(open_page, app_project, top_ids, decision_count, expected):
    ranks = {account_id: rank for rank, account_id in enumerate(top_ids[:decision_count], 1)}
    app_project.labelling.give_verdicts(dict.fromkeys(ranks, "fraud"), ranks)
    app = open_popover(open_page("queue"), "queue-progress")
    assert expected in get_page_text(app)
    assert len(app.get("plotly_chart")) == 2


def test_export_has_the_rows_on_screen(open_page, top_ids):
    app = open_popover(open_page("queue"), "queue-export")
    run_app(app.button(key="download-queue-csv").click().root)
    file_name, content = get_download(app)
    assert file_name == "queue.csv"
    assert pd.read_csv(io.BytesIO(content), dtype=str)["id"].tolist() == top_ids[:50]
