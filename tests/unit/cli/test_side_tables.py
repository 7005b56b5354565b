import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.commands import run_wedge
from tests.support.side_tables import CHARGEBACKS, LOGINS, TRANSFERS, parse_rows


@pytest.fixture(autouse=True)
def write_tables(use_temporary_directory):
    for name, text in (("events", TRANSFERS), ("logins", LOGINS), ("cb", CHARGEBACKS)):
        parse_rows(text).to_csv(f"{name}.csv", index=False)


def inspect_side_tables(options):
    return json.loads(run_wedge(f"inspect events.csv {options}").stdout)["side_tables"]


def test_inspect_summarizes_named_and_unnamed_tables():
    tables = inspect_side_tables("--side-table logins.csv --side-table chargebacks=cb.csv")
    summaries = {name: (table["purpose"], table["account_count"]) for name, table in tables.items()}
    assert summaries == {"chargebacks": ("outcomes", 2), "logins": ("evidence", 3)}


def test_printed_flags_answer_the_question():
    question = run_wedge("inspect events.csv --side-table cb.csv", 2).stderr
    assert "--side-schema cb.purpose=outcomes" in question
    tables = inspect_side_tables("--side-table cb.csv --side-schema cb.purpose=outcomes")
    assert tables["cb"]["purpose"] == "outcomes"


def test_side_table_comes_from_a_query():
    with closing(sqlite3.connect("data.db")) as connection:
        parse_rows(LOGINS).to_sql("log", connection, index=False)
    options = "--side-table logins=sqlite:///data.db --side-query 'logins=SELECT * FROM log'"
    assert inspect_side_tables(options)["logins"]["row_count"] == 4


def test_output_does_not_overwrite_a_side_table():
    run_wedge("inspect events.csv --side-table logins.csv --out logins.csv", 2)
    assert Path("logins.csv").read_text().startswith("user,")


def test_sample_offers_its_logins():
    output = run_wedge("sample payments --accounts 1000 --logins").stdout
    assert output.split()[-2:] == ["--side-table", "payments/logins.csv"]
    assert Path("payments/logins.csv").exists()
