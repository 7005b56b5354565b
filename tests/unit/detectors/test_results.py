import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import wedge_core
from tests.support.detectors import generate_noise
from wedge_core.detectors.findings import Finding
from wedge_core.detectors.results import Suggestion


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["reviews", "transactions", "graph"])
@pytest.mark.parametrize("seed", [0, 1])
def test_random_graph_gives_no_suggestions(kind, seed):
    suggestions = wedge_core.load(generate_noise(kind, seed), kind=kind).suggest()
    assert suggestions["evidence"].unique().tolist() == []


@pytest.mark.slow
def test_top_suggestions_contain_fraud(labeled_sample):
    findings = [suggestion.finding for suggestion in labeled_sample.detections.suggestions[:10]]
    assert sum(labeled_sample.is_bad[finding.members].any() for finding in findings) >= 8


@pytest.mark.slow
def test_anomaly_scores_rank_fraud_first(labeled_sample):
    scores = labeled_sample.detections.anomaly_scores
    assert average_precision_score(labeled_sample.is_bad, scores) > 0.6


def test_suggestion_key_depends_on_ids_instead_of_indices():
    first = Suggestion("cycles", Finding(np.array([0, 1]), 10, ""))
    second = Suggestion("bursts", Finding(np.array([1, 2]), 20, ""))
    extended_ids = pd.Index(["a", "b", "c"])
    assert first.get_key(pd.Index(["b", "c"])) == second.get_key(extended_ids)
    assert first.get_key(extended_ids) != second.get_key(extended_ids)
