"""Replacing events, restoring a version, and events that the period hides."""

import json
import shlex

import pandas as pd
import pytest

from tests.support.commands import run_wedge, write_csv
from wedge_core import Workspace
from wedge_core.data.labels import Group
from wedge_core.errors import ConflictError

pytestmark = pytest.mark.slow

HEADER = "from,to,amount,date"
JANUARY_ROWS = "a,b,1,2025-01-01 / b,c,2,2025-01-02 / c,d,3,2025-01-03"


@pytest.fixture(autouse=True)
def stored_dataset(tmp_path, monkeypatch, fake_ranker):
    monkeypatch.chdir(tmp_path)
    write_csv("january.csv", f"{HEADER} / {JANUARY_ROWS}")
    write_csv("accounts.csv", "id,age / a,30 / d,60")
    write_csv("march.csv", f"{HEADER} / a,b,9,2025-03-01")
    run_wedge("load pay january.csv --nodes accounts.csv")
    Workspace().open("pay").set_auto_retrain(False)


def get_event_count():
    return json.loads(run_wedge("inspect --dataset pay").stdout)["event_count"]


@pytest.mark.parametrize(
    ("stdin", "exit_status", "event_count"), [("", 1, 3), ("n\n", 1, 3), ("y\n", 0, 1)]
)
def test_replacing_most_events_asks_with_the_counts(stdin, exit_status, event_count):
    output = run_wedge("refresh pay march.csv --replace", exit_status, stdin).stderr
    assert "Replace 3 events of 4 accounts with 1 event of 2 accounts?" in output
    assert get_event_count() == event_count


def test_printed_command_restores_the_replaced_events():
    fingerprint = Workspace().open("pay").dataset.fingerprint
    output = run_wedge("refresh pay march.csv --replace --yes").stderr
    run_wedge(output.partition("back: wedge ")[2].splitlines()[0])
    assert Workspace().open("pay").dataset.fingerprint == fingerprint
    run_wedge("versions pay --out versions.csv")
    assert pd.read_csv("versions.csv")[["version", "change", "events"]].to_numpy().tolist() == [
        [3, "earlier version restored", 3],
        [2, "events replaced", 1],
        [1, "loaded", 3],
    ]
    assert "no version 9" in run_wedge("revert pay 9", 2).stderr


def test_returning_account_regains_its_attributes():
    run_wedge("refresh pay march.csv --replace --yes")
    write_csv("april.csv", f"{HEADER} / d,a,1,2025-04-01")
    run_wedge("refresh pay april.csv")
    dataset = Workspace().open("pay").dataset
    assert dataset.attributes["age"].set_axis(dataset.accounts).dropna().to_dict() == {
        "a": 30,
        "d": 60,
    }


def test_replacement_is_undoable_until_a_later_label():
    Workspace().open("pay").labelling.add_groups([Group("before", ("a",))])
    run_wedge("refresh pay march.csv --replace --yes")
    project = Workspace().open("pay")
    assert project.desk().undoable_change.version == 1
    project.labelling.add_groups([Group("after", ("b",))])
    assert project.desk().undoable_change.version is None


def test_stale_refresh_plan_is_rejected():
    workspace = Workspace()
    plan = workspace.versions.plan_refresh("pay", [workspace.delivery("march.csv")], replacing=True)
    run_wedge("scope pay --until 2025-01-02")
    with pytest.raises(ConflictError, match="changed meanwhile"):
        workspace.versions.commit_refresh(plan)


def test_hidden_events_are_reported_with_a_command_that_shows_them():
    run_wedge("scope pay --since 2025-01-02 --until 2025-01")
    output = run_wedge("refresh pay march.csv").stderr
    assert (
        "hidden, and so not ranked, because they are outside the dataset's period: 1 event"
        in output
    )
    assert get_event_count() == 2
    command = output.partition("hidden events: wedge ")[2].splitlines()[0]
    assert shlex.split(command) == ["scope", "pay", "--until", ""]
    run_wedge(command)
    assert Workspace().open("pay").version.report.notes == []
    assert get_event_count() == 3
