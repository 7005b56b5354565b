import numpy as np

from wedge_core.models.config import BoosterConfig
from wedge_core.models.ensemble.trees import SubsetBooster, create_instance_objective


def test_booster_fits_features_that_are_constant_in_its_bin_sample():
    rows = np.zeros((50_000, 3), np.float32)
    rows[0, 0] = 1
    objective = create_instance_objective(np.arange(len(rows)) < 10, np.ones(len(rows)))
    booster = SubsetBooster.fit(rows, np.arange(3), objective, BoosterConfig(), 0)
    assert np.isfinite(booster.predict_log_odds(rows[:2])).all()
