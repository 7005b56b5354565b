"""Train an encoder with GAL or the random-walk loss, and embed all accounts with it."""

from typing import cast

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from wedge_core.data.dataset import Dataset
from wedge_core.detectors.results import OUTLIER_DETECTORS, DetectionResults
from wedge_core.embeddings.config import DETECTOR_DISPLAY_NAMES, EmbeddingConfig
from wedge_core.embeddings.gal import PseudoClasses, compute_triplet_loss, create_walk_sampler
from wedge_core.embeddings.signatures import compute_graph_signatures
from wedge_core.errors import WedgeError
from wedge_core.executors import ProgressCallback, check_resources, ignore_progress
from wedge_core.features.feature_set import FeatureSet
from wedge_core.models.config import EncoderName
from wedge_core.models.devices import apply_in_blocks, use_single_torch_thread
from wedge_core.models.geometric import require_torch_geometric
from wedge_core.models.layers import BatchedMlp
from wedge_core.models.optimization import FusedAdam, compute_learning_rate

_HIDDEN_WIDTH = 64
_FAST_OUTPUT_WIDTH = 16
_LEARNING_RATE = 0.01
_NOISE_STD = 1.0
_OUTLIER_FRACTION = 0.05
_PCA_COMPONENT_COUNT = 32
_PCA_SAMPLE_SIZE = 20_000
# The norm of the learned part of an embedding; the principal components have about 1.
_LEARNED_NORM = 2
_BLOCK_ROW_COUNT = 8192
_BYTES_PER_ACCOUNT = 700
_BYTES_PER_EVENT = 60


class FastEncoder(nn.Module):
    """A perceptron on each account's features and graph signature, called with account indices."""

    def __init__(
        self, features: FeatureSet, signatures: np.ndarray, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.matrix = features.matrix
        self.signatures = signatures
        self.generator = generator
        input_width = len(features.features) + signatures.shape[1]
        self.mlp = BatchedMlp([input_width, _HIDDEN_WIDTH, _FAST_OUTPUT_WIDTH], generator)

    def forward(self, indices: np.ndarray) -> Tensor:
        device = self.generator.device
        rows = torch.from_numpy(self.matrix[indices]).to(device)
        if self.training:  # noise keeps it from memorizing the members of each class
            rows += _NOISE_STD * torch.randn(rows.shape, generator=self.generator, device=device)
        signatures = torch.from_numpy(self.signatures[indices]).to(device)
        return self.mlp(torch.cat([rows, signatures], dim=1))[0]


def select_pseudo_labels(detections: DetectionResults, detector: str) -> list[np.ndarray]:
    """Return the groups that are GAL's classes.

    They are the findings of `detector`, or one group of its top accounts if it scores outliers.
    "all" gives the suggestions, and one group of the remaining top accounts.

    Raises:
        WedgeError: If `detector` found nothing.
    """
    if detector == "all":
        flagged = [suggestion.finding.flagged_members for suggestion in detections.suggestions]
        groups = [members for members in flagged if len(members) > 1]
        grouped = np.concatenate([np.zeros(0, int), *groups])
        return [*groups, np.setdiff1d(_select_outliers(detections.anomaly_scores), grouped)]
    if detector in OUTLIER_DETECTORS:
        scores = detections.scores.get(detector)
        groups = [] if scores is None else [_select_outliers(scores)]
    else:
        groups = [finding.flagged_members for finding in detections.findings[detector]]
    if not groups:
        raise WedgeError(
            f"{DETECTOR_DISPLAY_NAMES[detector]} found nothing here for GAL to learn from. Choose "
            "another detector."
        )
    return groups


@use_single_torch_thread()
def compute_embedding(
    dataset: Dataset,
    features: FeatureSet,
    config: EmbeddingConfig,
    pseudo_label_groups: list[np.ndarray],
    device: torch.device,
    progress: ProgressCallback = ignore_progress,
) -> np.ndarray:
    """Return accounts x dimensions: the encoder's output, then the features' principal components.

    The loss alone would collapse each class to a point; the components preserve its structure.
    """
    account_count = features.graph.account_count
    check_resources(
        "Drawing the map",
        _BYTES_PER_ACCOUNT * account_count + _BYTES_PER_EVENT * len(dataset.event_store),
    )
    if config.loss == "walk":
        sample_triplets = create_walk_sampler(features.graph)
    else:
        sample_triplets = PseudoClasses(pseudo_label_groups, account_count).create_sampler()
    rng = np.random.default_rng(config.seed)
    generator = torch.Generator(device).manual_seed(config.seed)
    encoder: nn.Module
    if config.encoder == "fast":
        encoder = FastEncoder(features, compute_graph_signatures(dataset, features, rng), generator)
    else:
        require_torch_geometric()
        from wedge_core.models.paper.encoders import create_encoder

        name = cast(EncoderName, config.encoder)
        encoder = create_encoder(name, features, _HIDDEN_WIDTH, generator)

    def encode_accounts(indices: np.ndarray) -> Tensor:
        return F.normalize(encoder(indices), dim=1)

    step_count = config.encoder_step_count
    optimizer = FusedAdam(encoder.parameters())
    for step in range(step_count):
        progress("Learning the embedding", step / step_count)
        triplets = sample_triplets(rng)
        if len(triplets.anchors):
            optimizer.update_parameters(
                compute_triplet_loss(encode_accounts, triplets),
                compute_learning_rate(_LEARNING_RATE, step, step_count),
            )
    encoder.eval()
    with torch.no_grad():
        blocks = np.array_split(np.arange(account_count), 1 + account_count // _BLOCK_ROW_COUNT)
        learned = torch.cat([encode_accounts(block) for block in blocks]).cpu().numpy()
    return np.hstack([_LEARNED_NORM * learned, _compute_principal_components(features, device)])


def _compute_principal_components(features: FeatureSet, device: torch.device) -> np.ndarray:
    """Project the features, scaled to a total variance of 1."""
    sample = features.matrix[:: 1 + features.graph.account_count // _PCA_SAMPLE_SIZE].astype(float)
    sample -= sample.mean(0)
    variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    total_variance = variances[-_PCA_COMPONENT_COUNT:].sum()
    axes = axes[:, -_PCA_COMPONENT_COUNT:] / np.sqrt(total_variance + 1e-9)
    projection = torch.from_numpy(axes).to(device, torch.float32)
    return apply_in_blocks(lambda block: block @ projection, features.matrix, device)


def _select_outliers(scores: np.ndarray) -> np.ndarray:
    count = max(2, round(_OUTLIER_FRACTION * len(scores)))
    return np.sort(np.argsort(-scores, kind="stable")[:count])
