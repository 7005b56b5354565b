import openpyxl
import pytest

from tests.support.datasets import load_dataset
from wedge_core.errors import WedgeError

PAYMENT_ROWS = [
    ["Bank export"],
    [],
    ["From", "To", "Amount"],
    [7, "b", 12.5],
    [],
    ["007", None, 1],
    ["a", 7, "1,200.50"],
]
SHEETS = {"Payments": [[None, *row] for row in PAYMENT_ROWS], "Empty": []}
ACCOUNT_SHEET = {"People": [["id", "age"], [7, 30], ["a", 40], ["Total", 70]]}


def write_workbook(directory, sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(directory / "book.xlsx")
    return directory / "book.xlsx"


def test_title_margin_empty_rows_and_empty_sheets_are_skipped(tmp_path):
    dataset = load_dataset(write_workbook(tmp_path, SHEETS))
    assert dataset.accounts.tolist() == ["7", "a", "b"]
    assert sorted(dataset.events["amount"]) == [12.5, 1200.5]


def test_dropped_row_is_reported_by_sheet_row(tmp_path):
    assert load_dataset(write_workbook(tmp_path, SHEETS)).report.notes == [
        "Dropped for an empty id: row 6."
    ]


def test_several_non_empty_sheets_require_a_sheet_name(tmp_path):
    with pytest.raises(WedgeError, match=r"sheets 'Payments', 'People'.*--sheet"):
        load_dataset(write_workbook(tmp_path, SHEETS | ACCOUNT_SHEET))


def test_account_sheet_is_read_without_its_total_row(tmp_path):
    file = write_workbook(tmp_path, SHEETS | ACCOUNT_SHEET)
    dataset = load_dataset(file, file, sheet="payments", node_sheet="People")
    assert dataset.attributes["age"].fillna(0).tolist() == [30, 40, 0]


def test_number_of_over_15_digits_is_rejected_as_an_id(tmp_path):
    rows = [["from", "to"], [4111111111111110, "b"], [7, "b"]]
    with pytest.raises(WedgeError, match="rounded"):
        load_dataset(write_workbook(tmp_path, {"Payments": rows}))


def test_number_of_over_15_digits_is_valid_as_an_amount_or_a_time(tmp_path):
    rows = [["from", "to", "amount", "time"], [411111111111111, "b", 2e15, 1738317600e6]]
    dataset = load_dataset(write_workbook(tmp_path, {"Payments": rows}))
    assert dataset.accounts.tolist() == ["411111111111111", "b"]
    assert dataset.events[["amount", "time"]].to_numpy().tolist() == [[2e15, 1738317600]]
