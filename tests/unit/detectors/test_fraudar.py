import numpy as np
import pytest
import scipy.sparse as sp

from tests.support.detectors import make_ids, plant_events, run_detector
from wedge_core.detectors.fraudar import peel_graph


def test_small_block_of_repeated_reviews_is_found():
    rows = [
        (f"x{account}", f"spam{item}", float(account), 5)
        for account in range(4)
        for item in range(3)
    ]
    ((members, evidence),) = run_detector("fraudar", plant_events("reviews", rows * 70))
    assert members == make_ids("x", 4)
    assert "at least 64 times each" in evidence


def test_core_values_of_a_complete_block_and_an_isolated_edge():
    adjacency = sp.csr_array(np.array([[1.0, 1, 0], [1, 1, 0], [0, 0, 1]]))
    core_values, densest_core_value = peel_graph(adjacency)
    block_value = 2 / np.log(7)
    assert core_values == pytest.approx([block_value, block_value, 1 / np.log(6)] * 2)
    assert densest_core_value == pytest.approx(block_value)
