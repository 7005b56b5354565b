"""Side tables of a stored dataset: added, extended, replaced, removed, restored and backed up."""

import io
import shutil
from contextlib import closing

import pandas as pd
import pytest

from tests.support.commands import parse_table, run_wedge, write_csv
from tests.support.stored_side_tables import (
    EVENTS,
    SIDE_TABLES,
    add_dataset,
    add_delivery,
    list_cells,
)
from wedge_core import Query, WedgeError, Workspace
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.loading import DataSource
from wedge_core.data.side_tables.outcomes import read_side_outcomes
from wedge_core.errors import AmbiguousInputError, DamagedFileError, PermissionDeniedError

MORE_LOGINS = "user,time,device,note / bob,2025-01-02,d2,hi / cy,2025-01-03,d3,"


@pytest.fixture
def input_files(fake_ranker, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in (SIDE_TABLES | {"events": EVENTS, "more": MORE_LOGINS}).items():
        write_csv(f"{name}.csv", text)


def get_dated_verdicts(workspace):
    consensus = workspace.open("pay").desk().annotations.consensus
    return {
        account: (verdicts.verdict, verdicts.deciding_entry.value.get("confirmed"))
        for account, verdicts in consensus.items()
    }


def list_disputed_accounts(project):
    return read_side_outcomes(project.dataset, "disputes").index.tolist()


def test_each_change_is_a_described_version_that_can_be_restored(sqlite_workspace):
    workspace = sqlite_workspace
    add_dataset(workspace, "kyc")
    add_delivery(workspace, logins=SIDE_TABLES["logins"])
    extended, _ = add_delivery(workspace, "bob,dee,8,2025-01-04 10:00:04,t4", logins=MORE_LOGINS)
    workspace.add_side_tables("pay", {"Logins": parse_table(MORE_LOGINS)}, replacing=True)
    workspace.remove_side_table("pay", "kyc")
    restored = workspace.versions.restore_version("pay", 3)
    assert restored.dataset.fingerprint == extended.dataset.fingerprint
    versions = workspace.versions.list_versions("pay")[["change", "events", "side tables"]]
    assert versions.to_numpy().tolist()[::-1] == [
        ["loaded", 3, "kyc 2"],
        ["logins added", 3, "kyc 2; logins 2"],
        ["events added; logins extended", 4, "kyc 2; logins 3"],
        ["logins replaced", 4, "kyc 2; logins 2"],
        ["kyc removed", 4, "logins 2"],
        ["earlier version restored", 4, "kyc 2; logins 3"],
    ]


def test_repeated_file_adds_no_version(sqlite_workspace):
    add_dataset(sqlite_workspace, *SIDE_TABLES)
    project, report = add_delivery(sqlite_workspace, **SIDE_TABLES)
    assert (project.version.number, str(report)) == (1, "6 rows read, 0 kept, 6 dropped.")


def test_replacing_the_events_keeps_the_side_tables(sqlite_workspace):
    add_dataset(sqlite_workspace, "kyc")
    delivery = sqlite_workspace.delivery(parse_table(EVENTS)[1:])
    sqlite_workspace.add_events("pay", [delivery], replacing=True)
    assert list_cells(sqlite_workspace, "kyc") == ["ann-4711", "bob"]


def test_failing_side_table_stores_no_events(sqlite_workspace):
    add_dataset(sqlite_workspace, "kyc")
    with pytest.raises(WedgeError, match="Side table 'kyc'"):
        add_delivery(sqlite_workspace, "bob,dee,8,2025-01-04 10:00:04,t4", kyc="town / York")
    assert sqlite_workspace.open("pay").version.number == 1


def test_question_about_repeated_keys_has_a_working_answer(sqlite_workspace):
    add_dataset(sqlite_workspace, "kyc")
    tables = {"kyc": parse_table("user,town / cy,York / cy,Hull")}
    with pytest.raises(AmbiguousInputError) as question:
        sqlite_workspace.add_side_tables("pay", tables)
    sqlite_workspace.add_side_tables("pay", tables, **question.value.choices[0].options)
    assert list_cells(sqlite_workspace, "kyc") == ["ann-4711", "bob", "cy", "cy"]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ("dee,bob,8,2025-01-04 10:00:04,t9", ["ann-4711", "bob", "dee"]),
        ("cy,bob,5,2025-01-01 10:00:01,t1", ["bob", "cy"]),
        (
            "ann-4711,bob,5,2025-01-01 10:00:01,t7 / bob,cy,6,2025-01-02 10:00:02,t8",
            ["ann-4711", "bob"],
        ),
    ],
    ids=["late event", "corrected payer", "corrected ids"],
)
def test_row_follows_its_event(sqlite_workspace, events, expected):
    add_dataset(sqlite_workspace, "disputes")
    add_delivery(sqlite_workspace, disputes="tx_id,date / t9,2025-02-09")
    project, _ = add_delivery(sqlite_workspace, events, "replace")
    assert list_disputed_accounts(project) == expected


