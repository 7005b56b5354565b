"""Simulate an investigator's labels for a task. Lassos select from the default map."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from benchmarks.tasks import LabelDraw, Task
from wedge_core.models.label_set import LabelSet

# docs/benchmarks.md defines these.
STYLES = ("walk", "few", "wide", "sloppy", "beside", "lasso", "big")
_TRAINING_FRACTION = 0.4
_SMALL_LASSO_SIZE = 10


class LabelSampler:
    """Samples labels from a training split of the accounts with truth; the rest are for testing.

    Attributes:
        bad_accounts: The bad accounts of the training split, shuffled.
    """

    def __init__(self, task: Task, seed: int) -> None:
        self.task = task
        self.rng = np.random.default_rng(seed)
        accounts = task.accounts_with_truth
        self.training_accounts = accounts[self.rng.random(len(accounts)) < _TRAINING_FRACTION]
        self.bad_accounts = self.rng.permutation(
            self.training_accounts[task.is_bad[self.training_accounts]]
        )

    def sample_draw(self, style: str) -> LabelDraw:
        """Sample suspicious groups in one of `STYLES`."""
        graph = self.task.features.graph
        starts = self.bad_accounts[: 10 if style == "few" else 50]
        if style == "big":
            groups = self._select_large_lassos()
            starts = np.intersect1d(np.concatenate(groups), self.bad_accounts)
        elif style == "lasso":
            groups = self._select_small_lassos(starts)
        elif style == "beside":
            walks = self.sample_walks(graph.sample_neighbors(starts, self.rng))
            groups = [np.union1d(walk, [start]) for start, walk in zip(starts, walks, strict=True)]
        elif style == "sloppy":  # 30% of the walks start at a random account.
            starts = starts[: round(0.7 * len(starts))]
            random_starts = self.rng.integers(graph.account_count, size=round(len(starts) * 3 / 7))
            groups = self.sample_walks(np.r_[starts, random_starts])
        else:
            groups = self.sample_walks(starts, 30 if style == "wide" else 10)
        return self.create_draw(LabelSet(groups), starts)

    def sample_cumulative_draws(self) -> dict[str, LabelDraw]:
        """Return successively larger label sets, by stage, all with the same test accounts."""
        is_bad = self.task.is_bad
        good_accounts = self.rng.permutation(
            self.training_accounts[~is_bad[self.training_accounts]]
        )
        large_groups = self._select_large_lassos()
        small_groups = self.sample_walks(self.bad_accounts[:5])
        small_groups += self._select_small_lassos(self.bad_accounts[5:10])
        suspicious = large_groups + small_groups
        fine = [group[~is_bad[group]] for group in self._select_small_lassos(good_accounts[:10])]
        all_labels = LabelSet(
            suspicious, fine, np.sort(self.bad_accounts[10:25]), np.sort(good_accounts[10:25])
        )
        labels_by_stage = {
            "two large lassos": LabelSet(large_groups),
            "+ 10 small groups": LabelSet(suspicious),
            "+ 10 looks-fine groups": LabelSet(suspicious, fine),
            "+ 30 verdicts": all_labels,
        }
        draw = self.create_draw(all_labels, self.bad_accounts[:25])
        return {stage: replace(draw, labels=labels) for stage, labels in labels_by_stage.items()}

    def create_draw(self, labels: LabelSet, start_accounts: np.ndarray) -> LabelDraw:
        """Pair `labels` with the test accounts that they do not include."""
        excluded = np.r_[self.training_accounts, labels.labeled_indices]
        return LabelDraw(
            labels, start_accounts, np.setdiff1d(self.task.accounts_with_truth, excluded)
        )

    def sample_walks(self, start_accounts: np.ndarray, step_count: int = 10) -> list[np.ndarray]:
        """Return the distinct accounts of a random walk from each of `start_accounts`."""
        walks = self.task.features.graph.sample_random_walks(start_accounts, step_count, self.rng)
        return list(map(np.unique, walks))

    def _select_small_lassos(self, start_accounts: np.ndarray) -> list[np.ndarray]:
        """Center each lasso on a point near its start, so that the start is off-center."""
        points = self.task.map_points
        tree = KDTree(points)
        centers = tree.query(points[start_accounts], _SMALL_LASSO_SIZE)[1][:, -1]
        lassos = tree.query(points[centers], _SMALL_LASSO_SIZE)[1]
        return [
            np.union1d(lasso, [start]) for start, lasso in zip(start_accounts, lassos, strict=True)
        ]

    def _select_large_lassos(self) -> list[np.ndarray]:
        """Select the two disjoint regions of the map with the most `bad_accounts`."""
        points = self.task.map_points
        size = int(np.clip(self.task.is_bad.sum() // 3, 30, 150))
        regions = KDTree(points).query(points[self.bad_accounts], size)[1]
        bad_counts = np.isin(regions, self.bad_accounts).sum(1)
        first = regions[bad_counts.argmax()]
        overlaps_first = np.isin(regions, first).any(1)
        second = regions[np.where(overlaps_first, -1, bad_counts).argmax()]
        return [np.sort(first), np.sort(second)]
