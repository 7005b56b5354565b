"""Helpers for tests of the real models."""

import numpy as np
from sklearn.metrics import average_precision_score

from wedge_core.data.labels import Group
from wedge_core.models.label_set import LabelSet


def create_labels(labeled_sample, id_groups):
    """Return the `LabelSet` in which each list of ids in `id_groups` is a suspicious group."""
    groups = [Group(str(index), tuple(ids)) for index, ids in enumerate(id_groups)]
    return LabelSet.from_annotations(labeled_sample.dataset, groups, {})


def compute_unlabeled_precision(labeled_sample, labels, scores):
    """Return the average precision of `scores` outside `labels` and the unlinked rings."""
    indices = np.setdiff1d(np.flatnonzero(~labeled_sample.is_unlinked), labels.labeled_indices)
    return average_precision_score(labeled_sample.is_bad[indices], scores[indices])
