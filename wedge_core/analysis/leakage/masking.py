"""Hide the features that derive from held-out columns, without recomputing the others."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from wedge_core.data.dataset import Dataset
from wedge_core.features.definitions import Feature, get_side_origin
from wedge_core.features.feature_set import FeatureSet
from wedge_core.features.graph import Graph
from wedge_core.features.matrix import FeatureMatrix
from wedge_core.features.relations import Relation

# These are computed from all numeric attributes together.
_POOLED_ATTRIBUTE_TYPES = frozenset(
    {
        "attribute_component",
        "attribute_norm",
        "attribute_residual",
        "identical_attribute_count",
        "mean_neighbor_similarity",
        "neighbor_centroid_distance",
        "neighbor_centroid_similarity",
        "neighbor_component_similarity",
    }
)
# This one is computed from all of an account's own features.
_POOLED_FEATURE_TYPE = "relation_neighbor_similarity"


def mask_features(
    feature_set: FeatureSet, dataset: Dataset, columns: Collection[str]
) -> FeatureSet:
    """Return a view of `feature_set` without any feature that depends on `columns`.

    Args:
        columns: Names as in `DatasetFilter.ignore`. Stored models depend on the exact selection.
    """
    # A relation combines the columns of its name in all tables.
    relation_names = set(columns) | {
        name
        for table in dataset.side_tables.values()
        for name in table.list_columns("link", "text")
        if table.name in columns or f"{table.name}.{name}" in columns
    }
    has_attribute = not dataset.attributes.columns.intersection(list(columns)).empty

    def is_derived(feature: Feature) -> bool:
        if feature.relation_name in relation_names or feature.type_id == _POOLED_FEATURE_TYPE:
            return True
        if origin := get_side_origin(feature):
            return origin[0] in columns or ".".join(origin) in columns
        if feature.type_id in _POOLED_ATTRIBUTE_TYPES:
            return has_attribute
        return dict(feature.arguments).get("column") in columns

    is_kept = np.array([not is_derived(feature) for feature in feature_set.features])
    return _MaskedFeatureSet(
        feature_set.directory,
        feature_set.executor,
        feature_set.directory_owner,
        complete=feature_set,
        is_kept=is_kept,
    )


@dataclass(frozen=True, eq=False)
class _MaskedFeatureMatrix(FeatureMatrix):
    """The columns `column_indices` of the matrix in `files`."""

    column_indices: np.ndarray = field(default_factory=lambda: np.zeros(0, int))

    def __reduce__(self) -> tuple[type, tuple]:
        return _MaskedFeatureMatrix, (self.files, False, self.column_indices)

    @property
    def shape(self) -> tuple[int, int]:
        return super().shape[0], len(self.column_indices)

    def get_quantized_values(self, rows: Any) -> np.ndarray:
        return super().get_quantized_values(rows).take(self.column_indices, axis=-1)

    def get_column(self, index: int) -> np.ndarray:
        return super().get_column(int(self.column_indices[index]))


@dataclass(frozen=True, eq=False, kw_only=True)
class _MaskedFeatureSet(FeatureSet):
    """The features of `complete` for which `is_kept` is true."""

    complete: FeatureSet
    is_kept: np.ndarray

    @cached_property
    def graph(self) -> Graph:
        return self.complete.graph

    @cached_property
    def relations(self) -> list[Relation]:
        return self.complete.relations

    @cached_property
    def features(self) -> list[Feature]:
        return [self.complete.features[index] for index in np.flatnonzero(self.is_kept)]

    @cached_property
    def matrix(self) -> FeatureMatrix:
        return _MaskedFeatureMatrix(self.complete.matrix.files, True, np.flatnonzero(self.is_kept))

    @cached_property
    def raw_values(self) -> Any:
        """A list of rows, because indexing the mapped array would copy them."""
        is_interpretable = [feature.is_interpretable for feature in self.complete.features]
        rows = np.flatnonzero(self.is_kept[is_interpretable])
        return [self.complete.raw_values[row] for row in rows]
