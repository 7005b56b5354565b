"""The accuracy without labels: of dense blocks, suggestions, the first ranking and the map."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from benchmarks.tasks import Task, create_task_parser, load_selected_tasks, print_table
from wedge_core.embeddings.config import ENCODER_DISPLAY_NAMES, EmbeddingConfig


def compute_detector_f1(task: Task, detector: str) -> float:
    """Evaluate the union of the detector's findings on the accounts with truth."""
    blocks = [finding.members for finding in task.study.get_detections().findings[detector]]
    flagged = np.intersect1d(np.concatenate([np.zeros(0, int), *blocks]), task.accounts_with_truth)
    return float(2 * task.is_bad[flagged].sum() / (len(flagged) + task.is_bad.sum()))


def find_nearest_neighbors(points: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of each point's `count` nearest other points."""
    nearest = KDTree(points).query(points, count + 1)[1]
    # If points coincide, a point need not be its own first result.
    order = np.argsort(nearest == np.arange(len(points))[:, None], axis=1, kind="stable")
    return np.take_along_axis(nearest, order, 1)[:, :count]


def compute_map_quality(task: Task, points: np.ndarray) -> float:
    """Return the average precision of the bad share of each account's 20 nearest neighbors."""
    scores = task.is_bad[find_nearest_neighbors(points, 20)].mean(1)
    return task.compute_average_precision(scores, task.accounts_with_truth)


def compute_ring_purity(task: Task) -> float:
    """Return the share of a bad account's 5 nearest bad accounts that are in its own ring."""
    rings = task.truth["pattern"].reindex(task.dataset.accounts).to_numpy()[task.is_bad]
    neighbors = find_nearest_neighbors(task.map_points[task.is_bad], 5)
    return float((rings[neighbors] == rings[:, None]).mean())


def evaluate_detections(task: Task) -> dict[str, float]:
    detections = task.study.get_detections()
    bad_shares = [
        task.is_bad[suggestion.finding.members].mean() for suggestion in detections.suggestions[:10]
    ]
    return {
        "chance": task.is_bad[task.accounts_with_truth].mean(),
        "unsupervised ap": task.compute_average_precision(
            detections.anomaly_scores, task.accounts_with_truth
        ),
        "fraudar f1": compute_detector_f1(task, "fraudar"),
        "lockinfer f1": compute_detector_f1(task, "lockinfer"),
        "suggestions": len(detections.suggestions),
        "of first 10, hold a bad one": sum(share > 0 for share in bad_shares),
        "are mostly bad": sum(share > 0.5 for share in bad_shares),
    }


def evaluate_maps(task: Task, encoders: list[str]) -> dict[str, float]:
    metrics = {
        f"{loss}, {encoder}": compute_map_quality(
            task, task.study.compute_embedding(EmbeddingConfig(loss, encoder)).points
        )
        for encoder in encoders
        for loss in ("gal", "walk")
    }
    if "pattern" in task.truth:
        metrics["ring purity"] = compute_ring_purity(task)
    return metrics


def main() -> None:
    parser = create_task_parser(__doc__)
    parser.add_argument(
        "--encoders", default="fast", help=f"any of {','.join(ENCODER_DISPLAY_NAMES)}"
    )
    arguments = parser.parse_args()
    detection_results = {}
    map_results = {}
    for task in load_selected_tasks(arguments):
        detection_results[task.name] = evaluate_detections(task)
        map_results[task.name] = evaluate_maps(task, arguments.encoders.split(","))
    for title, results in (("With no labels", detection_results), ("Map quality", map_results)):
        table = pd.DataFrame(results).T
        print_table(title, pd.concat([table, table.mean().to_frame("mean").T]))


if __name__ == "__main__":
    main()
