"""Adding and replacing events, and filtering a dataset, through the Python interface."""

import numpy as np
import pandas as pd
import pytest

import wedge_core
from tests.support.commands import parse_table
from tests.support.projects import add_project
from wedge_core import WedgeError
from wedge_core.data.filters import DatasetFilter
from wedge_core.data.labels import Group
from wedge_core.review.tables import build_group_table, build_verdict_table
from wedge_core.workspace.annotations import Case

HEADER = "from,to,amount,time"
ORIGINAL_ROWS = "m,n,1,1 / x,y,1,2"


def parse_events(rows, header=HEADER):
    return parse_table(f"{header} / {rows}")


def add_dataset(workspace, events, nodes=None, **options):
    return add_project(workspace, wedge_core.load(events, nodes, **options).loaded)


def add_events(workspace, *tables, **options):
    return workspace.add_events("small", list(map(workspace.delivery, tables)), **options)


def list_stored_state(workspace):
    files = sorted(workspace.directory.glob("datasets/**/*"))
    return workspace.datasets.list_records(), files, len(workspace.admin.get_audit_trail())


def test_repeated_file_adds_no_events_and_no_version(workspace):
    add_dataset(workspace, parse_events("a,b,5,1"))
    events = parse_events("a,b,5,1 / a,b,5,1 / a,b,5,2")  # the stored event occurs twice here
    for expected in ("3 rows read, 2 kept, 1 dropped.", "3 rows read, 0 kept, 3 dropped."):
        project, report = add_events(workspace, events)
        assert str(report) == expected
        assert len(project.dataset.events) == 3
        assert project.version.number == 2
    assert "already has them: 3 events" in report.notes[0]


def test_later_file_is_parsed_with_the_schema_of_the_first(sqlite_workspace):
    first = {"from": "a", "to": "b", "amount": ["1,5", "2"], "date": "31/01/2025", "fee": [1, 2]}
    later = {"FROM": ["a"], "To": "c", "Amount": "1,250", "date": "01/02/2025", "fee": 3, "new": 1}
    add_dataset(sqlite_workspace, pd.DataFrame(first))
    project, report = add_events(sqlite_workspace, pd.DataFrame(later))
    last_event = project.dataset.events.iloc[-1]
    assert last_event[["amount", "time", "fee"]].tolist() == [1.25, 1738368000, 3]
    assert report.notes == ["Not used, because the dataset has no such column: 'new'."]


def test_replacement_keeps_the_parse_options_and_attributes_of_the_first_file(sqlite_workspace):
    header = f"{HEADER},country,device,extra"
    nodes = pd.DataFrame({"id": ["a", "z"], "age": [1, 2]})
    first = parse_events("a,b,1.234,1,DE,, / a,b,5,2,DE,,", header)
    add_dataset(sqlite_workspace, first, nodes, decimal=",")
    tables = parse_events("a,b,7,3,DE,,", header), parse_events("z,b,3.500,4,NG,d1,8", header)
    project, report = add_events(sqlite_workspace, *tables, replacing=True, decimal=None)
    last_event = project.dataset.events.iloc[-1]
    assert last_event[["amount", "country", "device"]].tolist() == [3500, "ng", "d1"]
    assert project.dataset.attributes["age"].fillna(0).tolist() == [1, 0, 2]
    assert "empty at first: 'extra'" in report.notes[0]


def test_failed_refresh_stores_nothing(workspace):
    add_dataset(workspace, parse_events("a,b,5,1"))
    expected = list_stored_state(workspace)
    with pytest.raises(WedgeError, match="is the amount, but holds 'much'"):
        add_events(workspace, parse_events("a,c,5,2"), parse_events("a,d,much,3"))
    assert list_stored_state(workspace) == expected


def test_failed_import_stores_nothing(workspace):
    dataset = add_dataset(workspace, parse_events("a,b,5,1")).dataset
    expected = list_stored_state(workspace)
    with pytest.raises(WedgeError, match="No event is in that period"):
        workspace.add("other", dataset, DatasetFilter(since=9))
    assert list_stored_state(workspace) == expected


@pytest.fixture
def replaced_project(workspace):
    """A labeled dataset whose events were then replaced: x and y left it, and a joined."""
    nodes = pd.DataFrame({"id": ["m", "x"], "age": [3, 4]})
    labelling = add_dataset(workspace, parse_events(ORIGINAL_ROWS), nodes).labelling
    labelling.add_groups([Group("mixed", ("m", "x")), Group("absent", ("y",))])
    labelling.give_verdicts({"m": "fraud", "x": "cleared"})
    labelling.save_case(Case("case", ["n", "y"]))
    return add_events(workspace, parse_events("a,m,1,3 / m,n,1,4"), replacing=True)[0]


