"""The ranker that is used while there are no positive labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wedge_core.detectors.results import DetectionResults
from wedge_core.errors import WedgeError
from wedge_core.models.ranking import Ranking


@dataclass(frozen=True, eq=False)
class UnsupervisedRanker:
    """Scores each account by the sum of its anomaly signals, which are this ranker's inputs."""

    detections: DetectionResults

    @property
    def is_supervised(self) -> bool:
        return False

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.detections.anomaly_scores, self.detections.anomaly_scores)

    def predict_scores(self, indices: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        return self.ranking.scores[indices], self.ranking.logits[indices]

    def compute_attributions(self, indices: np.ndarray) -> np.ndarray:
        signals = self.detections.anomaly_signals.values()
        return np.column_stack([signal[indices] for signal in signals])

    def compute_embeddings(self) -> np.ndarray:
        raise WedgeError("Wedge has no embedding of its own before a run. Save a group first.")

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {}
