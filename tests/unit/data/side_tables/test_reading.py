import io

import pandas as pd
import pytest

import wedge_core
from tests.support.side_tables import (
    CHARGEBACKS,
    LOGINS,
    TRANSFERS,
    load_side_table,
    load_with_sides,
    parse_rows,
)
from wedge_core.data import dataset as dataset_module
from wedge_core.data.dataset import Dataset
from wedge_core.data.parquet_chunks import ChunkedEventStore
from wedge_core.data.schema_file import format_schema
from wedge_core.data.side_tables.reading import name_side_sources, read_side_tables
from wedge_core.data.side_tables.summary import summarize_side_tables
from wedge_core.errors import WedgeError


@pytest.fixture(scope="module")
def dataset():
    return load_with_sides({"logins": LOGINS, "chargebacks": CHARGEBACKS}).dataset


def test_unmatched_row_is_kept_and_reported_without_adding_an_account():
    study = load_with_sides({"logins": f"{LOGINS} / zed,2025-01-01,d1"})
    assert study.dataset.side_tables["logins"].rows["key"].iloc[-1] == "zed"
    assert not study.dataset.has_account("zed")
    expected = "Side table 'logins': Kept for later data, because no account has its id: row 5."
    assert expected in study.report.notes


def test_key_takes_the_spelling_of_the_dataset():
    events = "from,to,amount / 1001,1002,5.5 / 1002,1003,6.5"
    table = load_side_table("kyc", "account,tier / 1001.0,a / 01002,b", events)
    assert table.rows["key"].tolist() == ["01002", "1001"]


def test_link_column_takes_the_name_of_the_events():
    table = load_side_table("logins", "user,Device ID / ann,D1")
    assert table.rows["device_id"].tolist() == ["d1"]


def test_date_and_time_of_day_are_one_time():
    table = load_side_table("logins", "user,date,clock / ann,2025-01-01,10:30")
    assert table.rows["time"].tolist() == [pd.Timestamp("2025-01-01 10:30Z").timestamp()]


def test_currencies_are_summed_apart(dataset):
    assert summarize_side_tables(dataset)["chargebacks"]["amount_sums"] == {"EUR": 40, "USD": 500}


def test_currency_with_a_rate_is_converted():
    events = "from,to,amount,currency / ann,bob,5,EUR / bob,cy,6,USD / cy,dee,7,EUR"
    text = "user,amount,currency / ann,10,USD / ann,3,JPY"
    table = load_side_table("chargebacks", text, events, rates={"EUR": 1, "USD": 0.5})
    assert table.rows[["amount", "amount currency"]].to_numpy().tolist() == [[3, "JPY"], [5, "EUR"]]


def test_later_rows_are_read_as_before_even_if_none_matches(dataset):
    later_rows = parse_rows("Time,USER,browser / 2025-08-01,zed,lynx")
    (table,), notes = read_side_tables({"logins": later_rows}, dataset, {})
    assert table.rows.drop(columns="time").to_numpy().tolist() == [["zed", ""]]
    assert any("no such column: 'browser'" in note for note in notes)


def test_fingerprint_ignores_the_order_of_rows_and_columns(dataset):
    tables = {"chargebacks": parse_rows(CHARGEBACKS), "logins": parse_rows(LOGINS).iloc[::-1, ::-1]}
    study = wedge_core.load(parse_rows(TRANSFERS), side_tables=tables)
    assert study.dataset.fingerprint == dataset.fingerprint


def test_side_tables_change_only_the_whole_fingerprint(dataset):
    plain_fingerprint = load_with_sides({}).dataset.fingerprint
    assert dataset.core_fingerprint == plain_fingerprint != dataset.fingerprint


def test_saved_dataset_has_its_side_tables(dataset, tmp_path):
    dataset.save(tmp_path)
    opened = Dataset.from_directory(tmp_path)
    assert (opened.fingerprint, opened.schema) == (dataset.fingerprint, dataset.schema)
    pd.testing.assert_frame_equal(
        opened.side_tables["logins"].rows, dataset.side_tables["logins"].rows
    )


def test_schema_file_answers_the_questions(tmp_path):
    tables = {"cases": "one,other / ann,bob"}
    answered = load_with_sides(tables, side_schema={"cases": {"key": "one", "purpose": "outcomes"}})
    (tmp_path / "schema.json").write_text(format_schema(answered.dataset.schema))
    study = load_with_sides(tables, schema=tmp_path / "schema.json")
    assert study.dataset.fingerprint == answered.dataset.fingerprint


def test_schema_file_may_describe_a_table_that_is_not_given(dataset, tmp_path):
    (tmp_path / "schema.json").write_text(format_schema(dataset.schema))
    study = load_with_sides({"logins": LOGINS}, schema=tmp_path / "schema.json")
    assert list(study.dataset.schema.side_tables) == ["logins"]


def test_chunked_events_match_as_those_in_memory(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(dataset_module, "CHUNK_ROWS", 2)
    parse_rows(TRANSFERS).to_parquet(tmp_path / "events.parquet", row_group_size=2)
    tables = {"logins": parse_rows(LOGINS), "chargebacks": parse_rows(CHARGEBACKS)}
    chunked = wedge_core.load(tmp_path / "events.parquet", side_tables=tables).dataset
    assert isinstance(chunked.event_store, ChunkedEventStore)
    assert summarize_side_tables(chunked) == summarize_side_tables(dataset)


def test_files_and_uploads_name_themselves():
    upload = io.BytesIO()
    upload.name = "kyc.xlsx"
    assert list(name_side_sources(["exports/logins.csv.gz", upload])) == ["logins", "kyc"]


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        (pd.DataFrame(), "needs a name"),
        ({"a.b": "file.csv"}, "no '.' or '='"),
        (["a/Logins.csv", "b/logins.csv"], "Two side tables"),
    ],
)
def test_invalid_name_is_an_error(sources, message):
    with pytest.raises(WedgeError, match=message):
        name_side_sources(sources)


def test_rows_that_two_files_share_count_once(tmp_path):
    logins = parse_rows(LOGINS)
    logins.iloc[[0, 0, 1]].to_csv(tmp_path / "january.csv", index=False)
    logins.iloc[[1, 2]].to_csv(tmp_path / "february.csv", index=False)
    (table,), _ = read_side_tables({"logins": tmp_path}, load_with_sides({}).dataset, {})
    assert table.rows["key"].tolist() == ["ann", "ann", "ann", "bob"]
