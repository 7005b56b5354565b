import numpy as np
import pytest

from tests.support.models import create_labels
from wedge_core.evaluation.estimates import TOO_FEW_LABELS
from wedge_core.evaluation.quality import compute_held_out_quality
from wedge_core.models.config import TrainingConfig


def compute_quality(labeled_sample, id_groups):
    labels = create_labels(labeled_sample, id_groups)
    return compute_held_out_quality(labeled_sample.features, labels, TrainingConfig())


@pytest.mark.slow
def test_true_groups_are_strong_and_a_false_one_is_a_misfit(marketplace):
    is_ordinary = ~marketplace.is_bad & (marketplace.patterns == "")
    inactive = np.flatnonzero(is_ordinary & (marketplace.features.graph.degree == 1))
    groups = [*marketplace.sample_groups(20), marketplace.get_ids(inactive[:8])]
    quality = marketplace.study.train(groups).quality()
    assert quality.grade == "strong"
    assert 20 in quality.misfits
    assert len(quality.misfits) <= 3


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["walks", "sets"])
def test_random_groups_are_weak(labeled_sample, shape):
    if shape == "walks":
        groups = labeled_sample.sample_groups(25, start_at_bad=False)
    else:
        indices = np.random.default_rng(0).choice(6000, (25, 9), replace=False)
        groups = list(map(labeled_sample.get_ids, indices))
    quality = compute_quality(labeled_sample, groups)
    assert quality.grade == "weak"
    assert quality.misfits == []


@pytest.mark.parametrize("copy_count", [1, 8])
def test_copies_of_one_group_are_too_few_labels(marketplace, copy_count):
    ring = marketplace.get_ids(marketplace.get_ring_indices("ring 1"))
    assert compute_quality(marketplace, [ring] * copy_count).grade == TOO_FEW_LABELS
