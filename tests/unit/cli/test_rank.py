"""`wedge rank` and `wedge evaluate`."""

import json
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

import wedge_core
from tests.support.commands import run_wedge, write_csv
from wedge_core.models.config import TrainingConfig

SMALL_EVENTS = "from,to,is_fraud / a,b,0 / b,c,1 / c,d,0 / d,a,0"


@dataclass(frozen=True)
class RankOutput:
    directory: Path
    messages: str


@pytest.fixture(scope="module")
def output(sample_directory, tmp_path_factory):
    """The result of one run of the real model, with every output file."""
    directory = tmp_path_factory.mktemp("output")
    with chdir(sample_directory):
        result = run_wedge(
            "rank events.csv --nodes accounts.csv --groups groups.csv --top 5 "
            f"--out {directory}/scores.csv --attention {directory}/attention.csv "
            f"--timings {directory}/timings.json --report {directory}/report.html"
        )
    return RankOutput(directory, result.stderr)


@pytest.mark.slow
class TestOutputFiles:
    def test_messages_report_training_and_quality(self, output):
        assert "Trained on the" in output.messages
        assert "too few labels to tell" in output.messages

    def test_scores_list_every_account_with_reasons_for_the_top(self, output):
        scores = pd.read_csv(output.directory / "scores.csv")
        assert list(scores) == ["id", "score", "rank", "reasons"]
        assert len(scores) == 1500
        assert scores["score"].is_monotonic_decreasing
        assert scores["reasons"].count() == 5

    @pytest.mark.usefixtures("sample_files")
    def test_order_equals_that_of_the_python_api(self, output):
        expected = wedge_core.rank("events.csv", "groups.csv", nodes="accounts.csv")
        assert pd.read_csv(output.directory / "scores.csv")["id"].tolist() == list(expected["id"])

    def test_attention_sums_to_the_group_count(self, output):
        attention = pd.read_csv(output.directory / "attention.csv")
        assert list(attention) == ["group", "id", "attention"]
        assert attention["attention"].sum() == pytest.approx(attention["group"].nunique())

    def test_timings_list_each_stage(self, output):
        timings = json.loads((output.directory / "timings.json").read_text())
        assert list(timings) == ["load", "prepare", "train", "score"]

    def test_report_has_a_card_for_each_top_account(self, output):
        report = (output.directory / "report.html").read_text()
        assert report.count("Why it ranks here") == 5
        assert pd.read_csv(output.directory / "scores.csv")["id"][4] in report

    @pytest.mark.usefixtures("sample_files")
    def test_evaluate_excludes_group_members_and_writes_curves(self, output):
        result = run_wedge(
            f"evaluate {output.directory}/scores.csv --truth truth.csv --groups groups.csv "
            "--curves curves.csv"
        )
        figures = json.loads(result.stdout)
        assert figures["accounts"] == 1500 - len(pd.read_csv(output.directory / "attention.csv"))
        assert figures["auc_roc"] > 0.8
        assert pd.read_csv("curves.csv")["recall"].iloc[-1] == 1


def test_ranking_without_labels_is_printed_and_called_unsupervised():
    write_csv("events.csv", SMALL_EVENTS)
    result = run_wedge("rank events.csv --top 3")
    assert "unsupervised" in result.stderr
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["rank", "1", "2", "3"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--seed 3 --device cpu", TrainingConfig(seed=3, device="cpu")),
        ("--model paper --no-attention", TrainingConfig(model="paper", attention=False)),
        (
            "--model paper --encoder gat --epochs 2 --batch 4 --no-contrastive",
            TrainingConfig(model="paper", encoder="gat", epochs=2, batch=4, contrastive=False),
        ),
    ],
)
def test_options_become_the_training_config(fake_ranker, options, expected):
    write_csv("events.csv", SMALL_EVENTS)
    run_wedge(f"rank events.csv --verdicts-from is_fraud {options}")
    assert [config for _, config in fake_ranker.calls] == [expected]


def test_control_characters_in_ids_are_escaped():
    Path("events.csv").write_text("from,to\n\x1b[2Ja,[bold]b\n")
    assert {"\\x1b[2Ja", "[bold]b"} <= set(run_wedge("rank events.csv").stdout.split())
