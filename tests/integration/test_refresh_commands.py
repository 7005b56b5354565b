"""The commands that maintain a stored dataset: refresh, backtest, scope, rename and delete."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import wedge_core
from tests.support.commands import run_wedge, write_csv
from wedge_core import Workspace
from wedge_core.data.samples import payments

SPLIT_DATE = "2025-10-01"


@pytest.fixture(scope="module")
def sample():
    return payments(2400)


@pytest.fixture(scope="module")
def template_directory(sample, tmp_path_factory):
    """The sample as CSV files, and a workspace in which `pay` has the events before the split."""
    directory = tmp_path_factory.mktemp("refresh")
    is_early = sample.events["time"] < SPLIT_DATE
    sample.events[is_early].to_csv(directory / "early.csv", index=False)
    sample.events[~is_early].to_csv(directory / "late.csv", index=False)
    sample.accounts.to_csv(directory / "accounts.csv", index=False)
    sample.groups().to_csv(directory / "groups.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(directory)
        patch.setenv("WEDGE_HOME", str(directory / "home"))
        run_wedge("load pay early.csv --nodes accounts.csv")
    return directory


@pytest.fixture(autouse=True)
def working_directory(template_directory, tmp_path, monkeypatch):
    shutil.copytree(template_directory, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def read_scores():
    return Workspace().open("pay").desk().ranked.scores()


@pytest.mark.slow
def test_refresh_retrains_and_exports_the_scores_with_new_accounts_marked(sample, short_ranker):
    run_wedge("label pay --groups groups.csv")
    previous_top_ids = set(read_scores()["id"][:30])
    result = run_wedge("refresh pay late.csv late.csv --out scores.csv --top 30")
    assert "Run 2 learned from" in result.stderr
    scores = pd.read_csv("scores.csv")
    expected = wedge_core.rank(sample.events, sample.groups(), nodes=sample.accounts)
    assert scores["id"].tolist() == expected["id"].tolist()
    new_ids = set(scores["id"][:30]) - previous_top_ids
    assert new_ids
    assert set(scores["id"][scores["new"]]) == new_ids


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("load pay late.csv", "There is a dataset 'pay' already"),
        ("refresh pay late.csv --replace --run 9", "has no run 9"),
    ],
)
def test_rejected_command_adds_no_version(command, message):
    assert message in run_wedge(command, 2).stderr
    assert Workspace().open("pay").version.number == 1


@pytest.mark.slow
def test_earlier_run_gives_unaffected_accounts_the_same_scores(short_ranker):
    run_wedge("label pay --groups groups.csv")
    expected = read_scores().set_index("id")["score"]
    # These ids sort first, so every index shifts, and they have no edge to a stored account.
    rows = "0a,0b,5,2025-03-01 00:00:00.5,d0 / 0b,0c,5,2025-03-02,d1"
    write_csv("unrelated.csv", f"from,to,amount,time,device / {rows}")
    result = run_wedge("refresh pay unrelated.csv --run 1 --out scores.csv")
    assert "drifted since run 1: 0." in result.stderr
    scores = pd.read_csv("scores.csv").set_index("id")["score"]
    assert scores[expected.index].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-4)
    assert "of run 1" in run_wedge("datasets pay").stdout
    assert "identical" in run_wedge("reproduce pay 2").stderr


@pytest.mark.slow
def test_drift_report_lists_only_the_features_that_moved(fake_ranker):
    run_wedge("label pay --groups groups.csv")
    events = pd.read_csv("early.csv")
    events.assign(amount=events["amount"] * 10).to_csv("inflated.csv", index=False)
    run_wedge("refresh pay inflated.csv --replace --run 1 --drift drift.csv")
    drift = pd.read_csv("drift.csv", thousands=",").set_index("feature")
    assert drift.index.str.contains("amount").all()
    before, after = drift.loc["Average amount sent", ["typical then", "typical now"]]
    assert after == pytest.approx(10 * before, rel=0.01)


@pytest.fixture
def confirmed_fraud(sample):
    """Write known.csv, whose confirmation dates alternate around the split, and return it."""
    truth = sample.truth
    ids = truth["id"][(truth["bad"] == 1) & ~truth["pattern"].str.startswith("shared")]
    dates = np.resize(["2025-09-30", "2025-11-15"], len(ids))
    table = pd.DataFrame({"account": ids, "confirmed on": dates})
    table.to_csv("known.csv", index=False)
    return table


@pytest.mark.slow
def test_backtest_learns_only_from_before_its_date(sample, confirmed_fraud):
    run_wedge("refresh pay late.csv")
    run_wedge("label pay --fraud known.csv --groups groups.csv")
    figures = json.loads(run_wedge("backtest pay --until 2025-09-30").stdout)
    earlier_count = len(confirmed_fraud[::2])
    assert (figures["groups"], figures["verdicts"]) == (0, earlier_count)
    assert figures["bad"] + figures["unseen"] == len(confirmed_fraud) - earlier_count
    assert figures["auc_pr"] > 10 * figures["bad"] / figures["accounts"]

    amounts = sample.events["amount"].where(sample.events["time"] < SPLIT_DATE, 1)
    altered_future = wedge_core.load(sample.events.assign(amount=amounts), sample.accounts)
    result = altered_future.backtest("2025-09-30", confirmed_fraud.assign(verdict="fraud"))
    assert result.figures() == figures


@pytest.mark.slow
def test_backtest_requires_fraud_confirmed_after_its_date(confirmed_fraud, fake_ranker):
    run_wedge("label pay --fraud known.csv")
    assert "confirmed as fraud after it" in run_wedge("backtest pay --until 2025-12-01", 2).stderr


@pytest.fixture
def bad_ids(sample):
    """Write outcomes.csv, the account table with a chargeback column, and return its bad ids."""
    sample.accounts.assign(chargeback=sample.truth["bad"]).to_csv("outcomes.csv", index=False)
    return set(sample.truth.query("bad == 1")["id"])


@pytest.mark.slow
def test_outcome_column_becomes_truth_and_no_feature(bad_ids, fake_ranker):
    run_wedge("load other early.csv --nodes outcomes.csv --truth-from chargeback")
    snapshot = Workspace().open("other").desk()
    truth = snapshot.get_truth()
    assert snapshot.dataset.fingerprint == Workspace().open("pay").dataset.fingerprint
    assert set(truth.index[truth]) == bad_ids
    assert snapshot.verdicts == {}


@pytest.mark.slow
def test_outcome_column_becomes_verdicts_and_no_feature(bad_ids, fake_ranker):
    run_wedge("load other early.csv --nodes outcomes.csv --verdicts-from chargeback")
    snapshot = Workspace().open("other").desk()
    assert snapshot.dataset.fingerprint == Workspace().open("pay").dataset.fingerprint
    assert snapshot.verdicts == dict.fromkeys(bad_ids, "fraud")
    assert snapshot.get_truth() is None


def test_scope_keeps_the_options_that_are_not_given():
    run_wedge("scope pay --ignore device --since 2025-02-01")
    output = run_wedge("scope pay --until 2025-03-31").stdout
    assert output == "Only events from 1 Feb 2025 until 31 Mar 2025. Left out: device.\n"


def test_declined_deletion_keeps_the_renamed_dataset():
    run_wedge("rename pay Q1")
    run_wedge("delete Q1", 1, "n\n")
    assert "Q1" in run_wedge("datasets").stdout


def test_deletion_removes_the_files_and_retires_the_id(tmp_path):
    run_wedge("delete pay", 0, "y\n")
    assert list((tmp_path / "home" / "datasets").iterdir()) == []
    write_csv("small.csv", "from,to / a,b")
    run_wedge("load again small.csv")
    assert [record.id for record in Workspace().datasets.list_records()] == [2]
