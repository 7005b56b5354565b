"""The model, losses and schedule of Zhou et al. (CIKM 2023, section 4.1)."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.graph import Graph
from wedge_core.models.bags import Bags, sample_background_bags, sample_unlabeled_accounts
from wedge_core.models.config import PaperConfig, TrainingConfig
from wedge_core.models.label_set import LabelSet
from wedge_core.models.layers import (
    INTEGRATION_POINTS,
    AttentionScorer,
    BatchedMlp,
    export_tensors,
    load_tensors,
)
from wedge_core.models.losses import compute_contrastive_loss, compute_deviation_loss, pool_groups
from wedge_core.models.optimization import run_training_loop
from wedge_core.models.paper.encoders import create_encoder, get_input_mask
from wedge_core.models.ranker import StepCallback, SupervisedRanker

_BLOCK_ROW_COUNT = 2048


class PaperNetwork(nn.Module):
    def __init__(
        self, features: FeatureSet, config: TrainingConfig, generator: torch.Generator
    ) -> None:
        super().__init__()
        paper = config.paper
        self.uses_attention = config.attention
        self.encoder = create_encoder(config.encoder, features, paper.encoder_width, generator)
        self.projection = BatchedMlp([paper.encoder_width, paper.embedding_width], generator)
        self.scorer = AttentionScorer(paper.embedding_width, paper.attention_width, 1, generator)

    def forward(
        self, indices: np.ndarray, inputs: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return scores, attention logits and embeddings (eq. 3), each with a first axis of 1."""
        embeddings = self.projection(self.encoder(indices, inputs).relu()).relu()
        scores, logits = self.scorer(embeddings)
        return scores, logits * self.uses_attention, embeddings

    def get_stored_tensors(self) -> dict[str, Tensor]:
        """Return the parameters by their keys in `model.npz`."""
        return {
            **self.encoder.get_stored_tensors(),
            **self.projection.get_stored_tensors("projection"),
            **self.scorer.get_stored_tensors(),
        }


class PaperRanker(SupervisedRanker):
    def __init__(
        self, features: FeatureSet, network: PaperNetwork, losses: Sequence[list[float]] = ()
    ) -> None:
        super().__init__(losses)
        self.features = features
        self.network = network
        self._all_indices = np.arange(features.graph.account_count)

    @classmethod
    def from_arrays(
        cls, features: FeatureSet, config: TrainingConfig, arrays: Mapping[str, np.ndarray]
    ) -> Self:
        network = PaperNetwork(features, config, torch.Generator())
        load_tensors(network.get_stored_tensors(), arrays)
        return cls(features, network)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return export_tensors(self.network.get_stored_tensors())

    def predict_scores(self, indices: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        with torch.no_grad():
            outputs = [torch.cat(self.network(block)[:2]) for block in self._split_blocks(indices)]
        scores, logits = torch.cat(outputs, dim=1).cpu().numpy().astype(float)
        return scores, logits

    def compute_attributions(self, indices: np.ndarray) -> np.ndarray:
        """Return integrated gradients for each feature, summed over the receptive field."""
        inputs = self.network.encoder.inputs
        is_input = get_input_mask(self.features)
        input_count = int(is_input.sum())
        points = INTEGRATION_POINTS[2::4].tolist()
        attributions = np.zeros((len(indices), len(is_input)))
        for row, index in zip(attributions, indices[:, None], strict=True):
            for point in points:
                scale = torch.full((input_count,), point, device=inputs.device, requires_grad=True)
                scaled_inputs = inputs * scale.repeat(inputs.shape[1] // input_count)
                scores, _, _ = self.network(index, scaled_inputs)
                (gradient,) = torch.autograd.grad(scores.sum(), scale)
                row[is_input] += gradient.cpu().numpy() / len(points)
        return attributions

    def compute_embeddings(self) -> np.ndarray:
        with torch.no_grad():
            blocks = self._split_blocks(slice(None))
            outputs = [F.normalize(self.network(block)[2][0]) for block in blocks]
        return torch.cat(outputs).cpu().numpy()

    def _split_blocks(self, indices: np.ndarray | slice) -> list[np.ndarray]:
        selected = self._all_indices[indices]
        return np.array_split(selected, 1 + len(selected) // _BLOCK_ROW_COUNT)


def fit_paper_ranker(
    features: FeatureSet,
    labels: LabelSet,
    config: TrainingConfig,
    device: torch.device,
    on_step: StepCallback,
    background_groups: list[np.ndarray] | None = None,
) -> PaperRanker:
    """Run the paper's algorithm 1.

    Args:
        background_groups: Replaces the sampled background groups, to study their contamination.
    """
    paper = config.paper
    rng = np.random.default_rng(config.seed)
    generator = torch.Generator(device).manual_seed(config.seed)
    positive_groups = [*filter(len, labels.positive_groups), *labels.fraud[:, None]]
    if background_groups is None:
        background_groups = _sample_background_groups(
            features.graph, labels, positive_groups, paper, rng
        )
    negative_groups = [
        *background_groups,
        *filter(len, labels.negative_groups),
        *labels.cleared[:, None],
    ]
    groups_per_class = min(config.batch // 2, len(positive_groups), len(negative_groups))
    network = PaperNetwork(features, config, generator)

    def compute_losses(_: int) -> tuple[Tensor, Tensor]:
        batch = Bags.from_groups(
            [
                groups[index]
                for groups in (positive_groups, negative_groups)
                for index in rng.permutation(len(groups))[:groups_per_class]
            ]
        )
        indices, positions = np.unique(batch.flat_members, return_inverse=True)
        padded_positions = torch.from_numpy(batch.pad_values(positions)).long().to(device)
        scores, logits, embeddings = (values[:, padded_positions] for values in network(indices))
        is_padding = torch.from_numpy(~batch.mask).to(device)
        group_scores, group_embeddings = pool_groups(
            scores, logits.masked_fill(is_padding, -torch.inf), embeddings
        )
        reference = torch.randn(paper.reference_sample_size, generator=generator, device=device)
        deviations = (group_scores - reference.mean()) / reference.std()
        deviation_loss = compute_deviation_loss(deviations, groups_per_class, paper.loss.margin)
        contrastive_loss = compute_contrastive_loss(
            group_embeddings, groups_per_class, paper.loss.temperature
        )
        return deviation_loss, contrastive_loss * config.contrastive

    learning_rates = [paper.learning_rate] * config.epochs
    losses = run_training_loop(
        network, compute_losses, learning_rates, paper.loss.contrastive_weight, on_step
    )
    return PaperRanker(features, network, losses)


def _sample_background_groups(
    graph: Graph,
    labels: LabelSet,
    positive_groups: list[np.ndarray],
    config: PaperConfig,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """Sample one background group for the size of each of `positive_groups`."""
    sizes = np.array([len(group) for group in positive_groups])
    excluded_indices = labels.get_background_exclusions(graph.account_count)
    candidates = sample_unlabeled_accounts(
        graph.account_count, excluded_indices, config.background_sample_size, rng
    )
    is_walk = sizes <= config.max_walk_size
    return sample_background_bags(graph, sizes, is_walk, candidates, rng).groups
