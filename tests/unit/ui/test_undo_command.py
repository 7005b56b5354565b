"""The status bar's Undo names its target, so it acts once and on that target alone."""

import pytest

from tests.support.projects import add_project
from tests.support.samples import load_inline_dataset
from wedge_core.ui.commands import undo_change
from wedge_core.ui.server.status import build_undo_status


@pytest.fixture
def project(sqlite_workspace):
    return add_project(sqlite_workspace, load_inline_dataset("a,b / b,c"))


def get_arguments(project):
    return {"change": build_undo_status(project.desk())["undoableChange"]}


def test_repeated_undo_spares_earlier_and_later_changes(sqlite_workspace, project):
    project.labelling.give_verdicts({"a": "fraud"})
    project.labelling.give_verdicts({"b": "fraud"})
    arguments = get_arguments(project)
    project.labelling.give_verdicts({"c": "fraud"})
    for _ in range(2):
        undo_change(sqlite_workspace, project, arguments)
    assert set(project.desk().verdicts) == {"a", "c"}


def test_undo_without_a_target_changes_nothing(sqlite_workspace, project):
    arguments = get_arguments(project)
    project.labelling.give_verdicts({"a": "fraud"})
    undo_change(sqlite_workspace, project, arguments)
    assert project.desk().verdicts == {"a": "fraud"}


@pytest.mark.parametrize(("replacement_count", "expected"), [(1, ["a", "b", "c"]), (2, ["a", "y"])])
def test_replacement_is_undone_only_while_it_is_the_latest_version(
    sqlite_workspace, project, tmp_path, replacement_count, expected
):
    sent_arguments = []
    for target in "xy"[:replacement_count]:
        path = tmp_path / f"{target}.csv"
        path.write_text(f"source,target\na,{target}\n")
        sources = [sqlite_workspace.delivery(path)]
        plan = sqlite_workspace.versions.plan_refresh(project.id, sources, True)
        sent_arguments.append(get_arguments(sqlite_workspace.versions.commit_refresh(plan)))
    undo_change(sqlite_workspace, sqlite_workspace.open(project.id), sent_arguments[0])
    assert sorted(sqlite_workspace.open(project.id).dataset.accounts) == expected
