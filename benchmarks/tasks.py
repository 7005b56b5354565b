"""Labeled tasks, loaded from directories or generated, and the metrics computed on them.

A task directory contains task.json (`kind`, `source`, `target`, `labels`), edges.parquet,
optionally nodes.parquet, truth.parquet (`id`, `bad`, and for each draw a column of "start",
"test" or ""), and groups/ with a CSV file for each draw.
"""

import argparse
import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

import wedge_core
from wedge_core.analysis.study import Study
from wedge_core.data.dataset import Dataset
from wedge_core.data.samples import SAMPLES
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.features.feature_set import FeatureSet
from wedge_core.models.config import TrainingConfig
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranker import fit_ranker
from wedge_core.models.ranking import Ranking

_QUEUE_LENGTH = 500


@dataclass(frozen=True, eq=False)
class LabelDraw:
    """One random sample of labels, and the accounts to evaluate it on.

    Attributes:
        start_accounts: The bad accounts that the groups were generated from.
    """

    labels: LabelSet
    start_accounts: np.ndarray
    test_accounts: np.ndarray


@dataclass(eq=False)
class Task:
    """A dataset with ground truth.

    Attributes:
        origin: The source of the truth: "real", "planted" or "sample".
        truth: Indexed by id, with the column `bad`. It may omit accounts.
        load_options: Keyword arguments for `wedge_core.load`.
    """

    name: str
    origin: str
    events: pd.DataFrame
    nodes: pd.DataFrame | None
    truth: pd.DataFrame
    load_options: dict[str, Any] = field(default_factory=dict)
    directory: Path | None = None

    def load_study(self) -> Study:
        """Return a new study, with an empty cache."""
        return wedge_core.load(self.events, self.nodes, **self.load_options)

    @cached_property
    def study(self) -> Study:
        return self.load_study()

    @property
    def dataset(self) -> Dataset:
        return self.study.dataset

    @property
    def features(self) -> FeatureSet:
        return self.study.get_features()

    @cached_property
    def map_points(self) -> np.ndarray:
        """The accounts' coordinates on the default map."""
        return self.study.compute_embedding(EmbeddingConfig()).points

    @cached_property
    def accounts_with_truth(self) -> np.ndarray:
        return np.sort(self.dataset.accounts.get_indexer(self.truth.index))

    @cached_property
    def is_bad(self) -> np.ndarray:
        return self.truth["bad"].reindex(self.dataset.accounts).eq(1).to_numpy()

    def load_stored_draws(self) -> dict[str, LabelDraw]:
        """Return the draws in the task's directory, by file stem."""
        if self.directory is None:
            return {}
        get_indices = self.dataset.accounts.get_indexer
        draws = {}
        for file in sorted(self.directory.glob("groups/*.csv")):
            table = pd.read_csv(file, dtype=str)
            groups = [np.sort(get_indices(rows["id"])) for _, rows in table.groupby("group")]
            starts, test_accounts = (
                get_indices(self.truth.index[self.truth[file.stem] == role])
                for role in ("start", "test")
            )
            draws[file.stem] = LabelDraw(
                LabelSet(groups), starts[self.is_bad[starts]], test_accounts
            )
        return draws

    def rank_accounts(self, labels: LabelSet, config: TrainingConfig | None = None) -> Ranking:
        """Train on `labels`, and return the ranking with their verdicts applied."""
        ranker = fit_ranker(self.features, labels, config or TrainingConfig())
        return ranker.ranking.with_verdicts(labels)

    def compute_average_precision(self, scores: np.ndarray, accounts: np.ndarray) -> float:
        return float(average_precision_score(self.is_bad[accounts], scores[accounts]))

    def compute_metrics(self, draw: LabelDraw, ranking: Ranking) -> dict[str, float]:
        """Return the metrics that docs/benchmarks.md defines."""
        labeled = draw.labels.labeled_indices
        queue = ranking.order[~np.isin(ranking.order, labeled)][:_QUEUE_LENGTH]
        max_hit_count = min(_QUEUE_LENGTH, self.is_bad.sum() - self.is_bad[labeled].sum())
        top_by_attention, top_by_score = (
            [group[values[group].argmax()] for group in draw.labels.suspicious]
            for values in (ranking.logits, ranking.scores)
        )
        return {
            "ap": self.compute_average_precision(ranking.scores, draw.test_accounts),
            "queue": self.is_bad[queue].sum() / max(max_hit_count, 1),
            "critical": self.is_bad[top_by_attention].mean(),
            "agree": float(np.equal(top_by_attention, top_by_score).mean()),
        }


def generate_sample_task(name: str, account_count: int = 6000, seed: int = 0) -> Task:
    sample = SAMPLES[name](account_count, seed)
    return Task(name, "sample", sample.events, sample.accounts, sample.truth.set_index("id"))


def load_task(directory: Path) -> Task:
    metadata = json.loads((directory / "task.json").read_text())
    nodes_file = directory / "nodes.parquet"
    return Task(
        name=directory.name,
        origin="real" if metadata["labels"] == "real" else "planted",
        events=pd.read_parquet(directory / "edges.parquet"),
        nodes=pd.read_parquet(nodes_file) if nodes_file.exists() else None,
        truth=pd.read_parquet(directory / "truth.parquet").set_index("id"),
        load_options={option: metadata[option] for option in ("kind", "source", "target")},
        directory=directory,
    )


def create_task_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser with the arguments that `load_selected_tasks` reads."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "tasks", nargs="?", type=Path, help="a directory of tasks (default: the samples)"
    )
    parser.add_argument("--only", default="", help="task names, comma-separated")
    return parser


def load_selected_tasks(arguments: argparse.Namespace) -> list[Task]:
    def is_selected(name: str) -> bool:
        return not arguments.only or name in arguments.only.split(",")

    if arguments.tasks is None:
        return [generate_sample_task(name) for name in SAMPLES if is_selected(name)]
    directories = [file.parent for file in sorted(arguments.tasks.glob("*/task.json"))]
    return [load_task(directory) for directory in directories if is_selected(directory.name)]


def print_table(title: str, table: pd.DataFrame | pd.Series) -> None:
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)
