"""The weighted rows on which the ensemble's second stage is fitted."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Members of positive bags, followed by negative accounts.

    Attributes:
        rows: Their features.
        bag_mask: The `Bags.mask` of the positive bags.
        positive_weights: Bags x slots: each member's instance weight times its bag's weight.
        negative_weights: The weight of each negative row.
    """

    rows: np.ndarray
    bag_mask: np.ndarray
    positive_weights: np.ndarray
    negative_weights: np.ndarray

    @property
    def is_positive(self) -> np.ndarray:
        return np.arange(len(self.rows)) < self.bag_mask.sum()

    @property
    def row_weights(self) -> np.ndarray:
        """One weight per row, summing to 1 in each class."""
        classes = (self.positive_weights[self.bag_mask], self.negative_weights)
        return np.concatenate([weights / weights.sum() for weights in classes])
