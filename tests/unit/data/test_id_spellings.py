import pandas as pd
import pytest

from tests.support.datasets import catch_question, load_csv_text, read_csv_text
from wedge_core.data.loading import DataSource

ADDRESS = "0x" + "aB3f" * 10


def write_events(*sources):
    return "from,to\n" + "".join(f"{source},z\n" for source in sources)


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["1001.0", "1001", "1002.00"], ["1001", "1002"]),
        ([ADDRESS, ADDRESS.upper()], [ADDRESS.lower()]),
        (["cafe\u0301", "caf\u00e9"], ["caf\u00e9"]),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_certain_spellings_are_merged_in_any_order(spellings, expected, step):
    dataset = load_csv_text(write_events(*spellings[::step]))
    assert dataset.accounts.tolist() == [*expected, "z"]
    assert "Spellings of one id" in " ".join(dataset.report.notes)


@pytest.mark.parametrize("ids", [["01", "1"], ["1.1", "1.10"], ["Ab", "ab"], [ADDRESS, "7.0"]])
def test_other_ids_stay_as_given(ids):
    assert load_csv_text(write_events(*ids)).accounts.tolist() == [*ids, "z"]


@pytest.mark.parametrize(
    "ids",
    [["Al@x.example", "al@x.example"], ["12", "\uff11\uff12"], ["DE02 1203 0000", "DE0212030000"]],
)
def test_doubtful_spellings_are_asked_about(ids):
    text = write_events(*ids)
    readings = [load_csv_text(text, **choice.options) for choice in catch_question(text).choices]
    assert [len(dataset.accounts) for dataset in readings] == [2, 3]


def test_account_table_is_joined_across_spellings():
    dataset = load_csv_text("from,to\n1,2\n2,3\n", "id,age\n1.0,30\n2,40\n3,50\n")
    assert dataset.profiles["age"].tolist() == [30, 40, 50]


def test_later_file_takes_the_stored_spelling():
    base = load_csv_text(write_events(ADDRESS))
    increment = DataSource(read_csv_text(write_events(ADDRESS.lower()))).load_increment(base)
    assert increment.accounts.tolist() == [ADDRESS, "z"]


def test_label_finds_its_account_in_another_spelling():
    dataset = load_csv_text(write_events(ADDRESS, "7"))
    assert dataset.find_account_indices(pd.Index([ADDRESS.lower(), "7.0", "07"])).tolist() == [
        0,
        1,
        -1,
    ]
