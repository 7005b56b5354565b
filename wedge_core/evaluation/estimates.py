"""Estimates with confidence intervals, and the grade of a run."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

MIN_LABEL_COUNT = 5
TOO_FEW_LABELS = "too few labels to tell"
_Z_95 = 1.96
_CHANCE_PERCENTILE = 0.5
_UNIFORM_VARIANCE = 1 / 12
# The lower confidence bounds that each grade exceeds.
_STRONG_THRESHOLD = 0.75
_FAIR_THRESHOLD = 0.6


@dataclass(frozen=True)
class Estimate:
    """A `value` from 0 to 1 with its 95% interval from `low` to `high`, based on `count` labels."""

    value: float
    low: float
    high: float
    count: int

    @classmethod
    def from_proportion(cls, success_count: int, count: int) -> Self | None:
        """Return the Wilson score interval, or None if `count` is below `MIN_LABEL_COUNT`."""
        if count < MIN_LABEL_COUNT:
            return None
        center = (success_count + _Z_95**2 / 2) / (count + _Z_95**2)
        variance = success_count * (count - success_count) / count + _Z_95**2 / 4
        half_width = _Z_95 / (count + _Z_95**2) * variance**0.5
        return cls(
            success_count / count, max(0, center - half_width), min(1, center + half_width), count
        )

    @classmethod
    def from_percentiles(cls, percentiles: np.ndarray) -> Self | None:
        """Return Student's t interval of the mean, or None for under `MIN_LABEL_COUNT` values.

        The variance includes one uniform pseudo-observation, so that a few values that happen to
        be equal do not give an interval of zero width.
        """
        count = len(percentiles)
        if count < MIN_LABEL_COUNT:
            return None
        mean = float(percentiles.mean())
        variance = (((percentiles - mean) ** 2).sum() + _UNIFORM_VARIANCE) / count
        half_width = float(stdtrit(count - 1, 0.975) * (variance / count) ** 0.5)
        return cls(mean, max(0, mean - half_width), min(1, mean + half_width), count)

    def __str__(self) -> str:
        return f"{self.value:.0%} (likely {self.low:.0%} to {self.high:.0%})"


@dataclass(frozen=True)
class Quality:
    """The result of cross-validation on the suspicious groups.

    Attributes:
        percentiles: For each group, the fraction of background groups that it outscored when held
            out, or None if it was not tested. Chance is 0.5.
    """

    percentiles: list[float | None]

    @property
    def estimate(self) -> Estimate | None:
        tested = [percentile for percentile in self.percentiles if percentile is not None]
        return Estimate.from_percentiles(np.array(tested))

    @property
    def grade(self) -> str:
        """One of "strong", "fair", "weak" and `TOO_FEW_LABELS`."""
        estimate = self.estimate
        if estimate is None:
            return TOO_FEW_LABELS
        if estimate.low > _STRONG_THRESHOLD:
            return "strong"
        return "fair" if estimate.low > _FAIR_THRESHOLD else "weak"

    @property
    def misfits(self) -> list[int]:
        """The indices of the groups below chance, if the other groups are consistent."""
        tested = {index: value for index, value in enumerate(self.percentiles) if value is not None}
        below_chance = [index for index, value in tested.items() if value < _CHANCE_PERCENTILE]
        others = Quality([value for value in tested.values() if value >= _CHANCE_PERCENTILE])
        # With few groups, a single outlier is enough to make the overall grade weak.
        is_small_minority = 5 * len(below_chance) < len(tested) and others.grade == "strong"
        return below_chance if is_small_minority or self.grade in ("strong", "fair") else []

    def __str__(self) -> str:
        if self.estimate is None:
            return f"{TOO_FEW_LABELS} (it takes {MIN_LABEL_COUNT} separate suspicious groups)"
        return (
            f"{self.grade}; held-out groups outscore {self.estimate} of background groups, chance "
            "is 50%"
        )
