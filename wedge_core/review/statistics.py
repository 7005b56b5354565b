"""Statistics of the review so far, and the difference between two rankings."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from wedge_core.evaluation.estimates import MIN_LABEL_COUNT, Estimate
from wedge_core.models.ranking import Ranking
from wedge_core.workspace.annotations import AnnotationState

RECENT_DECISION_COUNT = 20
_RANK_BIN_EDGES = (0, 10, 25, 50, 100, 250, 1000, np.inf)


@dataclass(frozen=True, eq=False)
class ReviewStatistics:
    """Hit rates of the fraud and cleared verdicts.

    Attributes:
        decisions: One row for each verdict, oldest first: `fraud` (bool) and the account's `rank`
            when it was given.
    """

    decisions: pd.DataFrame

    @classmethod
    def from_annotations(cls, annotations: AnnotationState) -> Self:
        return cls(pd.DataFrame(annotations.decisions, columns=["fraud", "rank"]))

    def estimate_precision(self, last_count: int | None = None) -> Estimate | None:
        """Return the fraction of fraud in all or the `last_count` decisions; None if too few."""
        is_fraud = self.decisions["fraud"].tail(last_count or len(self.decisions))
        return Estimate.from_proportion(int(is_fraud.sum()), len(is_fraud))

    def count_cumulative_fraud(self) -> np.ndarray:
        """Return the number of fraud verdicts after each decision."""
        return self.decisions["fraud"].cumsum().to_numpy()

    def compute_hit_rate_by_rank(self) -> pd.DataFrame:
        """Return `reviewed` and `hit rate` for each rank bin that has a decision."""
        bin_labels = [
            f"{lower + 1} to {upper}" if np.isfinite(upper) else f"over {lower}"
            for lower, upper in pairwise(_RANK_BIN_EDGES)
        ]
        bins = pd.cut(self.decisions["rank"].astype(float), _RANK_BIN_EDGES, labels=bin_labels)
        is_fraud = self.decisions.groupby(bins, observed=True)["fraud"]
        return is_fraud.agg(**{"reviewed": "size", "hit rate": "mean"})


def format_recent_hit_rate(annotations: AnnotationState) -> str:
    """Describe the latest decisions, or return "" below `MIN_LABEL_COUNT` of them.

    Unlike a run's quality, the hit rate measures whether the top accounts are fraud.
    """
    recent = [is_fraud for is_fraud, _ in annotations.decisions[-RECENT_DECISION_COUNT:]]
    if len(recent) < MIN_LABEL_COUNT:
        return ""
    return f"{sum(recent)} of the last {len(recent)} decided were fraud"


def compare_rankings(older: Ranking, newer: Ranking, top_k: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the account indices that entered the `top_k`, and those that left it."""
    older_top = older.order[:top_k]
    newer_top = newer.order[:top_k]
    return newer_top[~np.isin(newer_top, older_top)], older_top[~np.isin(older_top, newer_top)]
