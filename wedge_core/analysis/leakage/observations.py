"""The binomial test of one indicator against the labels.

The null hypothesis is that an indicator is ordinary evidence: it marks at most a third of the
independent cases of fraud, or multiplies the odds of fraud by at most ten. An outcome marks nearly
all of them and few other accounts. If it is split over several columns, each of those marks nearly
all cases that the others do not. docs/methods.md has the measured error rates.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betainc

from wedge_core.analysis.leakage.indicators import Indicator

NULL_COVERAGE = 1 / 3
NULL_ODDS_RATIO = 10


@dataclass(frozen=True, eq=False)
class Observation:
    """One indicator on the labels that can tell, with one entry per label in each array.

    Attributes:
        label_indices: The sorted indices of those labels.
        exposures: The sum of `ColumnIndicators.exposures` over the label's members.
        accounts: A member that has the indicator if there is one, and otherwise any member.
        base_rate: `other_share`, smoothed so that it is above 0.
    """

    indicator: Indicator
    label_indices: np.ndarray
    is_hit: np.ndarray
    exposures: np.ndarray
    accounts: np.ndarray
    other_share: float
    base_rate: float

    @property
    def hit_indices(self) -> np.ndarray:
        return np.asarray(self.label_indices[self.is_hit])

    def exclude_labels(self, label_indices: np.ndarray) -> "Observation":
        is_kept = ~np.isin(self.label_indices, label_indices)
        return replace(
            self,
            label_indices=self.label_indices[is_kept],
            is_hit=self.is_hit[is_kept],
            exposures=self.exposures[is_kept],
            accounts=self.accounts[is_kept],
        )

    def compute_p_value(
        self, weights: np.ndarray | None = None, null_coverage: float = NULL_COVERAGE
    ) -> float:
        """Return the binomial upper tail, with each label counting as `weights` trials, or 1."""
        if not self.is_hit.any():
            return 1
        weights = np.ones(len(self.is_hit)) if weights is None else weights
        trial_count, hit_count = weights.sum(), weights[self.is_hit].sum()
        rate = self.base_rate
        bad_rate = max(NULL_ODDS_RATIO * rate / (1 + (NULL_ODDS_RATIO - 1) * rate), null_coverage)
        # A label is a hit through its bad account, or else through the rest of its exposure.
        null_rates = 1 - (1 - bad_rate) * (1 - rate) ** (self.exposures - 1)
        null_rate = np.average(null_rates, weights=weights)
        return float(betainc(hit_count, max(trial_count - hit_count, 0) + 1, min(null_rate, 1)))


def list_remainders(
    observations: Sequence[Observation],
) -> Iterator[tuple[Observation, Observation]]:
    """Pair each column's first observation with itself on the labels that no complement marks.

    A complement is another column's first observation that shares under half of this one's hits.
    """
    best = {each.indicator.column: each for each in reversed(observations)}.values()
    for observation in best:
        hits = observation.hit_indices
        complements = [
            other.hit_indices for other in best if np.isin(hits, other.hit_indices).mean() < 0.5
        ]
        if complements:
            yield observation, observation.exclude_labels(np.concatenate(complements))
