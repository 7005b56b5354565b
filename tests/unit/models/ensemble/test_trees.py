import numpy as np
import pytest
import torch

from wedge_core.models.bags import Bags
from wedge_core.models.ensemble.trees import create_bag_objective


@pytest.mark.slow
def test_bag_objective_matches_autograd():
    scores = torch.tensor([0.5, -1, 2, 0.3, 1], dtype=torch.float64, requires_grad=True)
    positive_odds = scores[:3].exp().mean()
    negative_odds = scores[3:].exp().mean()
    (torch.log(1 + 1 / positive_odds) + torch.log(1 + negative_odds)).backward()
    objective = create_bag_objective(
        Bags.from_groups([np.arange(3)]), Bags.from_groups([np.arange(2)]), class_weight=10
    )
    gradient, _ = objective(scores.detach().numpy(), None)
    assert gradient == pytest.approx(10 * scores.grad.numpy())
