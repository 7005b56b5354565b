"""Everything that is fitted to a dataset to compute its features: quantiles, projections, choices.

A run stores its transformer, so that later data is transformed exactly as the training data was.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import scipy.sparse as sp
from scipy.special import ndtri

from wedge_core.features import codecs
from wedge_core.features.codecs import ParameterKey
from wedge_core.features.definitions import Feature
from wedge_core.features.matrix import QUANTIZATION_SCALE

# The maximum number of accounts that parameters are fitted on.
MAX_SAMPLE_SIZE = 131_072
# The only parameter that holds account or item indices.
LANDMARKS: ParameterKey = ("landmarks",)


@dataclass(frozen=True, eq=False)
class FeatureTransformer:
    """Fitted parameters, and the selected features.

    Attributes:
        parameters: Arrays by key. A key is a name from `codecs.PARAMETER_NAMES`, then arguments.
        features: The columns of the feature matrix. Empty until the pipeline has selected them.
    """

    parameters: dict[ParameterKey, np.ndarray] = field(default_factory=dict)
    features: list[Feature] = field(default_factory=list)

    def get_or_fit(self, key: ParameterKey, fit: Callable[[], np.ndarray]) -> np.ndarray:
        """Return the parameter `key`, calling `fit` only if it has not been fitted."""
        if key not in self.parameters:
            codecs.validate_parameter_key(key)
            self.parameters[key] = fit()
        return self.parameters[key]

    def get_or_fit_quantiles(self, feature: Feature, sample: np.ndarray) -> np.ndarray:
        """Return the quantile table of `feature`, fitting it on `sample` if there is none."""
        return self.get_or_fit(("feature_quantiles", feature.id), lambda: fit_quantiles(sample))

    def reindex_landmarks(self, new_indices: np.ndarray) -> Self:
        """Adapt to a dataset in which target i has the index `new_indices[i]`, or -1 if absent."""
        landmarks = self.parameters[LANDMARKS]
        reindexed = np.where(landmarks >= 0, new_indices[landmarks], -1)
        return replace(self, parameters=self.parameters | {LANDMARKS: reindexed})

    def save(self, directory: Path) -> None:
        codecs.write_transformer(directory, self.parameters, self.features)

    @classmethod
    def load(cls, directory: Path) -> Self:
        """Read a transformer of any format. An unknown feature or parameter is a `WedgeError`."""
        return cls(*codecs.read_transformer(directory))


def fit_quantiles(sample: np.ndarray) -> np.ndarray:
    """Fit the table that maps a column's values to quantized normal scores.

    Scores depend only on rank, so they are independent of the unit and robust to heavy tails.
    Tied values share a score.

    Returns:
        An array of shape (2, n), n <= 255: ascending thresholds, and the score from each one on.
    """
    sample = sample.astype(np.float32)
    values, counts = np.unique(sample[~np.isnan(sample)], return_counts=True)
    if len(values) < 2:
        return np.zeros((2, 1), np.float32)
    scores = ndtri((counts.cumsum() - (counts - 1) / 2) / (counts.sum() + 1))
    quantized_scores, first_indices = np.unique(
        np.clip(scores * QUANTIZATION_SCALE, -127, 127).round(), return_index=True
    )
    return np.array([values[first_indices], quantized_scores], np.float32)


def compute_normal_scores(values: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Interpolate `values` in a table from `fit_quantiles`. NaN stays NaN."""
    scores = np.interp(values.astype(np.float32), *quantiles) / QUANTIZATION_SCALE
    return np.where(np.isnan(values), np.nan, scores)


def get_sample_stride(account_count: int) -> int:
    """Return the stride that selects at most `MAX_SAMPLE_SIZE` accounts."""
    return 1 + account_count // MAX_SAMPLE_SIZE


def compute_singular_vectors(matrix: np.ndarray | sp.csr_array, count: int) -> np.ndarray:
    """Compute the leading right singular vectors deterministically.

    Returns:
        An array of shape (columns of `matrix`, `count`), zero-padded if `matrix` is smaller.
    """
    from sklearn.utils.extmath import randomized_svd

    vectors = np.zeros((matrix.shape[1], count), np.float32)
    if rank := min(count, *matrix.shape):
        vectors[:, :rank] = randomized_svd(matrix, rank, n_iter=4, random_state=0)[2].T
    return vectors
