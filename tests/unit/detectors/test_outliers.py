import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from tests.support.detectors import NOISE_ACCOUNT_COUNT, make_ids, plant_events, run_detector
from wedge_core.detectors.outliers import compute_excess_synchronicity


@pytest.mark.slow
def test_accounts_with_shifted_attributes_form_a_finding():
    attributes = np.random.default_rng(0).normal(size=(NOISE_ACCOUNT_COUNT, 40))
    attributes[:40] += 8
    nodes = pd.DataFrame(attributes).add_prefix("f").assign(id=range(NOISE_ACCOUNT_COUNT))
    members, _ = run_detector("outliers", plant_events("reviews", [], nodes))[0]
    assert len(members & make_ids("", 40)) >= 0.9 * len(members) > 20


def test_catchsync_finds_accounts_with_synchronized_items():
    rng = np.random.default_rng(0)
    rows = [
        (f"x{account}", f"bought{item}", 1.0, 5)
        for account in range(40)
        for item in rng.choice(60, 12, replace=False)
    ]
    members, _ = run_detector("catchsync", plant_events("reviews", rows))[0]
    assert len(members & make_ids("x", 40)) >= 0.9 * len(members) > 20


def test_excess_synchronicity_in_two_equal_cells():
    # Four edges in one cell are fully synchronized; two in each are below the baseline.
    excess = compute_excess_synchronicity(sp.csr_array([[4.0, 0], [2, 2]]), np.array([0.5, 0.5]))
    assert excess == pytest.approx([1 / 2, -1 / 6])
