from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

from wedge_core import WedgeError
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.labels import Group
from wedge_core.errors import ConflictError, PermissionDeniedError
from wedge_core.review.cards import build_cards
from wedge_core.review.queue import QueueOptions, select_queue_rows
from wedge_core.review.reports import render_card_html
from wedge_core.review.tables import build_member_table, build_verdict_table

ACCOUNT_INDEX = 5


def list_queue(project, status):
    return select_queue_rows(project.desk(), QueueOptions(1000, status))["id"].tolist()


def get_disagreements(project):
    return project.desk().annotations.get_disagreements().to_numpy().tolist()


@pytest.fixture
def account(team):
    return team[0].dataset.accounts[ACCOUNT_INDEX]


@pytest.fixture
def session_key(team):
    return team[0].team.open_session("Monday")


@pytest.fixture
def dispute(team, account, session_key):
    team[1].labelling.give_verdicts({account: "fraud"})
    team[2].labelling.give_verdicts({account: "cleared"})


@pytest.mark.usefixtures("dispute")
class TestDispute:
    def test_counts_as_unsure(self, team, account):
        snapshot = team[0].desk()
        assert get_disagreements(team[0]) == [[account, "bo", "cy"]]
        assert (snapshot.verdicts, len(snapshot.labels.labeled_indices)) == ({account: "unsure"}, 0)

    def test_only_the_lead_settles_it(self, team, account):
        ana, bo, cy = team
        with pytest.raises(PermissionDeniedError, match="lead"):
            bo.team.settle_verdict(account, "fraud")
        ana.team.settle_verdict(account, "fraud")
        assert (ana.desk().labels.fraud.tolist(), get_disagreements(ana)) == ([ACCOUNT_INDEX], [])
        assert [e.author for e in cy.desk().get_verdict_history(account)] == ["bo", "cy", "ana"]

    def test_later_verdict_reopens_it(self, team, account):
        ana, _, cy = team
        ana.team.settle_verdict(account, "fraud")
        cy.labelling.give_verdicts({account: "cleared"})
        assert get_disagreements(ana) == [[account, "ana", "cy"]]


class TestBlindVerdict:
    @pytest.fixture(autouse=True)
    def session_key(self, team, account):
        key = team[0].team.open_session("Monday", second_opinion_share=1)
        team[0].labelling.give_verdicts({account: "fraud"}, {account: 1})
        team[0].labelling.add_note(f"account:{account}", "obviously fraud")
        return key

    @staticmethod
    def get_visible_text(project, session_key):
        snapshot, indices = project.desk(), np.array([ACCOUNT_INDEX])
        (card,) = build_cards(snapshot, indices)
        tables = (
            build_verdict_table(snapshot),
            build_member_table(snapshot, indices),
            snapshot.get_session_summary(session_key).labels,
        )
        return render_card_html(snapshot, card).lower() + "".join(t.to_csv() for t in tables)

    def test_is_visible_only_to_its_author(self, team, workspace, session_key):
        ana, bo, _ = team
        assert "fraud" in self.get_visible_text(ana, session_key)
        assert "fraud" not in self.get_visible_text(bo, session_key)
        assert "fraud" not in repr(bo.desk().annotations.state)
        assert [len(p.desk().annotations.latest_verdicts) for p in (ana, bo)] == [1, 0]
        assert "fraud" not in workspace.admin.get_audit_trail().to_csv()

    def test_affects_neither_training_nor_the_hit_rate(self, team):
        for snapshot in (project.desk() for project in team[:2]):
            assert (snapshot.labels.has_positives, snapshot.annotations.decisions) == (False, [])

    def test_is_queued_for_colleagues_only(self, team, account):
        ana, bo, _ = team
        assert list_queue(bo, "second opinion") == [account]
        assert list_queue(ana, "second opinion") == []
        assert account in list_queue(bo, "to review")
        assert account not in list_queue(ana, "to review")

    def test_second_opinion_reveals_it(self, team, account, session_key):
        bo = team[1]
        bo.labelling.give_verdicts({account: "fraud"})
        assert "obviously fraud" in self.get_visible_text(bo, session_key)
        assert bo.desk().labels.fraud.tolist() == [ACCOUNT_INDEX]

    def test_stays_hidden_while_its_account_is_muted(self, workspace, account, session_key):
        bo = workspace.for_user("bo").versions.set_filter("small", DatasetFilter(mute=[account]))
        labels = bo.desk().get_session_summary(session_key).labels
        assert labels["said"].tolist() == ["waits for a second opinion"]


