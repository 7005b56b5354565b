import pandas as pd
import pytest
import torch

from wedge_core.analysis.active_learning import suggest_groups_to_label
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.embeddings.training import compute_embedding, select_pseudo_labels


@pytest.mark.slow
def test_suggestions_are_unlabeled_rings(marketplace):
    labeled_rings = ["ring 1", "ring 2"]
    result = marketplace.study.train(
        [marketplace.get_ids(marketplace.get_ring_indices(name)[:-3]) for name in labeled_rings]
    )
    vectors = compute_embedding(
        marketplace.dataset,
        marketplace.features,
        EmbeddingConfig(),
        select_pseudo_labels(marketplace.detections, "all"),
        torch.device("cpu"),
    )
    patterns = [
        pd.Series(marketplace.patterns[suggestion.finding.members]).mode()[0]
        for suggestion in suggest_groups_to_label(vectors, result.ranking, result.labels)
    ]
    assert patterns[0].startswith("ring")
    assert set(patterns).isdisjoint(labeled_rings)
