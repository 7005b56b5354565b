"""The options of an embedding. Importing this module does not import torch."""

from dataclasses import dataclass
from typing import ClassVar

from wedge_core.errors import validate_choices

LOSS_DISPLAY_NAMES = {"gal": "GAL", "walk": "Random walk", "wedge": "Wedge's own"}
ENCODER_DISPLAY_NAMES = {"fast": "Fast", "sage": "GraphSAGE", "gcn": "GCN", "gat": "GAT"}
DETECTOR_DISPLAY_NAMES = {
    "all": "All detectors",
    "fraudar": "Fraudar",
    "lockinfer": "LockInfer",
    "outliers": "Feature outliers",
    "catchsync": "CatchSync",
    "bursts": "Bursts",
    "fan-in": "Fan-in",
    "fan-out": "Fan-out",
    "pass-through": "Pass-through",
    "cycles": "Cycles",
    "shared": "Shared links",
    "copied": "Copied text",
    "groups": "Your groups",
}


@dataclass(frozen=True)
class EmbeddingConfig:
    """How an embedding is computed.

    Attributes:
        loss: "gal", "walk", or "wedge" for the hidden layer of a fitted ranker.
        encoder: "fast" for a perceptron on the features, or the name of a graph encoder.
        detector: The source of GAL's pseudo-labels: a detector, "all", or the user's "groups".
        seed: The seed of all random draws.
        encoder_step_count: The number of optimizer steps of the encoder.
        layout_step_count: The number of optimizer steps of the two-dimensional layout.
    """

    encoder_step_count: ClassVar[int] = 200
    layout_step_count: ClassVar[int] = 600

    loss: str = "gal"
    encoder: str = "fast"
    detector: str = "all"
    seed: int = 0

    def __post_init__(self) -> None:
        validate_choices("loss", [self.loss], LOSS_DISPLAY_NAMES)
        validate_choices("encoder", [self.encoder], ENCODER_DISPLAY_NAMES)
        validate_choices("detector", [self.detector], DETECTOR_DISPLAY_NAMES)

    def __str__(self) -> str:
        if self.loss == "wedge":
            return "Wedge's own embedding"
        names = [LOSS_DISPLAY_NAMES[self.loss], ENCODER_DISPLAY_NAMES[self.encoder]]
        if self.loss == "gal":
            names.append(DETECTOR_DISPLAY_NAMES[self.detector])
        return " · ".join(names)
