import numpy as np
import pytest
import torch

from wedge_core.features.matrix import QUANTIZATION_SCALE
from wedge_core.models.config import BoosterConfig
from wedge_core.models.ensemble.tree_lookup import TreeLookup
from wedge_core.models.ensemble.trees import SubsetBooster, create_instance_objective


@pytest.mark.parametrize(("level_count", "leaf_count"), [(1, 8), (2, 8), (255, 8), (255, 3)])
def test_lookup_on_quantized_rows_matches_lightgbm(level_count, leaf_count):
    rng = np.random.default_rng(0)
    quantized = (rng.integers(level_count, size=(2000, 6)) - 127).astype(np.int8)
    rows = quantized * np.float32(1 / QUANTIZATION_SCALE)
    is_positive = (quantized[:, 1] > quantized[:, 4]) ^ (rng.random(2000) < 0.1)
    objective = create_instance_objective(is_positive, np.ones(2000))
    config = BoosterConfig(round_count=20, leaf_count=leaf_count)
    boosters = [
        SubsetBooster.fit(rows, np.array(feature_indices), objective, config, seed=0)
        for feature_indices in ([1, 4, 5], range(6))
    ]
    expected = np.mean([booster.predict_log_odds(rows) for booster in boosters], axis=0)
    assert (np.ptp(expected) > 0.5) == (level_count > 1)
    actual = TreeLookup(boosters)(torch.from_numpy(quantized)).numpy()
    assert actual == pytest.approx(expected, abs=1e-5)