def test_row_follows_an_account_that_arrives_in_another_spelling(sqlite_workspace):
    add_dataset(sqlite_workspace, "kyc")
    add_delivery(sqlite_workspace, kyc="user,town / 1001.0,York")
    add_delivery(sqlite_workspace, "1001,bob,8,2025-01-04 10:00:04,t4")
    assert list_cells(sqlite_workspace, "kyc") == ["1001", "ann-4711", "bob"]


def test_outcomes_become_dated_verdicts_except_where_one_was_given_by_hand(sqlite_workspace):
    add_dataset(sqlite_workspace, "disputes")
    sqlite_workspace.admin.set_role("ana", "analyst")
    sqlite_workspace.for_user("ana").open("pay").labelling.give_verdicts({"bob": "cleared"})
    assert "stay on 1 account" in sqlite_workspace.datasets.import_outcomes("pay", "disputes")
    assert get_dated_verdicts(sqlite_workspace) == {
        "ann-4711": ("fraud", pd.Timestamp("2025-02-01").timestamp()),
        "bob": ("cleared", None),
    }


@pytest.mark.slow
@pytest.mark.usefixtures("input_files")
def test_shell_takes_verdicts_applies_a_run_to_new_rows_and_reproduces_it(sqlite_workspace):
    run_wedge("load pay events.csv --side-table logins.csv")
    run_wedge("refresh pay --side-table disputes.csv --verdicts-from disputes")
    assert set(get_dated_verdicts(sqlite_workspace)) == {"ann-4711", "bob"}
    result = run_wedge("refresh pay --side-table logins=more.csv --run 1")
    assert "Side table 'logins' has 3 rows (1 new, 1 already stored)." in result.stderr
    assert "Run 2 applies the model of run 1." in result.stderr
    assert "identical" in run_wedge("reproduce pay 2").stderr


@pytest.mark.usefixtures("input_files")
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "nothing to add"),
        ("--nodes kyc.csv", "EVENTS is missing"),
        ("--remove-side-table typo", "no side table 'typo'"),
        ("--side-table logins=more.csv --verdicts-from logins", "is evidence here"),
        ("--side-table logins=more.csv --side-schema typo.key=user", "no such table"),
    ],
)
def test_rejected_refresh_adds_no_version(sqlite_workspace, arguments, message):
    add_dataset(sqlite_workspace, "logins")
    assert message in run_wedge(f"refresh pay {arguments}", 2).stderr
    assert sqlite_workspace.open("pay").version.number == 1


@pytest.mark.usefixtures("input_files")
def test_failed_refresh_leaves_its_run_unapproved(sqlite_workspace):
    project = add_dataset(sqlite_workspace)
    project.labelling.give_verdicts({"bob": "fraud"})
    project.train()
    run_wedge("refresh pay kyc.csv --run 1", 2)
    assert not project.runs.get_run(1).is_approved


@pytest.mark.parametrize(
    "source", ["logins.csv", [io.BytesIO(), "logins.csv"], Query("sqlite:///a.db", "select 1")]
)
def test_only_an_admin_reads_a_side_table_from_the_server(sqlite_workspace, source):
    add_dataset(sqlite_workspace)
    sqlite_workspace.admin.set_role("ana", "analyst")
    ana = sqlite_workspace.for_user("ana")
    delivery = DataSource(parse_table(EVENTS), side_tables={"logins": source})
    for command in (
        lambda: ana.add_side_tables("pay", {"logins": source}),
        lambda: ana.add_events("pay", [delivery]),
        lambda: ana.datasets.import_dataset("other", delivery, ColumnSchema()),
    ):
        with pytest.raises(PermissionDeniedError, match="takes the role admin"):
            command()


def test_backup_restores_the_side_tables_without_their_caches(workspace, tmp_path):
    add_dataset(workspace, "logins", "kyc")
    project, _ = add_delivery(workspace, logins=MORE_LOGINS, kyc="user,town / bob,York")
    workspace.admin.create_backup(tmp_path / "backup.zip")
    with closing(Workspace.from_backup(tmp_path / "backup.zip", tmp_path / "moved")) as restored:
        assert restored.open("pay").dataset.fingerprint == project.dataset.fingerprint
        assert list_cells(restored, "kyc", "town") == ["smallville", "york"]


def test_altered_side_table_fails_the_backup_until_it_is_loaded_again(sqlite_workspace, tmp_path):
    add_dataset(sqlite_workspace, "kyc")
    (file,) = sqlite_workspace.directory.glob("datasets/*/side_tables/*/side.arrow")
    (tmp_path / "altered").write_bytes(file.read_bytes().replace(b"leeds", b"derby"))
    shutil.move(tmp_path / "altered", file)
    with pytest.raises(DamagedFileError, match=r"side\.arrow"):
        sqlite_workspace.admin.create_backup(tmp_path / "backup.zip")
    add_dataset(sqlite_workspace, "kyc")
    assert not sqlite_workspace.datasets.has_damaged_data("pay")
