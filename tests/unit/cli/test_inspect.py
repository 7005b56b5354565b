"""`wedge inspect`."""

import json
from pathlib import Path

import pytest

from tests.support.commands import run_wedge, write_csv

EVENTS = (
    "order_id,date,clock,customer,merchant,amount,is_fraud"
    " / o2,2025-01-14,00:00:00,bob,shop,5.01,0 / o1,2025-01-13,10:30:20,ann,shop,9.99,1"
)


@pytest.fixture(autouse=True)
def write_events_file(use_temporary_directory):
    write_csv("events.csv", EVENTS)


def test_summary_gives_roles_counts_and_totals_and_stores_nothing(tmp_path):
    summary = json.loads(run_wedge("inspect events.csv").stdout)
    assert summary == {
        "kind": "cards",
        "source": ["customer"],
        "target": ["merchant"],
        "amount": ["amount"],
        "time": ["date", "clock"],
        "rating": [],
        "account_id": [],
        "account_count": 2,
        "event_count": 2,
        "amount_sum": 15,
        "currency": None,
        "start_time": "2025-01-13T10:30:20Z",
        "end_time": "2025-01-14T00:00:00Z",
        "column_uses": {"order_id": "event id", "clock": "time of day", "is_fraud": "nothing"},
        "unused_columns": ["order_id", "is_fraud"],
    }
    assert not (tmp_path / "home").exists()


def test_missing_roles_are_empty_or_null():
    write_csv("graph.csv", "from,to / a,b")
    summary = json.loads(run_wedge("inspect graph.csv").stdout)
    keys = ("amount", "time", "amount_sum", "start_time")
    assert [summary[key] for key in keys] == [[], [], None, None]


@pytest.mark.parametrize("side", ["source", "target"])
def test_out_writes_the_events_as_understood(side):
    run_wedge(f"inspect events.csv --side {side} --out out.csv")
    assert Path("out.csv").read_text().replace('"', "").splitlines() == [
        "source,target,amount,time,order_id",
        "ann,shop,9.99,2025-01-13T10:30:20Z,o1",
        "bob,shop,5.01,2025-01-14T00:00:00Z,o2",
    ]


def test_stored_dataset_is_reported_as_its_file():
    run_wedge("load cards events.csv")
    assert run_wedge("inspect --dataset cards").stdout == run_wedge("inspect events.csv").stdout


@pytest.mark.parametrize("arguments", ["", "events.csv --dataset a", "--dataset a --until 2025"])
def test_files_and_dataset_exclude_each_other(arguments):
    assert "either EVENTS" in run_wedge(f"inspect {arguments}", 2).stderr


STATEMENT = "Account,Counterparty,Amount,Currency / a,b,-10,USD / a,c,20,EUR"


def test_question_exits_with_2_and_lists_flags_that_answer_it():
    write_csv("statement.csv", STATEMENT)
    command = "inspect statement.csv"
    for expected in ("--sign negative-out", "--main-currency EUR"):
        assert f"\n  {expected}: " in run_wedge(command, 2).stderr
        command += f" {expected}"
    assert json.loads(run_wedge(command).stdout)["amount_sum"] == 20


@pytest.mark.parametrize("rates", ["rates.csv", "EUR=1.5"])
def test_saved_schema_answers_the_questions_of_another_file(rates):
    write_csv("rates.csv", "currency,rate / USD,1 / EUR,1.5")
    write_csv("statement.csv", STATEMENT)
    write_csv("later.csv", "Account,Counterparty,Amount,Currency / a,d,2,EUR / a,e,-1,USD")
    run_wedge(f"inspect statement.csv --sign negative-out --rates {rates} --save-schema s.json")
    run_wedge("inspect later.csv --schema s.json --out out.csv")
    assert Path("out.csv").read_text().replace('"', "").splitlines()[1:] == [
        "a,e,1,usd",
        "d,a,3,eur",
    ]


def test_profile_is_added_on_request():
    assert (
        json.loads(run_wedge("inspect events.csv --profile").stdout)["profile"]["event_count"] == 2
    )
