from dataclasses import replace

import numpy as np
import pytest

from tests.support.models import create_labels
from tests.support.short_training import SHORT_CONFIG
from wedge_core import WedgeError
from wedge_core.models.ranker import fit_ranker, load_ranker

CONFIG = replace(
    SHORT_CONFIG,
    ensemble=replace(
        SHORT_CONFIG.ensemble, mlp_weight=0.9, mlp=replace(SHORT_CONFIG.ensemble.mlp, width=6)
    ),
)


@pytest.fixture(scope="module")
def ranker(payments):
    return fit_ranker(payments.features, create_labels(payments, payments.sample_groups(6)), CONFIG)


def test_array_keys_are_those_of_the_released_format(ranker):
    mlp_keys = {
        f"{prefix}.{kind}{depth}"
        for prefix, layer_count in (("encoder", 2), ("judge.scorer", 1), ("judge.attender", 2))
        for kind in ("weight", "bias")
        for depth in range(layer_count)
    }
    assert ranker.to_arrays().keys() == {"lenses", "trees", "spreads", *mlp_keys}


def test_loading_uses_the_stored_hyperparameters_instead_of_the_defaults(payments, ranker):
    loaded = load_ranker(payments.features, CONFIG, ranker.to_arrays())
    assert np.array_equal(loaded.ranking.scores, ranker.ranking.scores)
    assert np.array_equal(loaded.ranking.logits, ranker.ranking.logits)


def test_loading_with_another_width_names_the_array(payments, ranker):
    with pytest.raises(WedgeError, match=r"'encoder\.weight0' has shape"):
        load_ranker(payments.features, SHORT_CONFIG, ranker.to_arrays())
