import json

import numpy as np
import pandas as pd
import pytest

from tests.support.commands import run_wedge
from tests.unit.analysis.leakage.ledger import (
    IDS,
    IS_BAD,
    build_accounts,
    build_dated_verdicts,
    build_events,
    build_status,
)

pytestmark = [
    pytest.mark.usefixtures("fake_ranker", "ledger_files"),
    pytest.mark.filterwarnings("always::wedge_core.analysis.leakage.columns.LeakageWarning"),
]
DATA = "events.csv --nodes accounts.csv --use state=category"
LOSSES = "--side-table losses.csv --side-schema losses.purpose=outcomes"
EVIDENCE = "20 of 20 confirmed frauds and 5.3% of the other accounts have state = suspended."


@pytest.fixture
def ledger_files():
    build_events().to_csv("events.csv", index=False)
    build_accounts(state=build_status()).to_csv("accounts.csv", index=False)
    build_dated_verdicts().to_csv("losses.csv", index=False)
    build_dated_verdicts()[::2].to_csv("verdicts.csv", index=False)
    pd.DataFrame({"id": IDS, "score": 1.0 * IS_BAD}).to_csv("scores.csv", index=False)
    pd.DataFrame({"id": IDS, "label": np.where(IS_BAD, -1, 1)}).to_csv("truth.csv", index=False)


@pytest.mark.parametrize(
    ("arguments", "is_held_out"),
    [
        ("--verdicts verdicts.csv", True),
        ("--verdicts verdicts.csv --known-before state", False),
        (f"{LOSSES} --verdicts-from losses --until 2025-07", True),
    ],
)
def test_rank_reports_a_held_out_column(arguments, is_held_out):
    assert (EVIDENCE in run_wedge(f"rank {DATA} {arguments} --top 0").stderr) == is_held_out


def test_evaluate_asks_for_the_meaning_of_codes():
    message = run_wedge("evaluate scores.csv --truth truth.csv", 2).stderr
    assert "'1' (360 rows), '-1' (40 rows)" in message
    figures = json.loads(run_wedge("evaluate scores.csv --truth truth.csv --bad-value -1").stdout)
    assert (figures["bad"], figures["auc_pr"]) == (40, 1)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [("", "'state' alone matches the truth"), ("--verdicts verdicts.csv", EVIDENCE)],
)
def test_evaluate_with_the_data_names_the_column(arguments, expected):
    result = run_wedge(f"evaluate scores.csv {DATA} {LOSSES} --truth-from losses {arguments}")
    assert expected in result.stderr
    assert result.stderr.count("have state = suspended") == 1


@pytest.mark.slow
def test_stored_dataset_reports_and_confirms_a_column():
    run_wedge(f"load d {DATA} {LOSSES}")
    backtest = run_wedge("backtest d --until 2025-07 --verdicts-from losses")
    assert "no date: 'age', 'state'" in backtest.stderr
    labeled = run_wedge("label d --verdicts verdicts.csv").stderr
    assert EVIDENCE in labeled
    assert "wedge label d --known-before state" in labeled
    assert EVIDENCE in run_wedge("refresh d events.csv").stderr
    assert "held out" not in run_wedge("label d --known-before state").stderr
    assert EVIDENCE in run_wedge("label d --not-known-before state").stderr
