import numpy as np
import pytest

from wedge_core import WedgeError
from wedge_core.detectors.results import DetectionResults
from wedge_core.models.unsupervised import UnsupervisedRanker


@pytest.fixture
def ranker():
    signals = {"first": np.array([1.0, 0, 2]), "second": np.array([0.5, 4, 0])}
    return UnsupervisedRanker(DetectionResults({}, {}, signals))


def test_score_is_the_sum_of_the_signals(ranker):
    assert ranker.ranking.scores.tolist() == [1.5, 4, 2]
    assert ranker.predict_scores(np.array([2, 0]))[0].tolist() == [2, 1.5]


def test_attributions_are_the_signals(ranker):
    assert ranker.compute_attributions(np.array([2, 0])).tolist() == [[2, 0], [1, 0.5]]


def test_embeddings_are_refused(ranker):
    with pytest.raises(WedgeError, match="no embedding of its own"):
        ranker.compute_embeddings()