@pytest.mark.parametrize(
    ("command", "expected_undo"),
    [
        (
            lambda service, key, ids: service.edit_group(key, Group("ana's", ids), 2),
            "Saved group g",
        ),
        (lambda service, key, ids: service.delete_group(key, 2), "Saved group g"),
        (lambda service, key, ids: service.undo_change(), "Added a note"),
    ],
    ids=["edit", "delete", "undo"],
)
def test_colleagues_edit_is_not_overwritten(team, command, expected_undo):
    ana, bo, _ = team
    ids = tuple(ana.dataset.accounts[:3])
    ana.labelling.add_note("case:x", "earlier")
    (key,) = ana.labelling.add_groups([Group("g", ids)])
    bo.labelling.edit_group(key, Group("bo's", ids), base_revision=2)
    with pytest.raises(WedgeError, match=r"bo (has )?changed th"):
        command(ana.labelling, key, ids)
    snapshot = ana.desk()
    assert (snapshot.groups[0].name, snapshot.undoable_change.summary) == ("bo's", expected_undo)


def test_concurrent_claims_have_one_winner(team):
    subjects = ["account:a", "account:b", "account:c"]

    def claim_subjects(project):
        with suppress(ConflictError):
            return project.team.claim_work(subjects)

    with ThreadPoolExecutor() as pool:
        assert list(filter(None, pool.map(claim_subjects, team))) == [subjects]


class TestClaims:
    @pytest.fixture(autouse=True)
    def top_ids(self, team, session_key):
        top_ids = list_queue(team[0], "to review")[:4]
        team[1].team.claim_work([f"account:{account}" for account in top_ids[:3]])
        return top_ids

    def test_claimed_accounts_leave_other_queues(self, team, top_ids):
        assert list_queue(team[1], "mine") == top_ids[:3]
        assert list_queue(team[2], "to review")[0] == top_ids[3]

    def test_colleague_can_neither_release_nor_take_them(self, team, top_ids):
        for assignee in (None, "cy"):
            with pytest.raises(PermissionDeniedError):
                team[2].team.assign_work([f"account:{top_ids[0]}"], assignee)

    def test_lead_reassigns_and_assignee_releases(self, team, top_ids):
        ana, bo, cy = team
        ana.team.assign_work([f"account:{top_ids[0]}"], "cy")
        bo.team.assign_work([f"account:{top_ids[1]}"], None)
        assert (list_queue(cy, "mine"), list_queue(bo, "mine")) == (top_ids[:1], top_ids[2:3])

    def test_closing_the_session_releases_them(self, team, session_key):
        team[0].team.close_session(session_key)
        assert team[0].desk().annotations.claims == {}


def test_only_one_session_is_open(team, session_key):
    with pytest.raises(ConflictError, match="still open"):
        team[1].team.open_session("Another")


def test_late_close_does_not_close_the_next_session(team, session_key):
    service = team[0].team
    service.close_session(session_key)
    service.open_session("Tuesday")
    with pytest.raises(ConflictError, match="not open"):
        service.close_session(session_key)


def test_session_summary_covers_only_its_own_labels(team):
    ana, bo, cy = team
    ids = ana.dataset.accounts[:6].tolist()
    cy.labelling.give_verdicts({ids[5]: "cleared"})
    initial_top_ids = list_queue(ana, "all")[:50]
    key = ana.team.open_session("Monday")
    for project, second_verdict in ((ana, "fraud"), (bo, "cleared")):
        verdicts = ["fraud", second_verdict, "cleared", "cleared"]
        project.labelling.give_verdicts(dict(zip(ids, verdicts, strict=False)))
    bo.labelling.add_groups([Group("g", tuple(ids))])
    ana.train()
    entered_ids = set(list_queue(ana, "all")[:50]) - set(initial_top_ids)
    ana.team.close_session(key)
    cy.labelling.give_verdicts({ids[4]: "fraud"})

    summary = cy.desk().get_session_summary(key)
    assert summary.people.to_dict("list") == {
        "person": ["ana", "bo"],
        "cleared": [2, 3],
        "fraud": [2, 1],
        "suspicious group": [0, 1],
    }
    assert (summary.comparison_count, summary.agreement_count) == (4, 3)
    # Three of eight verdicts are fraud, so the chance agreement is 34/64.
    assert summary.kappa == pytest.approx((48 - 34) / (64 - 34))
    assert set(summary.top.query("change == 'entered'")["id"]) == entered_ids != set()
