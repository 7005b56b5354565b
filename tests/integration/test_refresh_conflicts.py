"""`wedge refresh` with a row that may be a correction or another event."""

import pandas as pd
import pytest

from tests.support.commands import run_wedge, write_csv


@pytest.fixture(autouse=True)
def conflicting_export(fake_ranker, sqlite_workspace, tmp_path, monkeypatch):
    """The dataset `pay`, and `2.csv`, in which one amount differs."""
    monkeypatch.chdir(tmp_path)
    write_csv("1.csv", "from,to,amount,time / a,b,5,1 / a,c,7,2")
    write_csv("2.csv", "from,to,amount,time / a,b,5,1 / a,c,8,2")
    run_wedge("load pay 1.csv")


def test_conflict_is_reported_and_adds_no_version(sqlite_workspace):
    assert "amount 7, time 2) and the file has" in run_wedge("refresh pay 2.csv", 2).stderr
    assert sqlite_workspace.open("pay").version.number == 1


@pytest.mark.slow
def test_replaced_event_is_reported_and_listed():
    output = run_wedge("refresh pay 2.csv --on-conflict replace").stderr
    assert "replaced: source a, target c, amount 7, time 2" in output
    run_wedge("versions pay --replaced 2 --out replaced.csv")
    assert pd.read_csv("replaced.csv").to_numpy().tolist() == [["a", "c", 7, 2]]
