"""Compute features for tests, including those that a dataset of a few events would drop."""

from unittest.mock import patch

from wedge_core.executors import BlockExecutor, ignore_progress
from wedge_core.features import assembly
from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.pipeline import compute_features


def compute_unfiltered_features(study):
    """Compute the features of a new `study`, keeping the constant and duplicate ones."""

    def select_all_features(sample, transformer):
        for feature, values in sample.items():
            transformer.get_or_fit_quantiles(feature, values)
        return list(sample)

    with patch.object(assembly, "select_informative_features", select_all_features):
        return study.get_features()


def get_raw_values_by_name(study):
    """Map each interpretable feature's display name to its value for each account."""
    feature_set = compute_unfiltered_features(study)
    return {
        feature.name: values.tolist()
        for feature, values in zip(
            feature_set.interpretable_features, feature_set.raw_values, strict=True
        )
    }


def compute_feature_set(dataset, directory, transformer=None, progress=ignore_progress):
    """Run the pipeline in `directory`, resuming any earlier attempt there."""
    directory.mkdir(exist_ok=True)
    return FeatureSet(compute_features(dataset, directory, BlockExecutor(), progress, transformer))
