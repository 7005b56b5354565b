"""Lazy, memory-mapped access to the graph and the features that the pipeline wrote."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from wedge_core.data.array_files import map_array
from wedge_core.executors import BlockExecutor
from wedge_core.features.catalog import Family
from wedge_core.features.codecs import read_transformer_features
from wedge_core.features.definitions import Feature, validate_feature_id
from wedge_core.features.graph import Graph
from wedge_core.features.matrix import FeatureMatrix
from wedge_core.features.relations import Relation, load_relations
from wedge_core.features.transformer import FeatureTransformer

# Part of the cache directory's name. Increment it when the values of any feature change.
VERSION = 3
# In column order: own features, their neighbor means, spectral components, relation means.
_MATRIX_FILES = ("own.npy", "hop-1.npy", "hop-2.npy", "position.npy", "company.npy")


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """The output of `compute_features`.

    Attributes:
        executor: Runs the block tasks that score accounts with these features.
        directory_owner: An object that removes `directory` when it is garbage-collected, if any.
    """

    directory: Path
    executor: BlockExecutor = field(default_factory=BlockExecutor)
    directory_owner: object = None

    @cached_property
    def graph(self) -> Graph:
        return Graph.load(self.directory)

    @cached_property
    def features(self) -> list[Feature]:
        return read_transformer_features(self.directory)

    @cached_property
    def interpretable_features(self) -> list[Feature]:
        return [feature for feature in self.features if feature.is_interpretable]

    @cached_property
    def matrix(self) -> FeatureMatrix:
        """Normal scores, of shape (accounts, `features`)."""
        return FeatureMatrix(tuple(self.directory / name for name in _MATRIX_FILES))

    @cached_property
    def raw_values(self) -> np.ndarray:
        """Values in their original units, of shape (`interpretable_features`, accounts)."""
        return map_array(self.directory / "raw.npy")

    @cached_property
    def relations(self) -> list[Relation]:
        return load_relations(self.directory)

    @cached_property
    def transformer(self) -> FeatureTransformer:
        return FeatureTransformer.load(self.directory)

    def get_column_index(self, feature_id: str) -> int | None:
        """Return a feature's column in `matrix`, or None if this dataset does not have it.

        Raises:
            WedgeError: No dataset can have `feature_id`.
        """
        return _find_feature(self.features, feature_id)

    def get_raw_values(self, feature_id: str) -> np.ndarray | None:
        """Return an interpretable feature's values, or None if this dataset does not have it.

        Raises:
            WedgeError: No dataset can have `feature_id`.
        """
        index = _find_feature(self.interpretable_features, feature_id)
        return None if index is None else self.raw_values[index]

    def get_family_mask(self, *families: Family) -> np.ndarray:
        """Return whether each column of `matrix` belongs to one of `families`."""
        return np.array([feature.family in families for feature in self.features])


def _find_feature(features: list[Feature], feature_id: str) -> int | None:
    validate_feature_id(feature_id)
    return next((index for index, feature in enumerate(features) if feature.id == feature_id), None)
