import sqlite3
import sys
import traceback

import pytest

from tests.support.datasets import load_dataset
from tests.support.servers import POSTGRES_PASSWORD
from wedge_core.data.readers.query import Query, parse_url
from wedge_core.data.sources import read_table
from wedge_core.data.tables import to_text
from wedge_core.errors import WedgeError


@pytest.fixture(scope="module")
def warehouse_url(postgres):
    import psycopg

    url = postgres.create_database()
    with psycopg.connect(url) as connection:
        connection.execute(
            "create table pay (sender bigint, receiver text, amount numeric, at timestamptz); "
            "insert into pay values (9007199254740993, '50%', 1.200, '2025-01-31 11:00+01'), "
            "(9007199254740992, 'b', 950, '2025-01-31 10:00Z'), (null, 'b', 1, now()); "
            "create function wipe() returns int language sql as 'delete from pay returning 1'"
        )
    return url


@pytest.mark.slow
@pytest.mark.postgres
def test_query_keeps_ids_amounts_and_times_exact(warehouse_url):
    query = Query(warehouse_url, "select * from pay where receiver like '%' -- all")
    dataset = load_dataset(query, time="at")
    assert dataset.accounts.tolist() == ["50%", "9007199254740992", "9007199254740993", "b"]
    assert dataset.events[["amount", "time"]].to_numpy().tolist() == [
        [950, 1738317600],
        [1.2, 1738317600],
    ]
    assert str(dataset.report) == "3 rows read, 2 kept, 1 dropped."


@pytest.mark.slow
@pytest.mark.postgres
@pytest.mark.parametrize(
    "sql",
    [
        "delete from pay returning *",
        "select wipe(), 1",
        "select 1) a; commit; delete from pay; select * from (select 1",
    ],
)
def test_query_cannot_write(warehouse_url, sql):
    with pytest.raises(WedgeError, match="The query failed"):
        load_dataset(Query(warehouse_url, sql))
    assert load_dataset(Query(warehouse_url, "select * from pay")).report.rows_read == 3


@pytest.mark.slow
@pytest.mark.postgres
@pytest.mark.parametrize(
    "build_source",
    [
        pytest.param(lambda url: url, id="no query"),
        pytest.param(lambda url: Query(url, "select * from missing"), id="unknown table"),
        pytest.param(
            lambda url: Query(url.replace("wedge:", "nobody:"), "select 1"), id="unknown user"
        ),
        pytest.param(lambda url: Query(url.replace("://", ":/"), "select 1"), id="malformed URL"),
        pytest.param(
            lambda url: Query(url.replace("wedge:", "wedge:x@"), "select 1"), id="unescaped @"
        ),
    ],
)
def test_password_is_in_no_traceback_or_log(warehouse_url, caplog, build_source):
    caplog.set_level("DEBUG")
    with pytest.raises(WedgeError) as error:
        load_dataset(build_source(warehouse_url))
    assert POSTGRES_PASSWORD not in "".join(traceback.format_exception(error.value))
    assert POSTGRES_PASSWORD not in caplog.text


@pytest.mark.slow
@pytest.mark.postgres
def test_password_is_not_stored_in_the_workspace(warehouse_url, sqlite_workspace, caplog):
    caplog.set_level("DEBUG")
    query = Query(warehouse_url, "select * from pay")
    sqlite_workspace.add("pay", load_dataset(query))
    files = [path for path in sqlite_workspace.directory.rglob("*") if path.is_file()]
    stored_bytes = b"".join(file.read_bytes() for file in files)
    assert b"9007199254740993" in stored_bytes
    assert POSTGRES_PASSWORD not in f"{query!r} {caplog.text} {stored_bytes}"


def test_missing_postgres_driver_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(WedgeError, match=r"wedge-workbench\[postgres\]"):
        parse_url("postgresql://127.0.0.1/wedge")


@pytest.mark.slow
@pytest.mark.postgres
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("'a'::char(5)", {"x": "a"}),
        ("""'{"is_fraud": true}'::jsonb""", {"x.is_fraud": "True"}),
        ("'\\xff01'::bytea", {"x": "0xff01"}),
        ("'infinity'::timestamptz", {"x": ""}),
        ("'-infinity'::date", {"x": ""}),
        ("array[1, 2]", {"x": "[1, 2]"}),
    ],
)
def test_postgres_type_is_read_as_the_database_means_it(warehouse_url, expression, expected):
    table = read_table(Query(warehouse_url, f"select {expression} as x"))
    assert table.apply(to_text).iloc[0].to_dict() == expected


def test_misspelt_quoted_column_is_rejected_in_sqlite(tmp_path):
    sqlite3.connect(tmp_path / "a.db").close()
    query = Query(f"sqlite:///{tmp_path}/a.db", 'select "sendr" from (select 1 as sender)')
    with pytest.raises(WedgeError, match=r"no such column: .?sendr"):
        read_table(query)