def test_labels_and_attributes_follow_ids_through_a_replacement(replaced_project):
    annotations = replaced_project.desk().annotations
    dataset = replaced_project.dataset
    assert annotations.verdicts == {"m": "fraud"}
    assert [group.members for group in annotations.groups.values()] == [("m",)]
    assert dataset.accounts[annotations.labels.fraud].tolist() == ["m"]
    assert dataset.attributes["age"].fillna(0).tolist() == [0, 3, 0]


@pytest.mark.slow
def test_exports_include_the_labels_of_absent_accounts(replaced_project):
    snapshot = replaced_project.desk()
    assert set(build_verdict_table(snapshot)["id"]) == {"m", "x"}
    assert set(build_group_table(snapshot)["id"]) == {"m", "x", "y"}


def test_labels_of_absent_accounts_survive_edits_and_return_with_them(workspace, replaced_project):
    annotations = replaced_project.desk().annotations
    (group_key,) = annotations.groups
    (case_key,) = annotations.cases
    labelling = replaced_project.labelling
    labelling.edit_group(group_key, Group("mixed", ("a",)), annotations.revision)
    labelling.save_case(Case("case", ["n"], "confirmed"), case_key, annotations.revision)

    restored = add_events(workspace, parse_events(ORIGINAL_ROWS))[0].desk().annotations
    assert [group.members for group in restored.groups.values()] == [("a", "x"), ("y",)]
    assert restored.verdicts["x"] == "cleared"
    assert restored.cases[case_key].members == ["n", "y"]


@pytest.fixture
def project(sqlite_workspace):
    """Overrides the shared fixture, so that reproduction is tested with the real ranker."""
    return add_project(sqlite_workspace)


@pytest.fixture
def hub_id(project):
    return project.dataset.accounts[np.bincount(project.dataset.events["target"]).argmax()]


@pytest.fixture
def filtered_project(sqlite_workspace, project, hub_id):
    project.labelling.add_groups([Group("group", tuple(project.dataset.accounts[:30]))])
    dataset_filter = DatasetFilter.from_text(
        True, ["Device", "account age in days"], [hub_id], "1 March 2025", "2025-06-30"
    )
    return sqlite_workspace.versions.set_filter("small", dataset_filter)


def test_filter_removes_muted_accounts_and_events_outside_the_period(filtered_project, hub_id):
    times = pd.to_datetime(filtered_project.dataset.events["time"].agg(["min", "max"]), unit="s")
    assert list(map(str, times.dt.date)) == ["2025-03-01", "2025-06-30"]
    assert not filtered_project.dataset.has_account(hub_id)


@pytest.mark.slow
def test_run_omits_the_ignored_columns_and_records_the_filter(
    fake_ranker, filtered_project, hub_id
):
    run = filtered_project.train()
    names = [feature.name for feature in filtered_project.study.get_features().features]
    assert [name for name in names if "device" in name or "age in days" in name] == []
    assert sorted(run.ignored_columns) == ["account age in days", "device"]
    assert filtered_project.desk().list_versions()[run.version - 1].dataset_filter.mute == (hub_id,)


@pytest.mark.slow
def test_removing_the_filter_restores_the_data_and_keeps_runs_reproducible(
    sqlite_workspace, project, filtered_project
):
    run = filtered_project.train()
    unfiltered = sqlite_workspace.versions.set_filter("small", DatasetFilter())
    assert unfiltered.dataset.fingerprint == project.dataset.fingerprint
    assert unfiltered.desk().run is None
    _, is_identical = unfiltered.runs.reproduce_run(run.number)
    assert is_identical


def test_filter_rejects_an_unknown_column(sqlite_workspace, project):
    with pytest.raises(WedgeError, match="uses no column 'colour'"):
        sqlite_workspace.versions.set_filter("small", DatasetFilter(["colour"]))


def test_verdict_import_adds_dates_and_keeps_a_manual_verdict(project):
    manual_id, imported_id = project.dataset.accounts[:2]
    project.labelling.give_verdicts({manual_id: "fraud"})
    project.labelling.import_verdicts({imported_id: "fraud"})
    message = project.labelling.import_verdicts(
        {manual_id: "cleared", imported_id: "fraud"}, {imported_id: 1.7e9}
    )
    assert message == f"Imported 1 verdict. Your own, different verdict stays on {manual_id!r}."
    annotations = project.desk().annotations
    assert annotations.verdicts[manual_id] == "fraud"
    assert annotations.consensus[imported_id].deciding_entry.value["confirmed"] == 1.7e9
