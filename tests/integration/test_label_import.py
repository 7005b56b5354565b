"""Verdict tables given to `Study.train` and to `wedge label`."""

import pandas as pd
import pytest

import wedge_core
from tests.support.commands import parse_table, run_wedge, write_csv
from tests.support.datasets import build_card_tables, load_dataset, read_csv_text
from tests.support.projects import add_project
from wedge_core import WedgeError

pytestmark = pytest.mark.usefixtures("fake_ranker")


@pytest.fixture(scope="module")
def card_study():
    return wedge_core.load(*build_card_tables())


@pytest.fixture
def numeric_project(sqlite_workspace, tmp_path, monkeypatch):
    """The dataset `pay` with numeric ids, and `verdicts.csv` with two plausible id columns."""
    monkeypatch.chdir(tmp_path)
    write_csv(
        "verdicts.csv", "id,payer,not_fraud,created_at / 1,507,1,2025-01-01 / 2,611,1,2025-01-01"
    )
    ids = pd.Index(map(str, range(1, 1000)))
    dataset = load_dataset(pd.DataFrame({"from": ids, "to": ids[::-1]}))
    return add_project(sqlite_workspace, dataset, "pay")


@pytest.mark.slow
def test_verdict_on_an_absent_account_is_skipped_with_a_warning(card_study):
    verdicts = pd.DataFrame({"Account": ["d", "b", "gone"], "is fraud": ["yes", "no", "yes"]})
    with pytest.warns(UserWarning, match="skipped: 'gone'"):
        result = card_study.train(verdicts=verdicts)
    assert result.scores()["id"].iloc[[0, -1]].tolist() == ["d", "b"]


def test_verdicts_on_only_absent_accounts_are_rejected(card_study):
    with pytest.raises(WedgeError, match="unknown accounts: 'gone'"):
        card_study.train(verdicts={"gone": "fraud"})


def test_verdict_table_without_a_header_is_rejected(card_study):
    with pytest.raises(WedgeError, match="seems to have no header"):
        card_study.train(verdicts=read_csv_text("a,fraud\nb,cleared\n"))


def test_case_id_is_not_taken_for_the_account_id():
    study = wedge_core.load(parse_table("user_id,item / 1,2 / 2,2 / 2,3"))
    cases = pd.DataFrame({"id": [1], "account_id": [2], "verdict": "fraud"})
    assert study.train(verdicts=cases).verdicts == {"2": "fraud"}


@pytest.mark.usefixtures("numeric_project")
def test_label_command_rejects_an_ambiguous_id_column():
    assert "'id', 'payer'" in run_wedge("label pay --verdicts verdicts.csv", 2).stderr


def test_label_command_uses_and_reports_the_named_id_column(numeric_project):
    output = run_wedge("label pay --verdicts verdicts.csv --verdict-id payer").stderr
    assert (
        "account id 'payer'; verdict 'not_fraud', where 1 or yes is cleared; no confirmation date"
    ) in output
    assert numeric_project.desk().verdicts == {"507": "cleared", "611": "cleared"}
