"""Generated samples with their truth, and datasets that are small enough to check by hand."""

from functools import cache

import numpy as np
import pandas as pd

import wedge_core
from wedge_core.data.samples import SAMPLES

_WALK_LENGTH = 10


class LabeledSample:
    """A loaded sample and its truth. Arrays are indexed by account index.

    Attributes:
        is_bad: Whether each account is fraudulent.
        patterns: Name of the planted pattern that each account belongs to.
        is_unlinked: Whether each account is in a ring whose members no random walk connects.
            Those rings have tests of their own.
    """

    def __init__(self, name):
        self.sample = SAMPLES[name]()
        self.study = wedge_core.load(self.sample.events, self.sample.accounts)
        self.dataset = self.study.dataset
        truth = self.sample.truth.set_index("id").reindex(self.dataset.accounts)
        self.is_bad = truth["bad"].to_numpy(bool)
        self.patterns = truth["pattern"].to_numpy(str)
        self.is_unlinked = truth["pattern"].str.match("shared devices|copied text").to_numpy(bool)

    @property
    def features(self):
        return self.study.get_features()

    @property
    def detections(self):
        return self.study.get_detections()

    def get_ring_indices(self, pattern):
        return np.flatnonzero(self.patterns == pattern)

    def get_ids(self, account_indices):
        return self.dataset.accounts[account_indices].tolist()

    def sample_groups(self, group_count=30, seed=0, start_at_bad=True):
        """Return the account ids on each of `group_count` random walks.

        Args:
            start_at_bad: Start each walk at a linked bad account; if False, at any account.
        """
        rng = np.random.default_rng(seed)
        is_start = self.is_bad & ~self.is_unlinked | (not start_at_bad)
        starts = rng.choice(np.flatnonzero(is_start), group_count, replace=False)
        walks = self.features.graph.sample_random_walks(starts, _WALK_LENGTH, rng)
        return [self.get_ids(np.unique(walk)) for walk in walks]


@cache
def get_small_payments():
    """Return the payments sample with 1,000 accounts as a `Dataset`."""
    return SAMPLES["payments"](1000).build_dataset()


def load_inline_study(rows, kind="transactions", columns=("source", "target", "amount", "time")):
    """Load the events in `rows`, written as `a,b / b,c`, and return their `Study`."""
    cells = [row.strip().split(",") for row in rows.split("/")]
    return wedge_core.load(pd.DataFrame(cells, columns=columns[: len(cells[0])]), kind=kind)


def load_inline_dataset(rows, **options):
    """Return the `Dataset` of `load_inline_study(rows, **options)`."""
    return load_inline_study(rows, **options).dataset


def load_inline_features(rows, **options):
    """Return the `FeatureSet` of `load_inline_study(rows, **options)`."""
    return load_inline_study(rows, **options).get_features()
