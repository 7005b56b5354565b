import numpy as np
import pytest
import torch
import torch.nn.functional as F

from wedge_core.embeddings.gal import PseudoClasses, compute_hinge_loss, compute_triplet_loss

OVERLAPPING_CLASSES = PseudoClasses([np.array([0, 1, 2]), np.array([2, 3])], account_count=6)


def test_hinge_loss_averages_over_all_pairs():
    anchors = torch.tensor([[1.0, 0]])
    positives = torch.tensor([[[1.0, 0], [0.6, 0.8]]])
    negatives = torch.tensor([[[0.8, 0.6], [-1, 0]]])
    # The first negative gives 0.8 - 1 + 0.5 and 0.8 - 0.6 + 0.5; the second is beyond the margin.
    loss = compute_hinge_loss(anchors, positives, negatives, torch.tensor([0.5]))
    assert loss.item() == pytest.approx((0.3 + 0.7) / 4)


@pytest.mark.parametrize(("margin_scale", "expected"), [(6, [3, 2]), (None, [1, 2 / 3])])
def test_margins_fall_with_the_fourth_root_of_the_class_size(margin_scale, expected):
    margins = PseudoClasses([np.arange(16)], 16 + 81).compute_margins(margin_scale)
    assert margins[[0, -1]] == pytest.approx(expected)


def test_positive_count_is_the_size_of_the_union_of_classes():
    assert OVERLAPPING_CLASSES.positive_counts.tolist() == [3, 3, 4, 2, 2, 2]


@pytest.mark.parametrize(
    ("account", "classmates"), [(0, {0, 1, 2}), (2, {0, 1, 2, 3}), (3, {2, 3}), (5, {4, 5})]
)
def test_positives_share_a_class_and_negatives_share_none(account, classmates):
    triplets = OVERLAPPING_CLASSES.create_sampler()(np.random.default_rng(0))
    is_anchor = triplets.anchors == account
    assert set(triplets.positives[is_anchor].ravel()) == classmates
    assert set(triplets.negatives[is_anchor].ravel()) == set(range(6)) - classmates


def test_margin_scale_changes_the_gradient():
    def compute_gradient(margin_scale):
        vectors = torch.randn(40, 4, generator=torch.Generator().manual_seed(0), requires_grad=True)
        sample_triplets = PseudoClasses([np.arange(8)], 40).create_sampler(margin_scale)
        loss = compute_triplet_loss(
            lambda indices: F.normalize(vectors[indices]), sample_triplets(np.random.default_rng(0))
        )
        return torch.autograd.grad(loss, vectors)[0]

    assert torch.equal(compute_gradient(0.2), compute_gradient(0.2))
    assert (compute_gradient(0.2) - compute_gradient(2)).norm() > 0.1 * compute_gradient(2).norm()
