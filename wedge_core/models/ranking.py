"""A score for every account, and attention within any group."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import softmax

from wedge_core.data.labels import GroupLabel
from wedge_core.models.label_set import LabelSet


@dataclass(frozen=True, eq=False)
class Ranking:
    """The output of a ranker, indexed by account.

    Attributes:
        scores: Higher is more suspicious. Scores order accounts and are not probabilities.
        logits: Attention logits; their softmax within a group is that group's attention.
        losses: The deviation and contrastive loss of each training step.
        device: The display name of the device that computed the scores.
        stage_seconds: The duration of the "train" and "score" stages.
        includes_verdicts: False for a ranker's raw scores; see `with_verdicts`.
    """

    scores: np.ndarray
    logits: np.ndarray
    losses: list[list[float]] = field(default_factory=list)
    device: str = "CPU"
    stage_seconds: dict[str, float] = field(default_factory=dict)
    includes_verdicts: bool = False

    @cached_property
    def order(self) -> np.ndarray:
        """Account indices by descending score. Ties go by index, which is the order of the ids."""
        # An unstable sort and a second sort of packed keys are much faster than one stable sort.
        order = np.argsort(-self.scores)
        dense_ranks = np.r_[0, np.diff(self.scores[order]) != 0].cumsum()
        return np.sort(dense_ranks << 32 | order) & 0xFFFFFFFF

    @cached_property
    def ranks(self) -> np.ndarray:
        """The 1-based rank of each account."""
        ranks = np.empty(len(self.scores), int)
        ranks[self.order] = np.arange(1, len(ranks) + 1)
        return ranks

    @cached_property
    def color_intensity(self) -> np.ndarray:
        """1 for the top 0.5% of the accounts, falling logarithmically to 0 at the median rank."""
        return np.clip(np.log(2 * self.ranks / len(self.ranks)) / np.log(0.01), 0, 1)

    def with_verdicts(self, labels: LabelSet) -> Self:
        """Shift the scores of fraud accounts above, and of cleared accounts below, all others.

        A ranking that already includes verdicts is returned unchanged.
        """
        if self.includes_verdicts:
            return self
        scores = self.scores.astype(float)
        offset = np.ptp(scores) + 1
        scores[labels.fraud] += offset
        scores[labels.cleared] -= offset
        return replace(self, scores=scores, includes_verdicts=True)

    def compute_attention(
        self, members: np.ndarray, label: GroupLabel, labels: LabelSet
    ) -> np.ndarray:
        """Return each member's attention: it sums to 1, or is all zero if `labels` exclude all."""
        if label == "suspicious":
            is_candidate = np.isin(members, labels.get_candidates(members))
        else:
            is_candidate = ~np.isin(members, labels.cleared)
        attention = np.zeros(len(members))
        if is_candidate.any():
            candidates = members[is_candidate]
            logits = self.logits[candidates]
            # A fraud member gets the highest attention, but not all: others may be involved.
            is_fraud = np.isin(candidates, labels.fraud)
            attention[is_candidate] = softmax(np.where(is_fraud, logits.max() + np.log(2), logits))
        return attention


def get_critical_mask(attention: np.ndarray) -> np.ndarray:
    """Mark the smallest set of members whose attention sums to at least 0.5."""
    order = np.argsort(-attention, kind="stable")
    is_critical = np.empty(len(attention), bool)
    is_critical[order] = attention[order].cumsum() - attention[order] < 0.5
    return is_critical & (attention > 0)
