"""Small networks that are initialized from a given generator, never from the global one."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from wedge_core.errors import WedgeError

# Where integrated gradients are evaluated, from a typical account (all zeros) to the actual one.
INTEGRATION_POINTS = (torch.arange(16) + 0.5) / 16


class BatchedMlp(nn.Module):
    """Independent perceptrons that run as one batch: rows x inputs to networks x rows x outputs."""

    def __init__(
        self,
        widths: list[int],
        generator: torch.Generator,
        network_count: int = 1,
        activation: type[nn.Module] = nn.ReLU,
    ) -> None:
        super().__init__()
        device = generator.device
        self.activation = activation()
        # A plain list beside the registered parameters: a ParameterList is slow to iterate.
        self.layers: list[tuple[Tensor, Tensor]] = []
        for depth, (input_width, output_width) in enumerate(pairwise(widths)):
            shape = (network_count, input_width, output_width)
            weight = nn.Parameter(
                torch.randn(shape, generator=generator, device=device) / input_width**0.5
            )
            bias = nn.Parameter(torch.zeros(network_count, 1, output_width, device=device))
            self.register_parameter(f"weight{depth}", weight)
            self.register_parameter(f"bias{depth}", bias)
            self.layers.append((weight, bias))

    def forward(self, rows: Tensor, input_scale: Tensor | None = None) -> Tensor:
        """`input_scale` (networks x inputs x 1) multiplies each network's inputs."""
        (weight, bias), *later_layers = self.layers
        if input_scale is not None:
            weight = weight * input_scale
        rows = torch.baddbmm(bias, rows.expand(len(weight), -1, -1), weight)
        for weight, bias in later_layers:
            rows = torch.baddbmm(bias, self.activation(rows), weight)
        return rows

    def get_stored_tensors(self, prefix: str) -> dict[str, Tensor]:
        """Return the parameters by their keys in `model.npz`."""
        tensors = {}
        for depth, (weight, bias) in enumerate(self.layers):
            tensors[f"{prefix}.weight{depth}"] = weight
            tensors[f"{prefix}.bias{depth}"] = bias
        return tensors


class AttentionScorer(nn.Module):
    """Maps embeddings (networks x rows x width) to scores and attention logits (networks x rows).

    These are eq. 4 and 5 of Zhou et al., CIKM 2023.
    """

    def __init__(
        self, width: int, attention_width: int, network_count: int, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.score_mlp = BatchedMlp([width, 1], generator, network_count)
        self.attention_mlp = BatchedMlp(
            [width, attention_width, 1], generator, network_count, nn.Tanh
        )

    def forward(self, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        return self.score_mlp(embeddings)[..., 0], self.attention_mlp(embeddings)[..., 0]

    def get_stored_tensors(self) -> dict[str, Tensor]:
        """Return the parameters by their keys in `model.npz`."""
        return {
            **self.score_mlp.get_stored_tensors("judge.scorer"),
            **self.attention_mlp.get_stored_tensors("judge.attender"),
        }


def export_tensors(tensors: Mapping[str, Tensor]) -> dict[str, np.ndarray]:
    """Convert `tensors` to arrays, which are saved without pickling."""
    return {key: tensor.detach().cpu().numpy() for key, tensor in tensors.items()}


def load_tensors(tensors: Mapping[str, Tensor], arrays: Mapping[str, np.ndarray]) -> None:
    """Overwrite each of `tensors` with the array that has the same key."""
    for key, tensor in tensors.items():
        if arrays[key].shape != tensor.shape:
            raise WedgeError(
                f"The stored model's array {key!r} has shape {arrays[key].shape}, but these "
                f"features and settings need {tuple(tensor.shape)}. Retrain."
            )
        tensor.detach().copy_(torch.from_numpy(arrays[key]))
