"""Erasure of side table rows, and of ids that are composite or have several spellings."""

import pytest

from tests.integration.test_erasure import find_stored_texts
from tests.support.commands import parse_table
from tests.support.stored_side_tables import (
    EVENTS,
    SIDE_TABLES,
    add_dataset,
    add_delivery,
    list_cells,
)
from wedge_core.data.filters import DatasetFilter

PERSON = "ann-4711"
PERSONAL_DATA = [PERSON, "ann-phone", "Smallville", "Bigtown"]


def list_accounts(workspace):
    return workspace.open("pay").dataset.accounts.tolist()


def test_person_is_in_no_version_or_cache_and_others_are_unchanged(workspace, database_url):
    add_dataset(workspace, *SIDE_TABLES)
    logins = "user,time,device,note / cy,2025-01-03,d3,met ANN-4711"
    add_delivery(workspace, logins=logins, kyc=f"user,town / {PERSON},Bigtown")
    workspace.versions.set_filter("pay", DatasetFilter(mute=["ann-phone"]))
    workspace.remove_side_table("pay", "kyc")
    assert workspace.erasure.preview_erasure(PERSON).list_changes() == [
        "pay: the account, with 1 event, 2 side table rows and 0 labels; its id in logins.note (1)"
    ]
    assert find_stored_texts(workspace.directory, PERSONAL_DATA, database_url) == PERSONAL_DATA
    workspace.erasure.erase_account(PERSON)
    assert find_stored_texts(workspace.directory, PERSONAL_DATA, database_url) == []
    workspace.versions.restore_version("pay", 2)
    assert list_cells(workspace, "logins", "note") == ["hi", "met [erased]"]
    assert list_cells(workspace, "kyc", "town") == ["leeds"]
    assert list_cells(workspace, "disputes") == ["t2"]


def test_id_that_only_unmatched_rows_have_is_erased(sqlite_workspace):
    add_dataset(sqlite_workspace, "kyc")
    add_delivery(sqlite_workspace, kyc="user,town / 77,York / 77.0,York / 770,Hull")
    assert sqlite_workspace.erasure.erase_account("77").changed_datasets == ["pay"]
    assert list_cells(sqlite_workspace, "kyc") == ["770", PERSON, "bob"]


@pytest.mark.parametrize(
    ("account", "expected"), [(PERSON, ["t1", "t2"]), ("dee", ["t2"])], ids=["earlier", "present"]
)
def test_row_of_a_corrected_event_belongs_to_its_present_payer(sqlite_workspace, account, expected):
    add_dataset(sqlite_workspace, "disputes")
    add_delivery(sqlite_workspace, "dee,bob,5,2025-01-01 10:00:01,t1", "replace")
    sqlite_workspace.erasure.erase_account(account)
    assert list_cells(sqlite_workspace, "disputes") == expected


def test_later_rows_of_the_person_are_dropped_until_the_erasure_is_lifted(sqlite_workspace):
    add_dataset(sqlite_workspace)
    sqlite_workspace.erasure.erase_account(PERSON)
    add_delivery(
        sqlite_workspace,
        f"{PERSON},cy,8,2025-01-04 10:00:04,t4",
        logins=f"{SIDE_TABLES['logins']} / ANN-4711,2025-01-03,d1, / cy,2025-01-03,d3,{PERSON}",
        disputes=f"{SIDE_TABLES['disputes']} / t4,2025-02-04 / t5,2025-02-05",
    )
    assert list_cells(sqlite_workspace, "disputes") == ["t2", "t5"]
    assert find_stored_texts(sqlite_workspace.directory, PERSONAL_DATA) == []
    sqlite_workspace.erasure.lift_erasure(PERSON)
    add_delivery(sqlite_workspace, disputes=SIDE_TABLES["disputes"])
    assert list_cells(sqlite_workspace, "disputes") == ["t1", "t2", "t5"]


def test_new_dataset_is_stored_without_the_rows_of_the_person(sqlite_workspace):
    add_dataset(sqlite_workspace)
    sqlite_workspace.erasure.erase_account(PERSON)
    sqlite_workspace.datasets.delete_dataset("pay")
    add_dataset(sqlite_workspace, *SIDE_TABLES)
    keys = [list_cells(sqlite_workspace, name) for name in SIDE_TABLES]
    assert keys == [["bob"], ["bob"], ["t2"]]


@pytest.mark.parametrize(
    ("id_spellings", "stored", "other", "expected_accounts"),
    [
        (None, "1001.0", "1001", []),
        ("merge", "Ann Lee", "ANNLEE", []),
        ("keep", "1001", "1001.0", ["1001.0"]),
    ],
)
def test_blocklist_matches_the_spellings_that_the_dataset_merges(
    sqlite_workspace, id_spellings, stored, other, expected_accounts
):
    add_dataset(sqlite_workspace, events=EVENTS.replace(PERSON, stored), id_spellings=id_spellings)
    sqlite_workspace.erasure.erase_account(stored if expected_accounts else other)
    add_delivery(sqlite_workspace, f"{other},bob,8,2025-01-04 10:00:04,t4")
    assert list_accounts(sqlite_workspace) == [*expected_accounts, "bob", "cy", "dee"]


def test_composite_id_is_erased_and_blocked_in_its_bank_only(sqlite_workspace):
    events = "bank,account,to_bank,to_account / 10,500,10,600 / 20,500,10,600 / 110,500,10,600"
    roles = {"source": ("bank", "account"), "target": ("to_bank", "to_account")}
    add_dataset(sqlite_workspace, events=events, kind="transactions", **roles)
    sqlite_workspace.erasure.erase_account("10/500")
    kyc = parse_table("bank,account,town / 10,500,York / 20,500,Hull")
    sqlite_workspace.add_events(
        "pay",
        [sqlite_workspace.delivery(parse_table(events), side_tables={"kyc": kyc})],
        side_schema={"kyc.key": "bank+account"},
    )
    assert list_accounts(sqlite_workspace) == ["10/600", "110/500", "20/500"]
    assert list_cells(sqlite_workspace, "kyc") == ["20/500"]


def test_spelling_that_an_import_report_quotes_is_erased(sqlite_workspace):
    address = "0xABCDEF0123456789"
    events = EVENTS.replace(PERSON, address).replace("dee", address.lower())
    add_dataset(sqlite_workspace, events=events)
    sqlite_workspace.erasure.erase_account(address)
    assert find_stored_texts(sqlite_workspace.directory, [address]) == []


def test_unparsable_cell_of_the_person_is_in_no_import_report(sqlite_workspace):
    logins = f"user,time,device,note / {PERSON},Smallville,d1, / cy,2025-01-03,d3,"
    logins += " / dee,2025-01-04,d4,"
    events = f"{PERSON},cy,Bigtown,2025-01-04,t4 / bob,cy,1,2025-01-05,t5 / cy,bob,2,2025-01-06,t6"
    add_dataset(sqlite_workspace, "logins")
    _, report = add_delivery(sqlite_workspace, events, logins=logins)
    assert sum("(it holds" in note for note in report.notes) == 2
    sqlite_workspace.erasure.erase_account(PERSON)
    assert find_stored_texts(sqlite_workspace.directory, PERSONAL_DATA) == []
    add_delivery(sqlite_workspace, logins=f"{logins} / bob,2025-01-09,d2,")
    assert find_stored_texts(sqlite_workspace.directory, PERSONAL_DATA) == []
