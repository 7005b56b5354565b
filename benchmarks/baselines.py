"""The paper's unsupervised baselines, as implemented by scikit-learn and PyGOD."""

from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
import torch
from sklearn.neighbors import LocalOutlierFactor
from torch_geometric.data import Data

from benchmarks.peers import build_account_adjacency, compute_basic_features
from wedge_core.data.dataset import Dataset

# Radar and DOMINANT hold several dense accounts x accounts matrices, and CoLA a row per edge.
_MAX_ACCOUNT_COUNT = 12_000
_MAX_EDGE_COUNT = 200_000


def compute_baseline_scores(dataset: Dataset) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name and the scores of each baseline that fits in memory."""
    from pygod.detector import DOMINANT, CoLA, Radar

    features = compute_basic_features(dataset)
    yield "LOF", -LocalOutlierFactor().fit(features).negative_outlier_factor_
    account_count = len(features)
    if account_count > _MAX_ACCOUNT_COUNT:
        return
    edge_index = torch.from_numpy(np.array(build_account_adjacency(dataset).nonzero())).long()
    if edge_index.shape[1] > _MAX_EDGE_COUNT:
        return
    for detector in (Radar, DOMINANT, CoLA):
        torch.manual_seed(0)
        data = Data(
            x=torch.from_numpy(features),
            edge_index=edge_index,
            n_id=torch.arange(account_count),
            batch_size=account_count,
        )
        # PyGOD's default batch is the whole graph, but its loader still needs a compiled sampler.
        with patch("pygod.detector.base.NeighborLoader", lambda data, *_, **__: [data]):
            yield detector.__name__, detector().fit(data).decision_score_.numpy()
