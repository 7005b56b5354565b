import numpy as np
import pytest

from tests.support.review import get_top_ids, open_as_analyst
from tests.support.samples import load_inline_study
from wedge_core.data.labels import Group
from wedge_core.review.cards import build_cards
from wedge_core.review.reports import render_card_html
from wedge_core.workspace.snapshot import ReviewSnapshot


def build_card(project, account_id):
    (card,) = build_cards(project.desk(), project.dataset.find_account_indices([account_id]))
    return card


@pytest.fixture
def colleague(sqlite_workspace, prepared_project):
    return open_as_analyst(sqlite_workspace, prepared_project, "ana")


@pytest.fixture
def account_id(prepared_project):
    return get_top_ids(prepared_project, 1)[0]


def test_cards_follow_the_order_of_the_indices(prepared_project):
    snapshot = prepared_project.desk()
    cards = build_cards(snapshot, snapshot.ranking.order[[2, 0]])
    assert [card.rank for card in cards] == [3, 1]


@pytest.mark.parametrize(
    ("label", "is_trained", "expected"),
    [
        ("fine", False, "In the looks-fine group “g”."),
        ("suspicious", False, "In the suspicious group “g”."),
        ("suspicious", True, "In the suspicious group “g”, with 100% of its blame among 1 member."),
    ],
)
def test_ties_name_own_groups(prepared_project, account_id, label, is_trained, expected):
    prepared_project.labelling.add_groups([Group("g", (account_id,), label)])
    if is_trained:
        prepared_project.train()
    assert build_card(prepared_project, account_id).ties == [expected]


def test_ties_name_linked_fraud_before_linked_groups(fake_ranker):
    chain = " / ".join(f"n{number},n{number + 1}" for number in range(30))
    study = load_inline_study(f"a,b / a,c / a,d / a,e / {chain}")
    result = study.train({"g": ["e", "n9"]}, verdicts=dict.fromkeys("bcd", "fraud"))
    (card,) = build_cards(
        ReviewSnapshot.from_result(result), study.dataset.find_account_indices(["a"])
    )
    assert card.ties == [
        "Closely tied to confirmed fraud: b, c and 1 more.",
        "Closely tied to 1 member of the suspicious group “g”.",
    ]


def test_remark_names_the_claiming_colleague(prepared_project, colleague, account_id):
    colleague.team.claim_work([f"account:{account_id}"])
    assert build_card(prepared_project, account_id).remark == "ana is working on this account."
    assert build_card(colleague, account_id).remark == ""


def test_remark_reports_a_disagreement(prepared_project, colleague, account_id):
    colleague.labelling.give_verdicts({account_id: "fraud"})
    prepared_project.labelling.give_verdicts({account_id: "cleared"})
    card = build_card(prepared_project, account_id)
    assert card.remark.startswith("Verdicts disagree")
    assert [entry.author for entry in card.history] == ["ana", "owner"]


def test_blind_verdict_and_notes_are_hidden_until_a_second_opinion(
    prepared_project, colleague, account_id
):
    def render_card(project):
        return render_card_html(project.desk(), build_card(project, account_id))

    colleague.labelling.give_verdicts({account_id: "fraud"}, blind=True)
    colleague.labelling.add_note(f"account:{account_id}", "obviously fraud")
    assert "waits, unseen" in render_card(colleague)
    assert "hidden until you give your own" in render_card(prepared_project)
    assert "fraud" not in render_card(prepared_project).lower()
    prepared_project.labelling.give_verdicts({account_id: "fraud"})
    assert "obviously fraud" in render_card(prepared_project)


@pytest.mark.slow
def test_supervised_card_names_the_detected_pattern(fake_ranker, payments):
    payments.study.get_detections()
    snapshot = ReviewSnapshot.from_result(payments.study.train(payments.sample_groups()))
    indices = [payments.get_ring_indices(name)[0] for name in ("mule fan-in 1", "landlord")]
    mule_card, landlord_card = build_cards(snapshot, np.array(indices))
    assert "passed on" in mule_card.pattern
    assert "passed on" in render_card_html(snapshot, mule_card)
    assert landlord_card.pattern == ""


@pytest.mark.parametrize("is_trained", [False, True])
def test_card_renders_three_to_five_reasons(prepared_project, account_id, is_trained):
    if is_trained:
        prepared_project.labelling.add_groups([Group("g", tuple(get_top_ids(prepared_project, 8)))])
        prepared_project.train()
    html = render_card_html(prepared_project.desk(), build_card(prepared_project, account_id))
    assert 3 <= html.count('<div class="reason ') <= 5


@pytest.mark.slow
def test_card_quotes_both_near_duplicate_texts(marketplace):
    snapshot = ReviewSnapshot.from_result(marketplace.study.train())
    ring = marketplace.get_ring_indices("copied text 1")
    card = max(build_cards(snapshot, ring), key=lambda card: len(card.shared_values))
    shared = next(value for value in card.shared_values if value.relation.is_text)
    texts = marketplace.sample.events.groupby("reviewer")["text"].agg(set)
    assert set(shared.other_accounts) <= set(ring)
    assert shared.own_value in texts[card.id]
    assert shared.other_value in texts[marketplace.dataset.accounts[shared.other_accounts[0]]]
    html = render_card_html(snapshot, card)
    assert shared.own_value in html
    assert shared.other_value in html
