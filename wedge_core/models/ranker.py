"""The interface of all rankers, and the functions that fit and load the supervised ones.

Importing this module does not import torch.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Protocol

import numpy as np

from wedge_core.errors import WedgeError
from wedge_core.features.feature_set import FeatureSet
from wedge_core.models.config import TrainingConfig
from wedge_core.models.label_set import LabelSet
from wedge_core.models.ranking import Ranking

# Receives the completed fraction of the steps, and each step's deviation and contrastive loss.
# It may raise to cancel training.
StepCallback = Callable[[float, list[list[float]]], object]


def ignore_step(progress: float, losses: list[list[float]]) -> None:
    """The default `StepCallback`."""


class Ranker(Protocol):
    """A fitted model, bound to the accounts of one dataset version."""

    @property
    def is_supervised(self) -> bool: ...

    @property
    def ranking(self) -> Ranking:
        """The raw scores of all accounts, without verdicts. Computed once."""

    def predict_scores(self, indices: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        """Return the raw scores and the attention logits of these accounts."""

    def compute_attributions(self, indices: np.ndarray) -> np.ndarray:
        """Return accounts x inputs: how far each input raises the score above a typical one."""

    def compute_embeddings(self) -> np.ndarray:
        """Return accounts x dimensions: the hidden layer from which scores are computed."""

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the fitted parameters for `load_ranker`. The keys are a storage format."""


class SupervisedRanker(ABC):
    """The base of the rankers that are fitted on labels. Their inputs are the features."""

    is_supervised = True

    def __init__(self, losses: Sequence[list[float]] = ()) -> None:
        self.losses = list(losses)

    @cached_property
    def ranking(self) -> Ranking:
        start_time = time.perf_counter()
        scores, logits = self.predict_scores(slice(None))
        if non_finite_count := np.count_nonzero(~np.isfinite(scores)):
            raise WedgeError(
                f"Training diverged: {non_finite_count:,} of {len(scores):,} scores are not "
                "finite. Try another seed."
            )
        stage_seconds = {"score": time.perf_counter() - start_time}
        return Ranking(scores, logits, self.losses, stage_seconds=stage_seconds)

    @abstractmethod
    def predict_scores(self, indices: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]: ...

    @abstractmethod
    def compute_attributions(self, indices: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def compute_embeddings(self) -> np.ndarray: ...

    @abstractmethod
    def to_arrays(self) -> dict[str, np.ndarray]: ...


def fit_ranker(
    features: FeatureSet,
    labels: LabelSet,
    config: TrainingConfig,
    on_step: StepCallback = ignore_step,
) -> Ranker:
    """Train the model that `config` names and compute its `ranking`.

    If the GPU runs out of memory in either stage, both are repeated on the CPU.

    Raises:
        WedgeError: If `labels` has no positives, the device is unavailable, or training diverges.
    """
    import torch

    from wedge_core.models.devices import choose_device, get_device_name

    def train_and_score(run_config: TrainingConfig, device_name: str) -> Ranker:
        start_time = time.perf_counter()
        ranker = train_ranker(features, labels, run_config, on_step)
        stage_seconds = {"train": time.perf_counter() - start_time}
        stage_seconds |= ranker.ranking.stage_seconds
        ranker.ranking = replace(ranker.ranking, device=device_name, stage_seconds=stage_seconds)
        return ranker

    try:
        return train_and_score(config, get_device_name(choose_device(config.device)))
    except torch.OutOfMemoryError:
        if config.device == "cpu":
            raise
    return train_and_score(replace(config, device="cpu"), "CPU, because the GPU ran out of memory")


def train_ranker(
    features: FeatureSet,
    labels: LabelSet,
    config: TrainingConfig,
    on_step: StepCallback = ignore_step,
) -> SupervisedRanker:
    """The first stage of `fit_ranker`, for callers that score only a few accounts."""
    from wedge_core.models.devices import choose_device

    labels.require_positives()
    labels = labels.with_sorted_groups()
    device = choose_device(config.device)
    if config.model == "paper":
        from wedge_core.models.geometric import require_torch_geometric

        require_torch_geometric()
        from wedge_core.models.paper.ranker import fit_paper_ranker

        return fit_paper_ranker(features, labels, config, device, on_step)
    from wedge_core.models.ensemble.training import fit_ensemble_ranker

    return fit_ensemble_ranker(features, labels, config, device, on_step)


def load_ranker(
    features: FeatureSet, config: TrainingConfig, arrays: Mapping[str, np.ndarray]
) -> Ranker:
    """Rebuild a ranker on the CPU from `Ranker.to_arrays` and the `config` it was fitted with."""
    if config.model == "paper":
        from wedge_core.models.geometric import require_torch_geometric

        require_torch_geometric()
        from wedge_core.models.paper.ranker import PaperRanker

        return PaperRanker.from_arrays(features, config, arrays)
    from wedge_core.models.ensemble.ranker import EnsembleRanker

    return EnsembleRanker.from_arrays(features, config.ensemble, arrays)
