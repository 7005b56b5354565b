"""The ranking accuracy of group labels, compared with exact labels and with XGB-Graph."""

from itertools import combinations

import numpy as np
import pandas as pd

from benchmarks.draws import STYLES, LabelSampler
from benchmarks.peers import compute_graph_features, score_with_xgboost
from benchmarks.tasks import LabelDraw, Task, create_task_parser, load_selected_tasks, print_table
from wedge_core.models.config import TrainingConfig
from wedge_core.models.ensemble.ranker import EnsembleRanker
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranker import fit_ranker
from wedge_core.models.ranking import Ranking


def rank_with_each_method(
    task: Task, draw: LabelDraw, graph_features: np.ndarray, seed: int
) -> dict[str, Ranking]:
    config = TrainingConfig(seed=seed)
    ranker = fit_ranker(task.features, draw.labels, config)
    assert isinstance(ranker, EnsembleRanker)
    exact_labels = LabelSet([], fraud=np.unique(draw.start_accounts))
    scores_by_method = {
        "heads alone": ranker.predict_components(slice(None))[0],
        "wedge, exact labels": task.rank_accounts(exact_labels, config).scores,
        "xgb-group": score_with_xgboost(graph_features, draw.labels.labeled_indices),
        "xgb-rich": score_with_xgboost(task.features.matrix[:], draw.start_accounts),
    }
    return {"wedge": ranker.ranking.with_verdicts(draw.labels)} | {
        method: Ranking(scores, scores) for method, scores in scores_by_method.items()
    }


def compare_methods(tasks: list[Task], ignores_stored_draws: bool, seed: int) -> None:
    rows = []
    for task in tasks:
        draws = {} if ignores_stored_draws else task.load_stored_draws()
        draws = draws or _sample_each_style(task, seed)
        graph_features = compute_graph_features(task.dataset)
        for name, draw in draws.items():
            key = {"origin": task.origin, "task": task.name, "draw": name.split("-")[0]}
            rankings = rank_with_each_method(task, draw, graph_features, seed)
            rows += [
                key | {"method": method} | task.compute_metrics(draw, ranking)
                for method, ranking in rankings.items()
            ]
    results = pd.DataFrame(rows)
    styles = list(STYLES)
    walks = results[results["draw"] == "walk"]
    by_task = walks.pivot_table("ap", ["origin", "task"], "method", sort=False)
    print_table("Average precision on walks", by_task.sort_index())
    print_table(
        "The same, by kind of truth", walks.pivot_table("ap", "origin", "method", sort=False)
    )
    for metric in ("ap", "queue", "critical", "agree"):
        means = results.pivot_table(metric, "method", "draw", sort=False)
        print_table(f"Mean {metric}", means[styles])
    by_draw = results.pivot_table("ap", ["task", "draw"], "method")
    print_table("Lead over xgb-group", (by_draw["wedge"] - by_draw["xgb-group"]).unstack()[styles])
    wedge_results = results[results["method"] == "wedge"]
    print_table("Queue", wedge_results.pivot_table("queue", "task", "draw")[styles])


def measure_learning_curve(tasks: list[Task], seed: int) -> None:
    config = TrainingConfig(seed=seed)
    rows = [
        {
            "task": task.name,
            "labels": stage,
            "ap": task.compute_average_precision(
                task.rank_accounts(draw.labels, config).scores, draw.test_accounts
            ),
        }
        for task in tasks
        for repetition in range(3)
        for stage, draw in LabelSampler(task, seed + repetition).sample_cumulative_draws().items()
    ]
    print_table(
        "Average precision as labels accumulate, mean of three draws",
        pd.DataFrame(rows).pivot_table("ap", "task", "labels", sort=False, margins=True),
    )


def measure_seed_stability(tasks: list[Task], seed: int) -> None:
    configs = [TrainingConfig(seed=training_seed) for training_seed in range(4)]
    rows = []
    for task in tasks:
        for style, draw in _sample_each_style(task, seed).items():
            top_sets = [
                set(task.rank_accounts(draw.labels, config).order[:50]) for config in configs
            ]
            rows += [
                {"task": task.name, "draw": style, "shared": len(first & second)}
                for first, second in combinations(top_sets, 2)
            ]
    print_table(
        "Of the top 50, how many two seeds share (six pairs)",
        pd.DataFrame(rows).pivot_table("shared", "draw", "task", ["mean", "min"], sort=False),
    )


def _sample_each_style(task: Task, seed: int) -> dict[str, LabelDraw]:
    return {
        style: LabelSampler(task, seed + index).sample_draw(style)
        for index, style in enumerate(STYLES)
    }


def main() -> None:
    parser = create_task_parser(__doc__)
    parser.add_argument(
        "--fresh", action="store_true", help="sample new draws instead of the stored ones"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--study", choices=["compare", "growing", "steadiness"], default="compare")
    arguments = parser.parse_args()
    tasks = load_selected_tasks(arguments)
    match arguments.study:
        case "compare":
            compare_methods(tasks, arguments.fresh, arguments.seed)
        case "growing":
            measure_learning_curve(tasks, arguments.seed)
        case "steadiness":
            measure_seed_stability(tasks, arguments.seed)


if __name__ == "__main__":
    main()
