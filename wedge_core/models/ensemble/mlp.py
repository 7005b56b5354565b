"""The ensemble's neural networks: small, regularized by input noise, and trained as one batch."""

import numpy as np
import torch
from torch import Tensor, nn

from wedge_core.models.config import MlpConfig
from wedge_core.models.ensemble.training_set import TrainingSet
from wedge_core.models.layers import AttentionScorer, BatchedMlp
from wedge_core.models.losses import compute_contrastive_loss, compute_deviation_loss, pool_groups
from wedge_core.models.optimization import compute_learning_rate, run_training_loop
from wedge_core.models.ranker import StepCallback


class MlpEnsemble(nn.Module):
    """Maps rows x features to rows x 2: the networks' mean score and mean attention logit.

    Attributes:
        feature_weights: Networks x 1 x features: the fixed scale of each network's inputs.
    """

    feature_weights: Tensor

    def __init__(
        self, feature_weights: Tensor, config: MlpConfig, generator: torch.Generator
    ) -> None:
        super().__init__()
        network_count, _, feature_count = feature_weights.shape
        self.register_buffer("feature_weights", feature_weights)
        self.encoder = BatchedMlp(
            [feature_count, config.width, config.width], generator, network_count
        )
        self.scorer = AttentionScorer(config.width, config.width // 2, network_count, generator)
        input_weight, _ = self.encoder.layers[0]
        input_weight.data *= config.input_init_scale

    @property
    def device(self) -> torch.device:
        return self.feature_weights.device

    def embed_rows(self, rows: Tensor) -> Tensor:
        """Return networks x rows x width."""
        return self.encoder(rows, self.feature_weights.transpose(1, 2)).relu()

    def forward(self, rows: Tensor) -> Tensor:
        return torch.stack(self.scorer(self.embed_rows(rows)), dim=-1).mean(0)

    def get_stored_tensors(self) -> dict[str, Tensor]:
        """Return the parameters by their keys in `model.npz`."""
        return {
            "lenses": self.feature_weights,
            **self.encoder.get_stored_tensors("encoder"),
            **self.scorer.get_stored_tensors(),
        }


def fit_mlp_ensemble(
    training_set: TrainingSet,
    feature_subsets: list[np.ndarray],
    config: MlpConfig,
    generator: torch.Generator,
    on_step: StepCallback,
) -> tuple[MlpEnsemble, list[list[float]]]:
    """Return the networks and the loss history.

    All sampling happens on the device of `generator`, before the training loop.
    """
    device = generator.device
    rows = torch.from_numpy(training_set.rows).to(device)
    feature_weights = _compute_feature_weights(
        training_set, feature_subsets * config.networks_per_subset
    )
    ensemble = MlpEnsemble(torch.from_numpy(feature_weights).to(device), config, generator)
    batches = _sample_batches(training_set, config, generator)
    suspicious_count = config.suspicious_bag_count
    bag_count = suspicious_count + config.background_bag_count
    shape = (len(feature_weights), bag_count, config.members_per_bag)

    # In a background bag, attention would only learn to ignore the members with high scores.
    uses_attention = (torch.arange(bag_count, device=device) < suspicious_count)[:, None]

    # New noise would cost more than a step, so each step takes another slice of one buffer.
    batch_size = batches.shape[1]
    noise = config.noise_std * torch.randn(
        batch_size + config.extra_noise_rows, rows.shape[1], generator=generator, device=device
    )
    is_kept = torch.rand(noise.shape, generator=generator, device=device) > config.dropout
    dropout_scale = is_kept / (1 - config.dropout)

    def compute_losses(step: int) -> tuple[Tensor, Tensor]:
        noise_start = step * config.extra_noise_rows // config.step_count
        dropout_start = config.extra_noise_rows - noise_start
        noisy_rows = rows[batches[step]] + noise[noise_start : noise_start + batch_size]
        embeddings = ensemble.embed_rows(
            noisy_rows * dropout_scale[dropout_start : dropout_start + batch_size]
        )
        scores, logits = ensemble.scorer(embeddings)
        bag_scores, bag_embeddings = pool_groups(
            scores.view(shape), logits.view(shape) * uses_attention, embeddings.view(*shape, -1)
        )
        return (
            compute_deviation_loss(bag_scores, suspicious_count, config.loss.margin),
            compute_contrastive_loss(bag_embeddings, suspicious_count, config.loss.temperature),
        )

    learning_rates = [
        compute_learning_rate(config.learning_rate, step, config.step_count)
        for step in range(config.step_count)
    ]
    losses = run_training_loop(
        ensemble, compute_losses, learning_rates, config.loss.contrastive_weight, on_step
    )
    return ensemble, losses


def _sample_batches(
    training_set: TrainingSet, config: MlpConfig, generator: torch.Generator
) -> Tensor:
    """Return steps x row indices, drawn by weight: members of positive bags, then negatives."""

    def sample_indices(weights: Tensor, count: int) -> Tensor:
        return weights.multinomial(count, replacement=True, generator=generator)

    positive_weights, negative_weights, bag_mask = (
        torch.from_numpy(array).to(generator.device)
        for array in (
            training_set.positive_weights,
            training_set.negative_weights,
            training_set.bag_mask,
        )
    )
    step_count = config.step_count
    bags = sample_indices(positive_weights.sum(1), step_count * config.suspicious_bag_count)
    slots = sample_indices(positive_weights[bags], config.members_per_bag)
    sizes = bag_mask.sum(1)
    positives = (sizes.cumsum(0) - sizes)[bags, None] + slots
    negatives = sizes.sum() + sample_indices(
        negative_weights, step_count * config.background_bag_count * config.members_per_bag
    )
    return torch.cat([positives.view(step_count, -1), negatives.view(step_count, -1)], dim=1)


def _compute_feature_weights(
    training_set: TrainingSet, feature_subsets: list[np.ndarray]
) -> np.ndarray:
    """Weight each subset's features by the fourth root of the classes' Bhattacharyya distance."""
    row_weights = training_set.row_weights.astype(np.float32)

    def compute_moments(is_in_class: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = training_set.rows[is_in_class]
        mean = row_weights[is_in_class] @ rows
        return mean, row_weights[is_in_class] @ (rows - mean) ** 2 + 0.1

    positive_mean, positive_variance = compute_moments(training_set.is_positive)
    negative_mean, negative_variance = compute_moments(~training_set.is_positive)
    variance_sum = positive_variance + negative_variance
    mean_term = (positive_mean - negative_mean) ** 2 / variance_sum / 4
    variance_term = np.log(variance_sum / 2 / np.sqrt(positive_variance * negative_variance)) / 2
    distances = mean_term + variance_term
    weights = np.zeros((len(feature_subsets), 1, len(distances)), np.float32)
    for network, feature_indices in enumerate(feature_subsets):
        weights[network, 0, feature_indices] = np.maximum(distances[feature_indices], 1e-6) ** 0.25
    return weights / np.sqrt((weights**2).mean(2, keepdims=True))
