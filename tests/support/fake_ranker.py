"""A deterministic linear ranker for tests whose subject is not the model."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wedge_core.errors import WedgeError
from wedge_core.models.ranking import Ranking

_LOSSES = [[1.0, 0.8], [0.5, 0.4], [0.25, 0.2]]  # steps x (deviation, contrastive)


class FakeRanker:
    """Scores an account by the dot product of its features and `weights`."""

    is_supervised = True
    losses = _LOSSES

    def __init__(self, features, weights):
        self._matrix = features.matrix
        self._weights = weights

    @cached_property
    def ranking(self):
        return Ranking(*self.predict_scores(slice(None)), self.losses)

    def predict_scores(self, account_indices):
        scores = self.compute_attributions(account_indices).sum(axis=1)
        return scores, scores

    def compute_attributions(self, account_indices):
        return self._matrix[account_indices] * self._weights

    def compute_embeddings(self):
        return self._matrix[:]

    def to_arrays(self):
        return {"weights": self._weights}


@dataclass
class FakeTrainer:
    """Stands in for `fit_ranker` and `load_ranker`.

    Attributes:
        calls: The `(labels, config)` of each `fit_ranker` call. Held-out folds are not recorded.
        on_fit: Called as `on_fit(labels, config, on_step)` at the start of `fit_ranker`. Set it
            to block or fail a run.
    """

    calls: list = field(default_factory=list)
    on_fit: object = None

    def install(self, monkeypatch):
        monkeypatch.setattr("wedge_core.analysis.result.fit_ranker", self.fit_ranker)
        monkeypatch.setattr("wedge_core.analysis.result.load_ranker", load_fake_ranker)
        monkeypatch.setattr("wedge_core.evaluation.quality.train_ranker", fit_fake_ranker)

    def fit_ranker(self, features, labels, config, on_step=None):
        self.calls.append((labels, config))
        if self.on_fit:
            self.on_fit(labels, config, on_step)
        return fit_fake_ranker(features, labels, config, on_step)


def fit_fake_ranker(features, labels, config, on_step=None):
    """Weight each feature by its mean over the positive accounts, plus noise from `config.seed`."""
    if not labels.has_positives:
        raise WedgeError("There is nothing to learn from yet.")
    if on_step:
        on_step(1.0, _LOSSES)
    positives = np.unique(np.concatenate([*labels.positive_groups, labels.fraud]))
    means = features.matrix[positives].mean(axis=0, dtype=float)
    noise = np.random.default_rng(config.seed).normal(scale=0.01, size=len(means))
    return FakeRanker(features, (means + noise) / np.sqrt(len(means)))


def load_fake_ranker(features, config, arrays):
    return FakeRanker(features, np.array(arrays["weights"]))
