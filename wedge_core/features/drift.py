"""Measure how far the features have moved from a run's training data to the data it scores."""

import numpy as np
import pandas as pd

from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.matrix import QUANTIZATION_SCALE
from wedge_core.features.transformer import FeatureTransformer, get_sample_stride

# The population stability index above which credit scoring conventionally reports a change.
DRIFT_THRESHOLD = 0.2
# The deciles of the standard normal distribution, with a separate bin for the median.
_BIN_EDGES = QUANTIZATION_SCALE * np.array(
    [-1.28, -0.84, -0.52, -0.25, -0.01, 0.01, 0.25, 0.52, 0.84, 1.28]
)


def attach_drift_baseline(feature_set: FeatureSet) -> FeatureTransformer:
    """Return the transformer of `feature_set`, plus its interpretable features' distributions."""
    bin_shares, medians = _summarize_distributions(feature_set)
    baseline = {("drift_bin_shares",): bin_shares, ("drift_medians",): medians}
    return FeatureTransformer(feature_set.transformer.parameters | baseline, feature_set.features)


def compute_drift(feature_set: FeatureSet, baseline: FeatureTransformer) -> pd.DataFrame:
    """List the features that exceed `DRIFT_THRESHOLD`, largest first.

    Args:
        feature_set: Features computed with `baseline`, a result of `attach_drift_baseline`.

    Returns:
        The columns `feature`, `shift` (population stability index), `then` and `now` (medians).
    """
    bin_shares, medians = _summarize_distributions(feature_set)
    baseline_shares = baseline.parameters["drift_bin_shares",]
    table = pd.DataFrame(
        {
            "feature": feature_set.interpretable_features,
            "shift": ((bin_shares - baseline_shares) * np.log(bin_shares / baseline_shares)).sum(1),
            "then": baseline.parameters["drift_medians",],
            "now": medians,
        }
    )
    drifted = table[table["shift"] > DRIFT_THRESHOLD]
    return drifted.sort_values("shift", ascending=False, kind="stable")


def _summarize_distributions(feature_set: FeatureSet) -> tuple[np.ndarray, np.ndarray]:
    """Return each interpretable feature's smoothed bin shares and raw median, from a sample."""
    rows = slice(None, None, 4 * get_sample_stride(feature_set.graph.account_count) - 3)
    is_interpretable = [feature.is_interpretable for feature in feature_set.features]
    scores = feature_set.matrix.get_quantized_values(rows)[:, is_interpretable]
    bin_count = len(_BIN_EDGES) + 1
    counts = np.array(
        [np.bincount(np.digitize(column, _BIN_EDGES), minlength=bin_count) for column in scores.T]
    )
    medians = pd.DataFrame(feature_set.raw_values[:, rows]).median(axis="columns").to_numpy()
    return (counts.reshape(-1, bin_count) + 0.5) / len(scores), medians
