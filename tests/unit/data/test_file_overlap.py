import pytest

from tests.support.commands import write_csv
from tests.support.datasets import load_dataset
from tests.support.overlap_cases import AMBIGUOUS_CASES, HEADER, ID_CASES


def load_amounts(directory, extra_column, *files):
    header = f"{HEADER},{extra_column}".rstrip(",")
    for index, rows in enumerate(files):
        write_csv(directory / f"{index}.csv", f"{header} / {rows}")
    return sorted(load_dataset(directory).events["amount"])


@pytest.mark.parametrize("name", ID_CASES)
def test_overlapping_files_are_deduplicated_by_event_id(name, tmp_path):
    column, first, second, expected = ID_CASES[name]
    assert load_amounts(tmp_path, column, first, second) == expected


@pytest.mark.parametrize("name", ["instalment", "refund under its sale's id"])
def test_ambiguous_rows_are_both_kept(name, tmp_path):
    column, first, second, _, expected = AMBIGUOUS_CASES[name]
    assert load_amounts(tmp_path, column, first, second) == expected


def test_shared_boundary_day_is_counted_once(tmp_path):
    files = "a,b,1,1 / a,b,2,2 / a,c,3,2", "a,b,2,2 / a,c,3,2 / a,b,4,3"
    assert load_amounts(tmp_path, "", *files) == [1, 2, 3, 4]


def test_partitions_of_one_export_keep_their_true_repeats(tmp_path):
    files = "a,b,5,1 / a,c,6,2 / a,b,7,5", "a,b,5,1 / a,d,1,2 / a,d,2,3 / a,d,3,4 / a,b,7,5"
    assert len(load_amounts(tmp_path, "", *files)) == 8
