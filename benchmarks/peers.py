"""The reference methods: XGB-Graph (GADBench), and the paper's model with full-graph PyG layers."""

import warnings

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from torch_geometric.nn import GCNConv
from xgboost import XGBClassifier

from wedge_core.data.dataset import Dataset
from wedge_core.features.graph import Graph, build_binary_matrix
from wedge_core.models.bags import Bags
from wedge_core.models.config import LossConfig
from wedge_core.models.layers import AttentionScorer
from wedge_core.models.losses import compute_contrastive_loss, compute_deviation_loss, pool_groups
from wedge_core.models.paper.encoders import to_sparse_tensor

_NEGATIVE_SAMPLE_SIZE = 2000


def compute_basic_features(dataset: Dataset) -> np.ndarray:
    """Return a graph's attributes; otherwise, the attributes and simple per-account aggregates."""
    if dataset.kind == "graph" and dataset.attributes.shape[1]:
        return dataset.attributes.fillna(0).to_numpy(np.float32).copy()
    values = dataset.events.filter(["time", *dataset.value_columns])
    parts = [dataset.attributes]
    for end in ["source"] if dataset.bipartite else ["source", "target"]:
        parts.append(dataset.events.groupby(end).size())
        if values.shape[1]:
            parts.append(values.groupby(dataset.events[end]).agg(["mean", "std", "min", "max"]))
    accounts = pd.RangeIndex(len(dataset.accounts))
    features = np.column_stack([part.reindex(accounts).fillna(0).to_numpy(float) for part in parts])
    features = np.sign(features) * np.log1p(np.abs(features))
    return ((features - features.mean(0)) / (features.std(0) + 1e-9)).astype(np.float32)


def build_graph(dataset: Dataset) -> Graph:
    """Build the graph in memory, without the feature pipeline."""
    rows, columns = (dataset.events[end].to_numpy() for end in ("source", "target"))
    if not dataset.bipartite:
        is_link = rows != columns
        rows = rows[is_link]
        columns = columns[is_link]
        rows, columns = np.r_[rows, columns], np.r_[columns, rows]
    shape = len(dataset.accounts), len(dataset.targets)
    return Graph.from_adjacency(build_binary_matrix(rows, columns, shape), dataset.bipartite)


def build_account_adjacency(dataset: Dataset) -> sp.csr_array:
    """Return accounts x accounts. As in the paper, reviewers of one item are adjacent."""
    graph = build_graph(dataset)
    if not graph.is_bipartite:
        return graph.adjacency
    projection = sp.csr_array(graph.adjacency @ graph.adjacency_transposed)
    projection.setdiag(0)
    projection.eliminate_zeros()
    projection.data[:] = 1
    return projection


def compute_graph_features(dataset: Dataset) -> np.ndarray:
    """Return XGB-Graph's input: the basic features, and their means over one and two hops."""
    adjacency = build_account_adjacency(dataset)
    degrees = np.maximum(np.diff(adjacency.indptr), 1).astype(np.float32)[:, None]
    features = compute_basic_features(dataset)
    one_hop_means = adjacency @ features / degrees
    return np.hstack([features, one_hop_means, adjacency @ one_hop_means / degrees])


def score_with_xgboost(
    features: np.ndarray, positives: np.ndarray, cleared: np.ndarray | None = None
) -> np.ndarray:
    """Fit `positives` against a sample of other accounts and any `cleared` ones; score all."""
    others = np.setdiff1d(np.arange(len(features)), positives)
    negatives = np.random.default_rng(0).permutation(others)[:_NEGATIVE_SAMPLE_SIZE]
    if cleared is not None:
        negatives = np.union1d(negatives, cleared)
    rows = np.r_[positives, negatives]
    model = XGBClassifier(tree_method="hist", scale_pos_weight=len(negatives) / len(positives))
    model.fit(features[rows], np.arange(len(rows)) < len(positives))
    return model.predict_proba(features)[:, 1]


def score_with_full_graph_gcn(
    dataset: Dataset, groups: list[np.ndarray], step_count: int
) -> np.ndarray:
    """Train the paper's model with a forward pass over the whole graph at every step."""
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    warnings.filterwarnings("ignore", "Sparse")
    adjacency = to_sparse_tensor(build_account_adjacency(dataset))
    features = torch.from_numpy(compute_basic_features(dataset))
    starts = rng.integers(len(features), size=len(groups))
    background_groups = list(
        map(np.unique, build_graph(dataset).sample_random_walks(starts, 10, rng))
    )
    first_layer = GCNConv(features.shape[1], 512, cached=True)
    second_layer = GCNConv(512, 512, cached=True)
    projection = torch.nn.Linear(512, 256)
    scorer = AttentionScorer(256, 128, 1, torch.Generator())
    modules = torch.nn.ModuleList([first_layer, second_layer, projection, scorer])
    optimizer = torch.optim.Adam(modules.parameters(), 0.01)
    loss_config = LossConfig()

    def embed_accounts() -> torch.Tensor:
        hidden = first_layer(features, adjacency).relu()
        return projection(second_layer(hidden, adjacency).relu()).relu()

    suspicious_count = min(8, len(groups))
    for _ in range(step_count):
        batch = Bags.from_groups(
            [
                pool[index]
                for pool in (groups, background_groups)
                for index in rng.permutation(len(pool))[:suspicious_count]
            ]
        )
        embeddings = embed_accounts()[batch.members.ravel()]
        scores, logits = (values.view(1, *batch.members.shape) for values in scorer(embeddings))
        group_scores, group_embeddings = pool_groups(
            scores,
            logits.masked_fill(torch.from_numpy(~batch.mask), -torch.inf),
            embeddings.view(*scores.shape, -1),
        )
        deviation_loss = compute_deviation_loss(group_scores, suspicious_count, loss_config.margin)
        contrastive_loss = compute_contrastive_loss(
            group_embeddings, suspicious_count, loss_config.temperature
        )
        optimizer.zero_grad()
        (deviation_loss + loss_config.contrastive_weight * contrastive_loss).backward()
        optimizer.step()
    with torch.no_grad():
        return scorer(embed_accounts())[0][0].numpy()
