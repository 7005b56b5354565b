"""Graph Anomaly Loss (Zhao et al., CIKM 2020) and the random-walk loss, as triplet losses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from wedge_core.features.graph import Graph, build_binary_matrix

_ANCHOR_COUNT = 128
_SAMPLES_PER_ANCHOR = 4
_WALK_MARGIN = 1.0


class Triplets(NamedTuple):
    """One batch of account indices. `positives` and `negatives` are anchors x samples."""

    anchors: np.ndarray
    positives: np.ndarray
    negatives: np.ndarray
    margins: np.ndarray


TripletSampler = Callable[[np.random.Generator], Triplets]


@dataclass(frozen=True, eq=False)
class PseudoClasses:
    """One class for each of `groups`, which may overlap, and one for all other accounts.

    The outlier form of the loss is the case of a single group.
    """

    groups: list[np.ndarray]
    account_count: int

    @cached_property
    def _class_members(self) -> sp.csr_array:
        """Classes x accounts."""
        grouped = np.concatenate([np.zeros(0, int), *self.groups])
        ungrouped = np.setdiff1d(np.arange(self.account_count), grouped)
        classes = list(filter(len, [*self.groups, ungrouped]))
        rows = np.repeat(np.arange(len(classes)), list(map(len, classes)))
        return build_binary_matrix(
            rows, np.concatenate(classes), (len(classes), self.account_count)
        )

    @cached_property
    def _account_classes(self) -> sp.csr_array:
        return sp.csr_array(self._class_members.T)

    @cached_property
    def positive_counts(self) -> np.ndarray:
        """The paper's n_u: how many accounts share a class with each one, itself included."""
        account_classes = self._account_classes
        first_classes = account_classes.indices[account_classes.indptr[:-1]]
        counts = np.diff(self._class_members.indptr)[first_classes]
        overlapping = np.flatnonzero(np.diff(account_classes.indptr) > 1)
        for block in np.array_split(overlapping, 1 + len(overlapping) // 1000):
            counts[block] = np.diff((account_classes[block] @ self._class_members).indptr)
        return counts

    def compute_margins(self, margin_scale: float | None = None) -> np.ndarray:
        """Return C / n_u^(1/4) for each account, where C is `margin_scale`.

        By default the smallest class gets a margin of 1, as cosines differ by at most 2.
        """
        if margin_scale is None:
            margin_scale = self.positive_counts.min() ** 0.25
        return margin_scale / self.positive_counts**0.25

    def create_sampler(self, margin_scale: float | None = None) -> TripletSampler:
        """Sample classes by the square root of their size, so that small ones are seen too."""
        margins = self.compute_margins(margin_scale)
        members = self._class_members
        sizes = np.diff(members.indptr)
        class_probabilities = sizes**0.5 / (sizes**0.5).sum()

        def sample_members(classes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
            return members.indices[members.indptr[classes] + rng.integers(sizes[classes])]

        def sample_triplets(rng: np.random.Generator) -> Triplets:
            anchor_classes = rng.choice(len(sizes), _ANCHOR_COUNT, p=class_probabilities)
            anchors = sample_members(anchor_classes, rng)
            memberships = self._account_classes[anchors].toarray()
            cumulative_sizes = (memberships * sizes).cumsum(1)[:, None]
            quantiles = rng.random((_ANCHOR_COUNT, _SAMPLES_PER_ANCHOR, 1))
            positive_classes = (cumulative_sizes <= quantiles * cumulative_sizes[..., -1:]).sum(2)
            # Negatives are other anchors, which are encoded anyway.
            is_disjoint = memberships @ memberships.T == 0
            priorities = is_disjoint * rng.random((_ANCHOR_COUNT, _ANCHOR_COUNT))
            negative_positions = np.argsort(-priorities, axis=1)[:, :_SAMPLES_PER_ANCHOR]
            has_negatives = np.take_along_axis(priorities, negative_positions, 1).all(1)
            return Triplets(
                anchors[has_negatives],
                sample_members(positive_classes, rng)[has_negatives],
                anchors[negative_positions][has_negatives],
                margins[anchors][has_negatives],
            )

        return sample_triplets


def create_walk_sampler(graph: Graph) -> TripletSampler:
    """Sample positives from a short random walk from the anchor, and negatives uniformly."""

    def sample_triplets(rng: np.random.Generator) -> Triplets:
        anchors = rng.integers(graph.account_count, size=_ANCHOR_COUNT)
        negatives = rng.choice(anchors, (_ANCHOR_COUNT, _SAMPLES_PER_ANCHOR))
        positives = graph.sample_random_walks(anchors, _SAMPLES_PER_ANCHOR, rng)[:, 1:]
        return Triplets(anchors, positives, negatives, np.full(_ANCHOR_COUNT, _WALK_MARGIN))

    return sample_triplets


def compute_triplet_loss(encode: Callable[[np.ndarray], Tensor], triplets: Triplets) -> Tensor:
    """`encode` maps account indices to unit vectors. It is called once, on the distinct ones."""
    index_arrays = (triplets.anchors, triplets.positives, triplets.negatives)
    distinct = np.unique(np.concatenate([indices.ravel() for indices in index_arrays]))
    vectors = encode(distinct)
    anchors, positives, negatives = (
        vectors[np.searchsorted(distinct, indices)] for indices in index_arrays
    )
    margins = torch.from_numpy(triplets.margins).to(vectors)
    return compute_hinge_loss(anchors, positives, negatives, margins)


def compute_hinge_loss(
    anchors: Tensor, positives: Tensor, negatives: Tensor, margins: Tensor
) -> Tensor:
    """Return the mean of max(0, g(u, u-) - g(u, u+) + margin), where g is the dot product."""
    positive_similarities = positives @ anchors[:, :, None]
    negative_similarities = (negatives @ anchors[:, :, None]).transpose(1, 2)
    return (negative_similarities - positive_similarities + margins[:, None, None]).relu().mean()
