"""Display names can change without changing any score."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.features import compute_feature_set
from tests.support.samples import get_small_payments
from wedge_core.detectors.results import run_detectors
from wedge_core.features.catalog import FEATURE_TYPES
from wedge_core.features.transformer import FeatureTransformer
from wedge_core.models.config import TrainingConfig
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranker import fit_ranker, load_ranker


@pytest.fixture(scope="module")
def renamed_features(small_features, tmp_path_factory):
    """The features for the stored transformer of `small_features`, after all names changed."""
    transformer = FeatureTransformer.load(small_features.directory)
    with pytest.MonkeyPatch.context() as patch:
        for type_id, feature_type in FEATURE_TYPES.items():
            patch.setitem(FEATURE_TYPES, type_id, replace(feature_type, name_template="renamed"))
        directory = tmp_path_factory.mktemp("renamed")
        return compute_feature_set(get_small_payments(), directory, transformer)


def test_stored_transformer_gets_the_current_display_names(renamed_features):
    assert {feature.name for feature in renamed_features.features} == {"renamed"}


def test_renaming_keeps_the_matrix(small_features, renamed_features):
    assert renamed_features.features == small_features.features
    np.testing.assert_array_equal(renamed_features.matrix[:], small_features.matrix[:])


@pytest.mark.slow
def test_renaming_keeps_the_scores_of_a_stored_model(small_features, renamed_features):
    config = TrainingConfig(device="cpu")
    ranker = fit_ranker(small_features, LabelSet(list(np.arange(50).reshape(5, 10))), config)
    expected, actual = (
        load_ranker(features, config, ranker.to_arrays()).ranking.scores
        for features in (small_features, renamed_features)
    )
    assert expected.std() > 0
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.slow
def test_renaming_keeps_the_unsupervised_scores(small_features, renamed_features):
    expected, actual = (
        run_detectors(get_small_payments(), features).anomaly_scores
        for features in (small_features, renamed_features)
    )
    np.testing.assert_array_equal(actual, expected)
