import gzip
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.datasets import load_dataset
from wedge_core.data.readers.query import Query
from wedge_core.data.writers import serialize_table
from wedge_core.errors import WedgeError


def format_european_csv(table):
    amounts = table["amount"].map(
        lambda amount: f"{amount:,.2f} €".translate(str.maketrans(",.", ".,"))
    )
    times = table["time"].dt.strftime("%d.%m.%Y %H:%M:%S")
    text = table.assign(amount=amounts, time=times).rename(columns=lambda name: f" {name.upper()}")
    return "Export\r\n\r\n" + text.to_csv(index=False, sep=";", lineterminator="\r\n")


def generate_sources(table, directory):
    """Yield `table` in every format, as a source and the options that read it."""

    def write_source(name, content):
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return directory / name

    json_lines = table.to_json(orient="records", lines=True, date_format="iso")
    seconds = (table["time"] - pd.Timestamp(0)) // pd.Timedelta(seconds=1)
    tokyo_times = table["time"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    yield write_source("a.csv", table.to_csv(index=False)), {}
    yield write_source("a.tsv.gz", gzip.compress(table.to_csv(index=False, sep="\t").encode())), {}
    yield (
        write_source("b.csv", format_european_csv(table).encode("utf-16")),
        {"encoding": "utf-16", "dates": "day-first"},
    )
    yield write_source("c.csv", table.assign(time=seconds * 1000)[::-1].to_csv()), {}
    yield (
        write_source(
            "d.csv", table.assign(time=tokyo_times)[table.columns[::-1]].to_csv(index=False)
        ),
        {},
    )
    yield write_source("a.jsonl", json_lines), {}
    yield write_source("a.json.gz", gzip.compress(json_lines.encode())), {}
    yield write_source("a.xlsx", serialize_table(table, "xlsx")), {}
    yield write_source("a.parquet", table.to_parquet()), {}
    first = write_source("parts/1.parquet", table[:1].to_parquet())
    rest = write_source("parts/2.csv", table[1:].rename(columns=str.title).to_csv(index=False))
    write_source("parts/_SUCCESS", "")
    yield directory / "parts", {}
    yield [rest, first, first], {}
    with closing(sqlite3.connect(directory / "a.db")) as connection:
        table.to_sql("events", connection, index=False)
    yield Query(f"sqlite:///{directory}/a.db", "select * from events;"), {}


IDS = st.one_of(
    st.text("ab01 ,;'\"é字", min_size=1, max_size=6).map(str.strip).filter(bool),
    st.sampled_from(["NA", "null", "007", "1e5", "9007199254740993", "2025-01-01", "TRUE"]),
)


@pytest.mark.slow
@settings(max_examples=12)
@given(
    st.lists(
        st.tuples(IDS, IDS, st.integers(1, 10**8), st.integers(0, 10**7), IDS),
        min_size=3,
        max_size=7,
    )
)
def test_every_table_format_gives_the_same_dataset(tmp_path_factory, rows):
    table = pd.DataFrame(rows, columns=["from", "to", "amount", "time", "device"])
    table = table.assign(
        amount=table["amount"] / 100, time=pd.to_datetime(table["time"] + 1_700_000_000, unit="s")
    )
    expected = load_dataset(table, use={"device": "link"})
    for source, options in generate_sources(table, tmp_path_factory.mktemp("formats")):
        actual = load_dataset(source, use={"device": "link"}, **options)
        assert actual.accounts.tolist() == expected.accounts.tolist(), source
        assert actual.events.to_numpy().tolist() == expected.events.to_numpy().tolist(), source


@pytest.fixture
def export_directory(tmp_path):
    """Three files in two formats. The first has an empty id, and the third copies the second."""
    (tmp_path / "1.csv").write_text("from,to,amount,date\na,b,1.5,01/13/2025\n,b,2,01/13/2025\n")
    for name in ("2.csv", "3.csv"):
        (tmp_path / name).write_text("from;to;amount;date\na;c;1.234,5;14.01.2025\n")
    return tmp_path


def test_each_file_has_its_own_number_and_date_format(export_directory):
    events = load_dataset(export_directory).events
    assert events[["amount", "time"]].to_numpy().tolist() == [
        [1.5, 1736726400],
        [1234.5, 1736812800],
    ]


def test_dropped_rows_are_reported_with_their_files(export_directory):
    assert load_dataset(export_directory).report.notes == [
        "Dropped, because another file has the same event: row 2 of 3.csv.",
        "Dropped for an empty id: row 3 of 1.csv.",
    ]


def test_file_of_another_table_is_rejected(export_directory):
    (export_directory / "accounts.csv").write_text("id,age\na,1\n")
    with pytest.raises(WedgeError, match=r"accounts\.csv has the columns 'id', 'age'"):
        load_dataset(export_directory)


def test_partition_column_is_restored_from_directory_names(tmp_path):
    table = pd.DataFrame({"from": ["a", "a"], "to": "b", "date": ["2025-01-01", "2025-01-02"]})
    table.to_parquet(tmp_path / "events", partition_cols=["date"])
    assert load_dataset(tmp_path / "events").fingerprint == load_dataset(table).fingerprint
