import numpy as np
import pytest

from wedge_core.detectors.findings import Finding, compute_poisson_surprisal, select_findings


def test_selection_drops_weak_findings_and_near_duplicates():
    findings = [
        Finding(np.arange(start, stop), strength, "")
        for start, stop, strength in ((0, 10, 50), (2, 11, 60), (8, 30, 20), (40, 50, 3))
    ]
    assert [finding.strength for finding in select_findings(findings)] == [60, 20]


def test_surprisal_is_the_chernoff_bound_above_the_mean_and_zero_below():
    assert compute_poisson_surprisal([10, 1], [1, 5]) == pytest.approx([10 * np.log(10) - 9, 0])
