"""The paper's sensitivity and ablation studies, compared with the default model and baselines."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.baselines import compute_baseline_scores
from benchmarks.draws import LabelSampler
from benchmarks.injection import generate_injected_task
from benchmarks.plots import save_line_panels
from benchmarks.tasks import Task, create_task_parser, load_selected_tasks, print_table
from wedge_core.models.config import TrainingConfig
from wedge_core.models.devices import choose_device
from wedge_core.models.label_set import LabelSet
from wedge_core.models.paper.ranker import fit_paper_ranker
from wedge_core.models.ranker import ignore_step

_GROUP_COUNT = 50
_WALK_LENGTH = 10
_ABLATIONS = {
    "full": {},
    "no attention": {"attention": False},
    "no contrast": {"contrastive": False},
    "neither": {"attention": False, "contrastive": False},
}


def run_studies(task: Task, epochs: int) -> dict[str, pd.Series]:
    """Return average precision by study, varying one factor at a time from the paper's setup."""
    sampler = LabelSampler(task, 0)
    graph = task.features.graph
    base_config = TrainingConfig("paper", epochs=epochs)

    def sample_walk_groups(step_count: int, group_count: int) -> list[np.ndarray]:
        return sampler.sample_walks(sampler.bad_accounts[:group_count], step_count)

    def sample_item_groups() -> list[np.ndarray]:
        """For each bad account, return all accounts of one of its items."""
        items = [
            sampler.rng.choice(graph.adjacency[[account]].indices)
            for account in sampler.bad_accounts[:_GROUP_COUNT]
        ]
        return [graph.adjacency_transposed[[item]].indices for item in items]

    def sample_background_groups(contamination: float) -> list[np.ndarray]:
        """Sample walks of which exactly the share `contamination` contains a bad account."""
        bad_count = round(_GROUP_COUNT * contamination)
        bad_walks = sampler.sample_walks(sampler.rng.choice(sampler.bad_accounts, bad_count))
        good_starts = sampler.rng.choice(np.flatnonzero(~task.is_bad), _GROUP_COUNT - bad_count)
        return bad_walks + [walk[~task.is_bad[walk]] for walk in sampler.sample_walks(good_starts)]

    def evaluate_scores(groups: list[np.ndarray], scores: np.ndarray) -> float:
        draw = sampler.create_draw(LabelSet(groups), sampler.bad_accounts)
        return task.compute_average_precision(scores, draw.test_accounts)

    def evaluate_paper_model(
        groups: list[np.ndarray], background_groups: list[np.ndarray] | None = None, **options: Any
    ) -> float:
        config = replace(base_config, **options)
        ranker = fit_paper_ranker(
            task.features, LabelSet(groups), config, choose_device(), ignore_step, background_groups
        )
        return evaluate_scores(groups, ranker.predict_scores(slice(None))[0])

    def run_sweep(values: list, base_value: object, evaluate: Callable[..., float]) -> pd.Series:
        return pd.Series(
            {value: base_result if value == base_value else evaluate(value) for value in values}
        )

    groups = sample_walk_groups(_WALK_LENGTH, _GROUP_COUNT)
    base_result = evaluate_paper_model(groups)
    scores_by_method = {
        "default": task.rank_accounts(LabelSet(groups)).scores,
        **dict(compute_baseline_scores(task.dataset)),
    }
    return {
        "walk length": run_sweep(
            [5, 10, 15, 20],
            _WALK_LENGTH,
            lambda step_count: evaluate_paper_model(sample_walk_groups(step_count, _GROUP_COUNT)),
        ),
        "contamination": run_sweep(
            [0.0, 0.1, 0.2, 0.4],
            None,
            lambda share: evaluate_paper_model(groups, sample_background_groups(share)),
        ),
        "batch size": run_sweep(
            [4, 8, 16, 32], base_config.batch, lambda size: evaluate_paper_model(groups, batch=size)
        ),
        "groups": run_sweep(
            [10, 25, 50],
            _GROUP_COUNT,
            lambda count: evaluate_paper_model(sample_walk_groups(_WALK_LENGTH, count)),
        ),
        "kind of group": run_sweep(
            ["walk", "same product"] if graph.is_bipartite else ["walk"],
            "walk",
            lambda _: evaluate_paper_model(sample_item_groups()),
        ),
        "ablation": run_sweep(
            list(_ABLATIONS),
            "full",
            lambda name: evaluate_paper_model(groups, None, **_ABLATIONS[name]),
        ),
        "method": pd.Series(
            {"paper": base_result}
            | {name: evaluate_scores(groups, scores) for name, scores in scores_by_method.items()}
        ),
    }


def main() -> None:
    parser = create_task_parser(__doc__)
    parser.add_argument("--epochs", type=int, default=TrainingConfig.epochs)
    parser.add_argument("--plot", type=Path, default=Path("results/studies.svg"))
    arguments = parser.parse_args()
    results = {
        task.name: run_studies(task, arguments.epochs)
        for task in [*load_selected_tasks(arguments), generate_injected_task()]
    }
    tables = {
        study: pd.DataFrame({name: by_study[study] for name, by_study in results.items()})
        for study in results["injected"]
    }
    for study, table in tables.items():
        print_table(study, table)
    save_line_panels(tables, "average precision", arguments.plot)


if __name__ == "__main__":
    main()
