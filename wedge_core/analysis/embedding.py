"""Account embeddings with their two-dimensional layout, which the map shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from wedge_core.data.array_files import map_array


@dataclass(frozen=True, eq=False)
class Embedding:
    """One row per account in each array.

    Attributes:
        vectors: Shape (accounts, dimensions).
        points: Shape (accounts, 2), within the unit square.
        pseudo_labels: The 1-based number of the first pseudo-label group that holds the account,
            or 0.
    """

    vectors: np.ndarray
    points: np.ndarray
    pseudo_labels: np.ndarray

    @classmethod
    def from_vectors(
        cls, vectors: np.ndarray, pseudo_label_groups: Sequence[np.ndarray], device: str, seed: int
    ) -> Self:
        from wedge_core.embeddings.layout import compute_layout
        from wedge_core.models.devices import choose_device

        pseudo_labels = np.zeros(len(vectors), np.int32)
        for number, members in reversed(list(enumerate(pseudo_label_groups, 1))):
            pseudo_labels[members] = number
        # Column-major order keeps each coordinate contiguous, which speeds up a lasso's search.
        points = np.asfortranarray(compute_layout(vectors, choose_device(device), seed))
        return cls(vectors, points, pseudo_labels)

    def to_table(self, ids: pd.Index) -> pd.DataFrame:
        """Return the columns `id`, `x`, `y`, and the vectors as `e0`, `e1` and so on."""
        table = pd.DataFrame({"id": ids, "x": self.points[:, 0], "y": self.points[:, 1]})
        return table.join(pd.DataFrame(self.vectors).add_prefix("e"))

    def save(self, directory: Path) -> None:
        np.save(directory / "vectors.npy", self.vectors)
        np.save(directory / "points.npy", self.points)
        np.save(directory / "pseudo_labels.npy", self.pseudo_labels)

    @classmethod
    def load(cls, directory: Path) -> Self:
        return cls(
            map_array(directory / "vectors.npy"),
            map_array(directory / "points.npy"),
            map_array(directory / "pseudo_labels.npy"),
        )
