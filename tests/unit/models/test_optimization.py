import pytest
import torch

from wedge_core.models.optimization import FusedAdam, compute_learning_rate, run_training_loop


def test_first_adam_step_moves_each_parameter_by_the_learning_rate():
    parameter = torch.nn.Parameter(torch.tensor([3.0, -0.5]))
    FusedAdam([parameter]).update_parameters(parameter.square().sum(), learning_rate=0.1)
    assert parameter.tolist() == pytest.approx([2.9, -0.4])


@pytest.mark.parametrize(("step", "expected"), [(0, 2), (50, 2), (75, 1), (100, 0)])
def test_learning_rate_decays_linearly_in_the_second_half(step, expected):
    assert compute_learning_rate(2, step, 100) == expected


def test_training_loop_reports_every_twenty_steps_and_at_the_end():
    network = torch.nn.Linear(1, 1)
    reports = []
    history = run_training_loop(
        network,
        lambda step: (0 * network.weight.sum() + step, torch.tensor(-1.0)),
        learning_rates=[0.1] * 50,
        contrastive_weight=0.4,
        on_step=lambda progress, losses: reports.append((progress, len(losses))),
    )
    assert reports == [(0.4, 20), (0.8, 40), (1, 50)]
    assert history == [[step, -1] for step in range(50)]
