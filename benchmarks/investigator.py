"""A simulated investigator starts from ten groups and gives 200 verdicts, ten at a time."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.draws import LabelSampler
from benchmarks.peers import compute_graph_features, score_with_xgboost
from benchmarks.plots import save_line_panels
from benchmarks.tasks import Task, create_task_parser, load_selected_tasks, print_table
from wedge_core.models.label_set import LabelSet

type Scorer = Callable[[LabelSet], np.ndarray]

_ROUND_COUNT = 20
_VERDICTS_PER_ROUND = 10


def simulate_review(task: Task, labels: LabelSet, compute_scores: Scorer) -> list[int]:
    """Review the top unlabeled accounts in rounds, and return the cumulative fraud counts."""
    fraud_counts = [0]
    for _ in range(_ROUND_COUNT):
        order = np.argsort(-compute_scores(labels), kind="stable")
        reviewed = order[~np.isin(order, labels.labeled_indices)][:_VERDICTS_PER_ROUND]
        is_bad = task.is_bad[reviewed]
        labels = replace(
            labels,
            fraud=np.union1d(labels.fraud, reviewed[is_bad]),
            cleared=np.union1d(labels.cleared, reviewed[~is_bad]),
        )
        fraud_counts.append(len(labels.fraud))
    return fraud_counts


def compute_review_curves(task: Task) -> pd.DataFrame:
    """Return the fraud found by each method, indexed by the number of verdicts."""
    draw = task.load_stored_draws().get("few") or LabelSampler(task, 0).sample_draw("few")
    graph_features = compute_graph_features(task.dataset)
    initial_scores = task.rank_accounts(draw.labels).scores
    scorers: dict[str, Scorer] = {
        "Wedge, retrained": lambda labels: task.rank_accounts(labels).scores,
        "Wedge, not retrained": lambda _: initial_scores,
        "XGB-Graph, retrained": lambda labels: score_with_xgboost(
            graph_features, np.setdiff1d(labels.labeled_indices, labels.cleared), labels.cleared
        ),
    }
    return pd.DataFrame(
        {name: simulate_review(task, draw.labels, scorer) for name, scorer in scorers.items()},
        np.arange(_ROUND_COUNT + 1) * _VERDICTS_PER_ROUND,
    )


def main() -> None:
    parser = create_task_parser(__doc__)
    parser.add_argument("--plot", type=Path, default=Path("results/investigator.svg"))
    arguments = parser.parse_args()
    curves = {
        task.name: compute_review_curves(task)
        for task in load_selected_tasks(arguments)
        if len(task.accounts_with_truth) == len(task.is_bad)
    }
    curves["mean"] = pd.concat(curves.values()).groupby(level=0).mean()
    totals = pd.DataFrame({name: curve.iloc[-1] for name, curve in curves.items()}).T
    print_table("Fraud found in 200 verdicts", totals)
    panels = {name: curve.rename_axis("verdicts") for name, curve in curves.items()}
    save_line_panels(panels, "fraud found", arguments.plot)


if __name__ == "__main__":
    main()
