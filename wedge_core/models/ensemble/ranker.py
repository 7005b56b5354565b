"""Score, explain and serialize the default model."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Self

import numpy as np
import torch
from torch import Tensor

from wedge_core.executors import BlockExecutor
from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.matrix import QUANTIZATION_SCALE, FeatureMatrix
from wedge_core.models.config import EnsembleConfig
from wedge_core.models.devices import apply_in_blocks, load_quantized_rows, use_single_torch_thread
from wedge_core.models.ensemble.mlp import MlpEnsemble
from wedge_core.models.ensemble.tree_lookup import TreeLookup
from wedge_core.models.ensemble.trees import SubsetBooster, get_feature_subsets, load_boosters
from wedge_core.models.layers import INTEGRATION_POINTS, export_tensors, load_tensors
from wedge_core.models.ranker import SupervisedRanker

_BLOCK_ROW_COUNT = 3072
_CLUSTER_BLOCK_ROW_COUNT = 24 * _BLOCK_ROW_COUNT


class EnsembleRanker(SupervisedRanker):
    """A weighted sum of two components: neural networks and boosted trees.

    Attributes:
        boosters: One for each of `get_feature_subsets`.
        component_stds: The standard deviations of the networks' and the trees' scores over
            unlabeled accounts.
    """

    def __init__(
        self,
        features: FeatureSet,
        config: EnsembleConfig,
        mlp: MlpEnsemble,
        boosters: list[SubsetBooster],
        losses: Sequence[list[float]] = (),
    ) -> None:
        super().__init__(losses)
        self.features = features
        self.config = config
        self.mlp = mlp
        self.boosters = boosters
        self.component_stds: np.ndarray = np.ones(2)

    @classmethod
    def from_arrays(
        cls, features: FeatureSet, config: EnsembleConfig, arrays: Mapping[str, np.ndarray]
    ) -> Self:
        mlp = MlpEnsemble(torch.tensor(arrays["lenses"]), config.mlp, torch.Generator())
        load_tensors(mlp.get_stored_tensors(), arrays)
        models = load_boosters([model_string.decode() for model_string in arrays["trees"]])
        boosters = list(map(SubsetBooster, models, get_feature_subsets(features)))
        ranker = cls(features, config, mlp, boosters)
        ranker.component_stds = arrays["spreads"]
        return ranker

    def to_arrays(self) -> dict[str, np.ndarray]:
        model_strings = [booster.booster.model_to_string().encode() for booster in self.boosters]
        return {
            **export_tensors(self.mlp.get_stored_tensors()),
            "trees": np.array(model_strings),
            "spreads": self.component_stds,
        }

    @property
    def component_weights(self) -> np.ndarray:
        """The factors on the networks' and the trees' scores, giving the trees' log-odds scale."""
        weights = np.array([self.config.mlp_weight, 1 - self.config.mlp_weight])
        return weights * self.component_stds[1] / self.component_stds

    @cached_property
    def _tree_lookup(self) -> TreeLookup:
        return TreeLookup(self.boosters).to(self.mlp.device)

    def calibrate_components(self, unlabeled_indices: np.ndarray) -> None:
        """Estimate `component_stds` on these accounts. This is the last step of fitting."""
        self.component_stds = self.predict_components(unlabeled_indices)[:2].std(1) + 1e-6

    def predict_components(self, indices: np.ndarray | slice) -> np.ndarray:
        """Return 3 x accounts: the networks' score, the trees' score and the attention logit."""
        matrix = self.features.matrix
        score_block = partial(_score_block, matrix, self.mlp, self._tree_lookup)
        if not isinstance(indices, slice):
            return score_block(indices)
        # A local GPU is faster than sending the blocks to a cluster.
        executor = BlockExecutor() if self.mlp.device.type == "cuda" else self.features.executor
        block_size = _CLUSTER_BLOCK_ROW_COUNT if executor.cluster else _BLOCK_ROW_COUNT
        start, stop, _ = indices.indices(len(matrix))
        blocks = [
            slice(block_start, min(block_start + block_size, stop))
            for block_start in range(start, stop, block_size)
        ]
        with use_single_torch_thread():
            return np.hstack(executor.map(score_block, blocks))

    def predict_scores(self, indices: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        """Both components weight a group's members by their odds; the networks add attention."""
        mlp_scores, tree_scores, attention_logits = self.predict_components(indices)
        mlp_weight, tree_weight = self.component_weights
        scores = mlp_weight * mlp_scores + tree_weight * tree_scores
        return scores, scores + self.config.mlp_weight * attention_logits

    @use_single_torch_thread()
    def compute_attributions(self, indices: np.ndarray) -> np.ndarray:
        """Combine the networks' integrated gradients with the trees' Shapley values."""
        rows = self.features.matrix[indices]
        path = INTEGRATION_POINTS[:, None, None] * torch.from_numpy(rows)
        path = path.to(self.mlp.device).requires_grad_()
        (gradients,) = torch.autograd.grad(self.mlp(path.flatten(0, 1))[:, 0].sum(), path)
        shapley_values = np.mean(
            [booster.compute_shapley_values(rows) for booster in self.boosters], axis=0
        )
        mlp_weight, tree_weight = self.component_weights
        return mlp_weight * rows * gradients.mean(0).cpu().numpy() + tree_weight * shapley_values

    def compute_embeddings(self) -> np.ndarray:
        """Concatenate the networks' hidden layers, scaled to a total variance of 1."""

        def embed_block(rows: Tensor) -> Tensor:
            return self.mlp.embed_rows(rows).transpose(0, 1).flatten(1)

        vectors = apply_in_blocks(embed_block, self.features.matrix, self.mlp.device)
        return vectors / (np.sqrt(vectors.var(0).sum()) + 1e-9)


@use_single_torch_thread()
def _score_block(
    matrix: FeatureMatrix, mlp: MlpEnsemble, tree_lookup: TreeLookup, indices: np.ndarray | slice
) -> np.ndarray:
    outputs = []
    with torch.no_grad():
        for rows in load_quantized_rows(matrix, indices, mlp.device).split(_BLOCK_ROW_COUNT):
            scores, attention_logits = mlp(rows * (1 / QUANTIZATION_SCALE)).double().T
            outputs.append(torch.stack([scores, tree_lookup(rows), attention_logits]))
    return torch.cat(outputs, dim=1).cpu().numpy()
