"""Measure a finished ranking against truth. No model imports this module."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from wedge_core.errors import WedgeError, format_examples
from wedge_core.formatting import format_count

_MAX_CURVE_POINT_COUNT = 400
_MIN_BAD_COUNT = 10


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Metrics over the unlabeled accounts whose truth is known.

    Attributes:
        curves: `reviewed`, `precision`, `recall` and `false_alarms`, at log-spaced ranks.
        unmatched_fraction: The fraction of the truth's ids that are not in the ranking.
        leaks: The evidence for each column that the ranking reads and that alone matches the truth.
    """

    account_count: int
    bad_count: int
    auc_roc: float
    auc_pr: float
    k: int
    precision_at_k: float
    curves: pd.DataFrame
    unmatched_fraction: float
    leaks: Mapping[str, str] = field(default_factory=dict)

    @property
    def doubts(self) -> list[str]:
        """Warnings that the metrics are unreliable."""
        doubts = [
            f"{column!r} alone matches the truth: {evidence} If it was filled in after the "
            "outcome, the figures are too good; leave it out."
            for column, evidence in self.leaks.items()
        ]
        if self.unmatched_fraction > 0.5:
            doubts.append(
                f"{self.unmatched_fraction:.0%} of the truth's ids are not in the ranking. Check "
                "that it is the truth for this data."
            )
        if self.bad_count < _MIN_BAD_COUNT:
            doubts.append(
                f"With only {format_count(self.bad_count, 'bad account')} outside the labels, the "
                "figures are mostly chance."
            )
        return doubts

    def figures(self) -> dict[str, float]:
        """Return the scalar metrics under their documented keys."""
        return {
            "accounts": self.account_count,
            "bad": self.bad_count,
            "auc_roc": self.auc_roc,
            "auc_pr": self.auc_pr,
            "k": self.k,
            "precision_at_k": self.precision_at_k,
        }


def check_truth_ids(truth: pd.Series, account_ids: pd.Index) -> None:
    """Raise `WedgeError` if no id in the index of `truth` is in `account_ids`."""
    if (account_ids.get_indexer(truth.index) < 0).all():
        raise WedgeError(
            f"No ids match: the truth has {format_examples(truth.index[:3])}, but the accounts "
            f"look like {format_examples(account_ids[:3])}. Spell ids alike in both."
        )


def evaluate_scores(
    scores: pd.Series, truth: pd.Series, labeled_ids: pd.Index, k: int = 50
) -> Evaluation:
    """Evaluate `scores` on the accounts outside `labeled_ids`.

    Args:
        scores: Indexed by account id.
        truth: Whether each id is bad. If it lists only bad accounts, all others count as good.
    """
    from sklearn.metrics import average_precision_score, roc_auc_score

    check_truth_ids(truth, scores.index)
    unmatched_fraction = float((~truth.index.isin(scores.index)).mean())
    if truth.all():
        truth = truth.reindex(scores.index, fill_value=False)
    scores = scores[scores.index.isin(truth.index) & ~scores.index.isin(labeled_ids)]
    scores = scores.sort_index().sort_values(ascending=False, kind="stable")
    is_bad = truth[scores.index].to_numpy(bool)
    if is_bad.all() or not is_bad.any():
        raise WedgeError(
            f"Outside the labels the truth has {is_bad.sum():,} bad and "
            f"{format_count(int((~is_bad).sum()), 'good account')}. Evaluation needs some of each."
        )
    k = min(k, len(is_bad))
    return Evaluation(
        account_count=len(is_bad),
        bad_count=int(is_bad.sum()),
        auc_roc=float(roc_auc_score(is_bad, scores)),
        auc_pr=float(average_precision_score(is_bad, scores)),
        k=k,
        precision_at_k=float(is_bad[:k].mean()),
        curves=_compute_curves(is_bad),
        unmatched_fraction=unmatched_fraction,
    )


def _compute_curves(is_bad: np.ndarray) -> pd.DataFrame:
    """`is_bad` is in ranking order."""
    true_positives = is_bad.cumsum()
    ranks = np.arange(1, len(is_bad) + 1)
    curves = pd.DataFrame(
        {
            "reviewed": ranks,
            "precision": true_positives / ranks,
            "recall": true_positives / true_positives[-1],
            "false_alarms": (ranks - true_positives) / (~is_bad).sum(),
        }
    )
    sampled_ranks = np.geomspace(1, len(is_bad), _MAX_CURVE_POINT_COUNT).round().astype(int)
    return curves.iloc[np.unique(sampled_ranks) - 1]
