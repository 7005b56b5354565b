"""Rows sorted by owner, so that each owner's rows form one contiguous segment."""

import numpy as np


class Segments:
    """The segment boundaries of a sorted array of owner indices.

    Attributes:
        counts: The number of rows of each owner.
        starts: Owner i has the rows from `starts[i]` to `starts[i + 1]`.
    """

    def __init__(self, owners: np.ndarray, owner_count: int) -> None:
        self.owners = owners
        self.counts = np.bincount(owners, minlength=owner_count)
        self.starts = np.r_[0, self.counts.cumsum()]

    def compute_differences(self, values: np.ndarray) -> np.ndarray:
        """Subtract the previous row's value from each. The first row of a segment gets NaN."""
        differences = np.diff(values, prepend=np.nan)
        differences[self.starts[:-1][self.counts > 0]] = np.nan
        return differences


def group_by_owner(owners: np.ndarray, owner_count: int) -> tuple[np.ndarray, Segments]:
    """Return the stable permutation that sorts `owners`, and the resulting segments."""
    # One sort of packed keys is several times faster than a stable argsort.
    keys = np.sort(owners.astype(np.int64) << 32 | np.arange(len(owners)))
    return keys & 0xFFFFFFFF, Segments(keys >> 32, owner_count)
