import pytest

from wedge_core.data.filters import DatasetFilter
from wedge_core.data.labels import Group
from wedge_core.workspace.annotations import Case


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (lambda p, ids: None, set()),
        (lambda p, ids: p.labelling.add_groups([Group("b", ids[:2])]), {"groups"}),
        (lambda p, ids: p.labelling.undo_change(), {"groups"}),
        (lambda p, ids: p.labelling.give_verdicts({ids[0]: "fraud"}), {"verdicts"}),
        (lambda p, ids: p.labelling.add_note("case:x", "text"), {"notes"}),
        (lambda p, ids: p.labelling.save_case(Case("c", ids[:2])), {"cases"}),
        (lambda p, ids: p.labelling.dismiss_suggestion("key"), {"suggestions"}),
        (lambda p, ids: p.team.claim_work(["case:x"]), {"claims"}),
        (lambda p, ids: p.team.open_session("Monday"), {"sessions"}),
        (lambda p, ids: p.set_auto_retrain(True), {"dataset"}),
        (lambda p, ids: p.train(), {"runs"}),
    ],
)
def test_command_changes_only_the_token_of_its_topic(labeled_project, command, expected):
    before = labeled_project.desk().change_tokens
    command(labeled_project, tuple(labeled_project.dataset.accounts))
    after = labeled_project.desk().change_tokens
    assert {topic for topic in before if before[topic] != after[topic]} == expected


def test_snapshot_ignores_later_changes(labeled_project):
    account = labeled_project.dataset.accounts[0]
    labeled_project.train()
    snapshot = labeled_project.desk()
    labeled_project.labelling.give_verdicts({account: "fraud"})
    labeled_project.train()
    assert (snapshot.verdicts, snapshot.ranked.verdicts) == ({}, {})
    assert (snapshot.get_verdict_history(account), snapshot.is_stale) == ([], False)


def test_handle_on_a_superseded_version_keeps_its_run_and_files(labeled_project, sqlite_workspace):
    labeled_project.train()
    muted_id = labeled_project.dataset.accounts[-1]
    sqlite_workspace.versions.set_filter("small", DatasetFilter(mute=[muted_id])).train()
    snapshot = labeled_project.desk()
    assert labeled_project.study.cache.directory.is_dir()
    assert snapshot.run.number == 1
    assert snapshot.ranked.scores(explained=1)["reasons"][0]


def test_same_data_under_the_same_name_keeps_its_labels(labeled_project, sqlite_workspace):
    project = sqlite_workspace.add("small", labeled_project.dataset)
    assert (project.id, len(project.desk().groups)) == (labeled_project.id, 1)
