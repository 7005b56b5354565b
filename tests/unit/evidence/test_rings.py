import numpy as np
import pytest

from wedge_core.evidence.rings import group_into_rings


@pytest.fixture(scope="module")
def ring_patterns(labeled_sample):
    """The planted patterns of the members of each ring that is found among the bad accounts."""
    accounts = np.flatnonzero(labeled_sample.is_bad)
    rings = group_into_rings(labeled_sample.features, labeled_sample.study.event_index, accounts)
    return [labeled_sample.patterns[accounts[ring]] for ring in rings if len(ring) > 1]


def test_ring_count_matches_the_planted_patterns(labeled_sample, ring_patterns):
    expected = len(set(labeled_sample.patterns[labeled_sample.is_bad]))
    assert len(ring_patterns) == pytest.approx(expected, abs=1)


def test_rings_are_mostly_one_pattern(labeled_sample, ring_patterns):
    majority_counts = [
        np.unique(patterns, return_counts=True)[1].max() for patterns in ring_patterns
    ]
    assert sum(majority_counts) > 0.85 * labeled_sample.is_bad.sum()
