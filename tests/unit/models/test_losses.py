import math

import pytest
import torch

from wedge_core.models.losses import compute_contrastive_loss, compute_deviation_loss, pool_groups


def test_pooling_weights_members_by_softmax_and_ignores_padding():
    logits = torch.tensor([[[math.log(3), 0, -torch.inf]]])
    scores, embeddings = pool_groups(
        torch.tensor([[[4.0, 8, 100]]]), logits, torch.eye(3)[None, None]
    )
    assert scores.item() == pytest.approx(5)
    assert embeddings.flatten().tolist() == pytest.approx([0.75, 0.25, 0])


def test_deviation_loss_is_a_hinge_for_suspicious_groups_and_absolute_for_the_rest():
    loss = compute_deviation_loss(torch.tensor([[7.0, 3, -1, 0.5]]), 2, margin=5)
    assert loss.item() == pytest.approx((0 + 2 + 1 + 0.5) / 4)


def test_contrastive_loss_averages_over_ordered_pairs():
    # The two suspicious groups are orthogonal; the background group is parallel to the first.
    loss = compute_contrastive_loss(torch.tensor([[[1.0, 0], [0, 2], [3, 0]]]), 2, temperature=0.1)
    assert loss.item() == pytest.approx((math.log(1 + math.exp(10)) + math.log(2)) / 2)
