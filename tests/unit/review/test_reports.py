import re

import pytest

from tests.support.samples import load_inline_study
from wedge_core.review import reports
from wedge_core.store.event_log import Entry
from wedge_core.workspace.snapshot import ReviewSnapshot

MARKUP = "<img src=x>"


@pytest.fixture(scope="module")
def study():
    return load_inline_study(" / ".join(f"{MARKUP},n{number},{number}" for number in range(1, 30)))


def render_report(result, account_count, **options):
    indices = result.ranking.order[:account_count]
    snapshot = ReviewSnapshot.from_result(result)
    return reports.render_report_html(snapshot, MARKUP, indices, MARKUP, **options).decode()


@pytest.mark.slow
def test_report_escapes_user_text_and_fetches_nothing(study):
    html = render_report(study.train(), 3, notes=[Entry({"text": MARKUP}, MARKUP, 0.0, 1)])
    assert "&lt;img src=x&gt;" in html
    assert not re.search("<(img|script|link|a) ", html)
    assert "default-src 'none'" in html


def test_report_is_truncated_to_the_card_limit(study, monkeypatch):
    monkeypatch.setattr(reports, "MAX_REPORT_CARDS", 2)
    html = render_report(study.train(), 5)
    assert html.count("<article") == 2
    assert "These are the first 2 of 5 accounts." in html


@pytest.mark.parametrize(
    ("groups", "expected"),
    [([], "Unsupervised: it uses no labels."), ([["n1", "n2"]], "The default model with seed 0")],
)
def test_report_describes_the_ranking(fake_ranker, study, groups, expected):
    assert expected in render_report(study.train(groups), 1)
