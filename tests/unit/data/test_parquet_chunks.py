"""Parquet that is read in chunks gives the result of Parquet that is read at once."""

import io
import pickle

import pandas as pd
import pytest

from tests.support.datasets import load_dataset
from tests.support.overlap_cases import HEADER, ID_CASES
from wedge_core.data import dataset as dataset_module
from wedge_core.data.column_schema import ColumnSchema
from wedge_core.data.parquet_chunks import list_parquet_chunks, load_parquet_chunks
from wedge_core.errors import AmbiguousInputError
from wedge_core.executors import BlockExecutor, ignore_progress

ID_CASE_NAMES = ["placeholder id", "row number with overlap", "corrected amount", "corrected time"]
OVERLAP_CASES = {name: ID_CASES[name][:3] for name in ID_CASE_NAMES} | {
    "boundary day": ("", "a,b,1,1 / a,b,2,2 / a,c,3,2", "a,b,2,2 / a,c,3,2 / a,b,4,3"),
    "period": ("", "a,b,1,1 / a,b,2,2 / a,c,3,3", "a,b,2,2 / a,c,3,3 / a,b,4,4"),
    "true repeats": ("", "a,b,5,1 / a,b,7,5", "a,b,5,1 / a,d,1,2 / a,d,2,3 / a,d,3,4 / a,b,7,5"),
    "reordered copy": ("", "a,b,1,1 / a,c,2,1", "a,c,2,1 / a,b,1,1"),
    "disjoint periods": ("", "a,b,1,1 / a,b,1,2", "a,b,1,3"),
}


def write_files(directory, extra_column, *files):
    header = f"{HEADER},{extra_column}".rstrip(",")
    for index, rows in enumerate(files):
        text = io.StringIO(f"{header} / {rows}".replace(" / ", "\n"))
        table = pd.read_csv(text, dtype=str, na_filter=False)
        table.to_parquet(directory / f"{index}.parquet", row_group_size=1)


@pytest.fixture
def load_chunks(tmp_path, monkeypatch):
    def load_directory(schema=None):
        with monkeypatch.context() as patch:
            patch.setattr(dataset_module, "CHUNK_ROWS", 3)
            chunks = list_parquet_chunks(tmp_path)
            schema = schema or ColumnSchema()
            return load_parquet_chunks(chunks, None, schema, BlockExecutor(), ignore_progress)

    return load_directory


@pytest.mark.slow
@pytest.mark.parametrize("name", OVERLAP_CASES)
def test_overlapping_files_give_the_same_events(name, tmp_path, load_chunks):
    write_files(tmp_path, *OVERLAP_CASES[name])
    columns = ["source", "target", "time", "amount"]
    expected = load_dataset(tmp_path).events[columns]
    pd.testing.assert_frame_equal(load_chunks().events[columns], expected)


def test_dropped_overlap_is_reported_by_file_and_row(tmp_path, load_chunks):
    write_files(tmp_path, *OVERLAP_CASES["period"])
    assert load_chunks().report.notes == [
        "Dropped, because another file has the same event: rows 1 of 1.parquet, 2 of 1.parquet."
    ]


@pytest.mark.parametrize("first_currency", ["USD", ""])
def test_currency_of_a_later_chunk_is_asked_about(tmp_path, load_chunks, first_currency):
    files = f"a,b,1,1,{first_currency}", "a,b,2,2,USD", "a,b,4,3,EUR"
    write_files(tmp_path, "currency", *files)
    with pytest.raises(AmbiguousInputError, match="several currencies") as error:
        load_chunks()
    choice = pickle.loads(pickle.dumps(error.value)).choices[0]
    dataset = load_chunks(ColumnSchema(**choice.options))
    assert (dataset.events["amount"].sum(), dataset.events["amount (EUR)"].sum()) == (3, 4)


def test_spellings_are_merged_between_chunks(tmp_path, load_chunks):
    write_files(tmp_path, "", "1001,b,1,1", "1001.0,b,2,2")
    assert load_chunks().accounts.tolist() == ["1001", "b"]
