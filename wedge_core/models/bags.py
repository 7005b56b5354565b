"""Groups as padded arrays for multiple-instance learning, and background bags of equal shape."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wedge_core.features.graph import Graph
from wedge_core.models.config import BagConfig


@dataclass(frozen=True, eq=False)
class Bags:
    """Weighted sets of accounts.

    Attributes:
        members: Account indices, bags x slots, padded on the right with -1.
        weights: The weight of each bag.
    """

    members: np.ndarray
    weights: np.ndarray

    @classmethod
    def from_groups(cls, groups: list[np.ndarray], weights: np.ndarray | None = None) -> Self:
        sizes = np.array([len(group) for group in groups], int)
        members = np.full((len(groups), sizes.max(initial=1)), -1)
        if groups:
            members[np.arange(members.shape[1]) < sizes[:, None]] = np.concatenate(groups)
        return cls(members, np.ones(len(groups)) if weights is None else weights)

    def __len__(self) -> int:
        return len(self.members)

    @cached_property
    def mask(self) -> np.ndarray:
        """Bags x slots: False for padding."""
        return self.members >= 0

    @property
    def sizes(self) -> np.ndarray:
        return self.mask.sum(1)

    @property
    def flat_members(self) -> np.ndarray:
        return self.members[self.mask]

    @property
    def groups(self) -> list[np.ndarray]:
        return [row[row >= 0] for row in self.members]

    @property
    def uniform_weights(self) -> np.ndarray:
        """Bags x slots: 1 / size for each member."""
        return self.mask / self.sizes[:, None]

    def pad_values(self, values: np.ndarray, fill_value: float = 0.0) -> np.ndarray:
        """Arrange one value for each of `flat_members` as bags x slots."""
        padded = np.full(self.members.shape, fill_value)
        padded[self.mask] = values
        return padded


def split_groups(
    graph: Graph, groups: list[np.ndarray], config: BagConfig, rng: np.random.Generator
) -> Bags:
    """Make one bag of each small group, and several of each large one. Empty groups are dropped.

    A selection of hundreds of accounts implies more than one bad member. Its n bags have a total
    weight of only sqrt(n), because they come from a single decision.
    """
    bags = []
    weights = []
    for group in filter(len, groups):
        chunks = [group]
        if len(group) > config.max_unsplit_size:
            sample = rng.permutation(group)[: config.chunk_size * config.max_chunk_count]
            chunks = [
                _add_hub(graph, chunk, group)
                for chunk in np.array_split(sample, math.ceil(len(sample) / config.chunk_size))
            ]
        bags += chunks
        weights += [len(chunks) ** -0.5] * len(chunks)
    return Bags.from_groups(bags, np.array(weights))


def _add_hub(graph: Graph, chunk: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Add the member of `group` that is adjacent to over half of `chunk`, if there is one.

    Otherwise a chunk could consist of victims without the account that defrauded them.
    """
    if graph.is_bipartite:
        return chunk
    neighbors, counts = np.unique(graph.adjacency[chunk].indices, return_counts=True)
    counts = counts * np.isin(neighbors, group)
    if counts.max(initial=0) > len(chunk) / 2:
        return np.union1d(chunk, neighbors[[counts.argmax()]])
    return chunk


def compute_negative_bag_weights(negative_bags: Bags, positive_bags: Bags) -> np.ndarray:
    """Return each negative bag's weight, relative to a total of 1 for all unlabeled accounts."""
    return negative_bags.weights / (negative_bags.weights.sum() + positive_bags.weights.sum())


def sample_unlabeled_accounts(
    account_count: int, labeled_indices: np.ndarray, sample_size: int, rng: np.random.Generator
) -> np.ndarray:
    """Return up to `sample_size` distinct unlabeled accounts, or labeled ones if all are."""
    draw_count = min(account_count, sample_size + len(labeled_indices))
    sample = rng.choice(account_count, draw_count, replace=False)
    unlabeled = sample[~np.isin(sample, labeled_indices)]
    return (unlabeled if len(unlabeled) else sample)[:sample_size]


def sample_background_bags(
    graph: Graph,
    sizes: np.ndarray,
    is_connected: np.ndarray,
    candidates: np.ndarray,
    rng: np.random.Generator,
) -> Bags:
    """Sample one bag for each of `sizes`, shaped like a labeled bag.

    With any other shape, a model would learn how the groups were selected instead of who is bad.

    Args:
        is_connected: For each bag, whether it is a random walk from one of `candidates` instead
            of a uniform sample of them. A walk may reach fewer accounts than its size.
    """
    members = rng.choice(candidates, (len(sizes), sizes.max()))
    if is_connected.any():
        max_size = sizes[is_connected].max()
        walks = graph.sample_random_walks(members[is_connected, 0], 2 * max_size - 1, rng)
        is_first_visit = ~np.tril(walks[:, :, None] == walks[:, None, :], -1).any(2)
        is_first_visit &= np.arange(2 * max_size) < 2 * sizes[is_connected, None]
        visit_steps = np.argsort(~is_first_visit, axis=1, kind="stable")[:, :max_size]
        members[is_connected, :max_size] = np.take_along_axis(
            np.where(is_first_visit, walks, -1), visit_steps, 1
        )
    members[np.arange(members.shape[1]) >= sizes[:, None]] = -1
    return Bags(members, np.ones(len(sizes)))
