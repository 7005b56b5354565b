"""Running times as ratios within one process: against the peers, and CPU against GPU."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import torch
from sklearn.manifold import TSNE

from benchmarks.draws import LabelSampler
from benchmarks.peers import compute_graph_features, score_with_full_graph_gcn, score_with_xgboost
from benchmarks.tasks import (
    Task,
    create_task_parser,
    generate_sample_task,
    load_selected_tasks,
    print_table,
)
from wedge_core.analysis.study import Study
from wedge_core.analysis.warmup import warm_up_kernels
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.models.config import ModelName, TrainingConfig
from wedge_core.models.devices import choose_device, get_device_name
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranker import fit_ranker


def measure_seconds(function: Callable[[], object], repetition_count: int = 1) -> float:
    """Return the median wall time of `function`."""
    durations = []
    for _ in range(repetition_count):
        start_time = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start_time)
    return float(np.median(durations))


def measure_retraining(task: Task) -> pd.DataFrame:
    """Time each method. Feature computation is included for the peers and for "cold"."""
    labels = _get_walk_labels(task)
    config = TrainingConfig(device="cpu")
    paper_config = TrainingConfig("paper", device="cpu")
    seconds = pd.Series(
        {
            "wedge, prepared": measure_seconds(lambda: task.rank_accounts(labels, config), 7),
            "wedge, cold": measure_seconds(
                lambda: fit_ranker(task.load_study().get_features(), labels, config), 3
            ),
            "xgb-group": measure_seconds(
                lambda: score_with_xgboost(
                    compute_graph_features(task.dataset), labels.labeled_indices
                ),
                5,
            ),
            "paper's model, cut": measure_seconds(lambda: task.rank_accounts(labels, paper_config)),
            "paper's model, plain": measure_seconds(
                lambda: score_with_full_graph_gcn(
                    task.dataset, labels.suspicious, paper_config.epochs
                )
            ),
        }
    )
    return pd.DataFrame({"seconds": seconds, "times wedge, prepared": seconds / seconds.iloc[0]})


def measure_discovery(task: Task) -> pd.Series:
    """Compare the time from a dataset to its map with the time of t-SNE on its features."""
    wedge_seconds = measure_seconds(
        lambda: Study(task.dataset).compute_embedding(EmbeddingConfig(), device="cpu"), 3
    )
    tsne_seconds = measure_seconds(
        lambda: TSNE(random_state=0).fit_transform(task.features.matrix[:])
    )
    return pd.Series(
        {
            "features, detectors, GAL and map": wedge_seconds,
            "t-SNE": tsne_seconds,
            "ratio": wedge_seconds / tsne_seconds,
        }
    )


def compare_devices(task: Task, models: tuple[ModelName, ...]) -> pd.DataFrame:
    """Return the seconds per stage and device: the median of three runs after a warm-up."""
    labels = _get_walk_labels(task)
    task.study.get_detections()
    seconds_by_device = {}
    for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        seconds_by_stage: dict[str, float] = {}
        for model in models:
            config = TrainingConfig(model, device=device)
            timings = [task.rank_accounts(labels, config).stage_seconds for _ in range(4)]
            for stage, seconds in pd.DataFrame(timings[1:]).median().items():
                seconds_by_stage[f"{model} model, {stage}"] = seconds
        compute_map = partial(task.study.compute_embedding, EmbeddingConfig(), device=device)
        compute_map()
        seconds_by_stage["GAL and map"] = measure_seconds(compute_map, 3)
        seconds_by_device[get_device_name(choose_device(device))] = seconds_by_stage
    return pd.DataFrame(seconds_by_device)


def _get_walk_labels(task: Task) -> LabelSet:
    draw = task.load_stored_draws().get("walk-0") or LabelSampler(task, 0).sample_draw("walk")
    return draw.labels


def main() -> None:
    parser = create_task_parser(__doc__)
    parser.add_argument(
        "--study", choices=["retraining", "discovery", "devices"], default="retraining"
    )
    parser.add_argument("--accounts", type=int, help="use a payments sample of this size")
    parser.add_argument("--paper", action="store_true", help="devices: add the paper's model")
    arguments = parser.parse_args()
    models: tuple[ModelName, ...] = ("default", "paper") if arguments.paper else ("default",)
    studies: dict[str, Callable[[Task], pd.DataFrame | pd.Series]] = {
        "retraining": measure_retraining,
        "discovery": measure_discovery,
        "devices": partial(compare_devices, models=models),
    }
    warm_up_kernels()
    if arguments.accounts:
        tasks = [generate_sample_task("payments", arguments.accounts)]
    else:
        tasks = load_selected_tasks(arguments)
    for task in tasks:
        print_table(task.name, studies[arguments.study](task))


if __name__ == "__main__":
    main()
