import pytest

from benchmarks.draws import LabelSampler
from benchmarks.peers import compute_graph_features, score_with_xgboost


@pytest.mark.slow
def test_wedge_outperforms_xgb_graph_on_the_same_groups(task):
    draw = LabelSampler(task, 0).sample_draw("walk")
    wedge_scores = task.rank_accounts(draw.labels).scores
    peer_scores = score_with_xgboost(
        compute_graph_features(task.dataset), draw.labels.labeled_indices
    )
    wedge_precision = task.compute_average_precision(wedge_scores, draw.test_accounts)
    assert wedge_precision > task.compute_average_precision(peer_scores, draw.test_accounts)
