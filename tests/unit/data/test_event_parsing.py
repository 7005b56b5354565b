import io

import pandas as pd
import pytest

from tests.support.datasets import load_csv_text, load_dataset, read_csv_text
from wedge_core.data.builder import build_dataset
from wedge_core.data.readers.graphs import SourceTables
from wedge_core.errors import WedgeError


def test_ids_keep_leading_zeros():
    assert load_csv_text("user,item\n01,p\n1,p\n001,p\n").accounts.tolist() == ["001", "01", "1"]


def test_long_ids_are_not_rounded():
    ids = ["9007199254740992", "9007199254740993"]
    assert load_csv_text(f"user,item\n{ids[0]},p\n{ids[1]},p\n").accounts.tolist() == ids


def test_rounded_ids_are_rejected():
    with pytest.raises(WedgeError, match="rounded them, in row 2"):
        load_dataset(pd.DataFrame({"from": ["a", "4.11111E+15"], "to": "b"}))


def test_null_tokens_are_valid_ids():
    assert load_csv_text("user,item\nNA,p\nnull,p\nnan,p\n").accounts.tolist() == [
        "NA",
        "nan",
        "null",
    ]


def test_row_with_an_empty_id_is_dropped_and_reported_by_file_row():
    report = build_dataset(
        SourceTables(read_csv_text("user,item\nNA,p\nnull,p\n\nnan,p\n,p\n"))
    ).report
    assert str(report) == "4 rows read, 3 kept, 1 dropped."
    assert report.notes == ["Dropped for an empty id: row 6."]


@pytest.mark.parametrize(
    ("kind", "accounts", "items"),
    [("reviews", ["7"], ["7", "8"]), ("transactions", ["7", "8"], [])],
)
def test_only_bipartite_data_has_separate_item_ids(kind, accounts, items):
    dataset = load_csv_text("a,b\n7,7\n7,8\n", kind=kind)
    assert dataset.accounts.tolist() == accounts
    assert dataset.items.tolist() == items


def test_self_transfer_is_kept_and_reported():
    report = load_csv_text("a,b\n7,7\n7,8\n", kind="transactions").report
    assert report.rows_kept == 2
    assert "from an account to itself: row 1." in report.notes[0]


AMBIGUOUS_FILES = [
    ('from,to,amount\na,b,"1,234"\n', "'1,234' could hold a decimal mark", {"decimal": "."}),
    ("from;to;amount\na;b;1.200\na;c;950\n", "'1.200' could hold", {"decimal": ","}),
    ("from;to;amount\na;b;1.000\n", "'1.000' could hold", {"decimal": ","}),
    ("from,to,date\na,b,01/02/2025\n", "the day or the month", {"dates": "day-first"}),
    ("from,to,amount\na,b,much\n", "is the amount, but holds 'much'", {"ignore": ["amount"]}),
]


@pytest.mark.parametrize(("text", "message", "options"), AMBIGUOUS_FILES)
def test_ambiguous_value_is_rejected_until_an_option_resolves_it(text, message, options):
    upload = io.BytesIO(text.encode())
    with pytest.raises(WedgeError, match=message):
        load_dataset(upload)
    assert load_dataset(upload, **options).report.rows_kept


def test_time_of_day_is_rejected_as_the_time():
    with pytest.raises(WedgeError, match="is the time, but holds '10:00'"):
        load_dataset(pd.DataFrame({"from": ["a"], "to": "b", "time": "10:00"}), time="time")


def test_date_and_time_of_day_columns_are_combined():
    table = pd.DataFrame(
        {"from": "a", "to": "b", "Time": ["10:00", "1:30 PM"], "Date": "2025-01-31"}
    )
    assert load_dataset(table).events["time"].tolist() == [1738317600, 1738330200]
