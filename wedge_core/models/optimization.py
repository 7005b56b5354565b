"""The optimizer, the learning-rate schedule and the training loop."""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from wedge_core.models.ranker import StepCallback

# Losses stay on the device in between, because each transfer synchronizes with it.
_STEPS_PER_CALLBACK = 20


class FusedAdam:
    """torch's fused Adam kernel without `torch.optim.Adam`, whose first use imports the compiler.

    That import (`torch._dynamo`) takes about as long as training the default model, or longer.
    """

    def __init__(self, parameters: Iterable[nn.Parameter]) -> None:
        self._parameters: list[Tensor] = list(parameters)
        self._first_moments = list(map(torch.zeros_like, self._parameters))
        self._second_moments = list(map(torch.zeros_like, self._parameters))
        self._step_counts = [
            torch.zeros((), device=parameter.device) for parameter in self._parameters
        ]

    def update_parameters(self, loss: Tensor, learning_rate: float) -> None:
        gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        with torch.no_grad():
            adam(
                self._parameters,
                [gradient.contiguous() for gradient in gradients],
                self._first_moments,
                self._second_moments,
                [],
                self._step_counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=learning_rate,
                weight_decay=0.0,
                eps=1e-8,
                maximize=False,
            )


def compute_learning_rate(initial_rate: float, step: int, step_count: int) -> float:
    """Hold `initial_rate` for half of the steps, and then decay linearly to zero."""
    return initial_rate * min(1, 2 - 2 * step / step_count)


def run_training_loop(
    network: nn.Module,
    compute_losses: Callable[[int], tuple[Tensor, Tensor]],
    learning_rates: list[float],
    contrastive_weight: float,
    on_step: StepCallback,
) -> list[list[float]]:
    """Minimize eq. 12 of Zhou et al., with one step per learning rate.

    Args:
        compute_losses: Maps a step's index to its deviation loss and contrastive loss.

    Returns:
        Both losses of every step.
    """
    optimizer = FusedAdam(network.parameters())
    step_count = len(learning_rates)
    history: list[list[float]] = []
    for start in range(0, step_count, _STEPS_PER_CALLBACK):
        recent_losses = []
        for step in range(start, min(start + _STEPS_PER_CALLBACK, step_count)):
            deviation_loss, contrastive_loss = compute_losses(step)
            optimizer.update_parameters(
                deviation_loss + contrastive_weight * contrastive_loss, learning_rates[step]
            )
            recent_losses += [deviation_loss.detach(), contrastive_loss.detach()]
        history += torch.stack(recent_losses).view(-1, 2).tolist()
        on_step(len(history) / step_count, history)
    return history
