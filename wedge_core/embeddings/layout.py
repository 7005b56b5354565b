"""Project an embedding to two dimensions, keeping similar accounts close.

A small network is trained on a sample's nearest neighbors with the InfoNC-t-SNE objective and then
applied to every account, so the cost hardly depends on their number.
"""

import numpy as np
import torch
from torch import Tensor

from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.models.devices import apply_in_blocks, use_single_torch_thread
from wedge_core.models.layers import BatchedMlp
from wedge_core.models.optimization import FusedAdam, compute_learning_rate

_SAMPLE_SIZE = 10_000
_NEIGHBOR_COUNT = 10
_HIDDEN_WIDTHS = (128, 64)
_OUTPUT_SCALE = 10
_BATCH_SIZE = 256
_LEARNING_RATE = 0.01
_SEARCH_BLOCK_SIZE = 512


@use_single_torch_thread()
def compute_layout(vectors: np.ndarray, device: torch.device, seed: int = 0) -> np.ndarray:
    """Return accounts x 2, within the unit square."""
    generator = torch.Generator(device).manual_seed(seed)
    sample_indices = np.sort(np.random.default_rng(seed).permutation(len(vectors))[:_SAMPLE_SIZE])
    sample = torch.from_numpy(vectors[sample_indices]).to(device)
    neighbors = _find_nearest_neighbors(sample)
    network = BatchedMlp([vectors.shape[1], *_HIDDEN_WIDTHS, 2], generator)
    optimizer = FusedAdam(network.parameters())
    step_count = EmbeddingConfig.layout_step_count
    shape = (step_count, _BATCH_SIZE)
    anchors = torch.randint(len(sample), shape, generator=generator, device=device)
    neighbor_ranks = torch.randint(neighbors.shape[1], shape, generator=generator, device=device)
    for step, batch in enumerate(torch.cat([anchors, neighbors[anchors, neighbor_ranks]], dim=1)):
        anchor_points, neighbor_points = (_OUTPUT_SCALE * network(sample[batch])[0]).chunk(2)
        squared_distances = (
            (anchor_points**2).sum(1, keepdim=True)
            + (neighbor_points**2).sum(1)
            - 2 * anchor_points @ neighbor_points.T
        )
        similarities = 1 / (1 + squared_distances.relu())
        loss = (similarities.sum(1).log() - similarities.diagonal().log()).mean()
        optimizer.update_parameters(loss, compute_learning_rate(_LEARNING_RATE, step, step_count))
    points = apply_in_blocks(lambda block: network(block)[0], vectors, device)
    points -= points.min(0)
    return points / np.maximum(points.max(0), 1e-9)


def _find_nearest_neighbors(sample: Tensor) -> Tensor:
    """Return rows x neighbors. A row is its own neighbor only if it is the only one."""
    count = min(_NEIGHBOR_COUNT + 1, len(sample))
    squared_norms = (sample**2).sum(1)
    distance_blocks = (
        torch.addmm(squared_norms, block, sample.T, alpha=-2)
        for block in sample.split(_SEARCH_BLOCK_SIZE)
    )
    neighbors = torch.cat([block.topk(count, largest=False).indices for block in distance_blocks])
    return neighbors[:, min(1, count - 1) :]
