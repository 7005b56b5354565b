"""The `Feature` record, its stable id, and arithmetic shared by the extractors."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from wedge_core.errors import WedgeError
from wedge_core.features.catalog import FEATURE_TYPES, Family, FeatureType, Unit

# The `component_source` of the principal components of the account attributes.
ATTRIBUTE_COMPONENTS = "its attributes"
# The argument `end` of a side table's features is this prefix and the table's name.
SIDE_TABLE_PREFIX = "table:"
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')


@dataclass(frozen=True)
class Feature:
    """A column of the feature matrix. Two features are equal if their ids are.

    Attributes:
        type_id: A key of `FEATURE_TYPES`.
        arguments: The type's arguments as (name, value) pairs, sorted by name.
        hop_count: If positive, this is the mean of the base feature over the accounts at that
            distance: in the graph, or in the relation `relation_name` if that is set.
        relation_name: The link or text column whose shared values the feature describes.
        name: The display name. Nothing is looked up by it.
        is_interpretable: Whether the raw value is meaningful to an investigator.
        component_source: For a principal component, `ATTRIBUTE_COMPONENTS` or a text column.
    """

    type_id: str
    arguments: tuple[tuple[str, str], ...]
    hop_count: int
    relation_name: str
    name: str = field(compare=False)
    unit: Unit = field(compare=False)
    family: Family = field(compare=False)
    is_interpretable: bool = field(compare=False)
    component_source: str = field(compare=False)

    @cached_property
    def base_id(self) -> str:
        """The id of the feature that this one averages over neighbors, or else its own."""
        return format_feature_id(self.type_id, **dict(self.arguments))

    @cached_property
    def id(self) -> str:
        """A key that is stable across releases, such as `event_count(end="source")@1`."""
        if not self.hop_count:
            return self.base_id
        relation = f":{quote_argument(self.relation_name)}" if self.relation_name else ""
        return f"{self.base_id}@{self.hop_count}{relation}"

    def to_neighbor_mean(self, hop_count: int, relation_name: str = "") -> Self:
        """Return the feature that averages this one over the neighbors at `hop_count` hops."""
        return replace(
            self,
            hop_count=hop_count,
            relation_name=relation_name,
            family="neighbours",
            is_interpretable=False,
        )


# One raw value per account for each feature. NaN is a missing value.
FeatureColumns = dict[Feature, np.ndarray]


def create_feature(
    type_id: str,
    terms: Mapping[str, str] | None = None,
    *,
    relation_name: str = "",
    component_source: str = "",
    **arguments: str,
) -> Feature:
    """Create a feature of a type in `FEATURE_TYPES`.

    Args:
        terms: Words for the display name that are not part of the id.
        arguments: A value for each of the type's `argument_names`.
    """
    feature_type = get_feature_type(type_id, arguments)
    return Feature(
        type_id=type_id,
        arguments=tuple(sorted(arguments.items())),
        hop_count=0,
        relation_name=relation_name,
        name=feature_type.name_template.format_map({**(terms or {}), **arguments}),
        unit=feature_type.unit,
        family=feature_type.family,
        is_interpretable=feature_type.is_interpretable,
        component_source=component_source,
    )


def get_side_origin(feature: Feature) -> tuple[str, str] | None:
    """Return the side table and the column of `feature`, or None if it is not from a side table.

    The column is "" for row counts and times. A feature of a relation has no single table.
    """
    arguments = dict(feature.arguments)
    if not (end := arguments.get("end", "")).startswith(SIDE_TABLE_PREFIX):
        return None
    return end.removeprefix(SIDE_TABLE_PREFIX), arguments.get("column", "")


def format_feature_id(type_id: str, **arguments: str) -> str:
    """Return the id of a feature that is not a neighbor mean: `event_count(end="source")`."""
    get_feature_type(type_id, arguments)
    pairs = ",".join(f"{name}={quote_argument(value)}" for name, value in sorted(arguments.items()))
    return f"{type_id}({pairs})" if pairs else type_id


def quote_argument(value: str) -> str:
    """Return `value` as it appears in a feature id."""
    return json.dumps(value, ensure_ascii=False)


def validate_feature_id(feature_id: str) -> None:
    """Raise `WedgeError` unless `feature_id` names a type of `FEATURE_TYPES` and its arguments."""
    type_id, *argument_names = re.findall(r'^[^(@]*|\w+(?==")', _QUOTED.sub('"', feature_id))
    get_feature_type(type_id, dict.fromkeys(argument_names, ""))


def get_feature_type(type_id: str, arguments: Mapping[str, str]) -> FeatureType:
    """Look up `type_id`, and raise `WedgeError` unless it takes exactly `arguments`."""
    if (feature_type := FEATURE_TYPES.get(type_id)) is None:
        raise WedgeError(
            f"Unknown feature id {type_id!r}. If it is from a stored run, upgrade Wedge or train "
            "a new run."
        )
    if set(arguments) != set(feature_type.argument_names):
        raise WedgeError(
            f"Feature {type_id!r} takes the arguments {sorted(feature_type.argument_names)}, "
            f"got {sorted(arguments)}."
        )
    return feature_type


def divide_or_nan(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide elementwise, with NaN where `denominator` is 0."""
    quotient = np.full(np.shape(numerator), np.nan)
    return np.divide(numerator, denominator, out=quotient, where=denominator != 0)


def compute_cosine_similarity(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Compare the corresponding rows of two matrices. The result is NaN for a zero row."""
    norms = np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1)
    return divide_or_nan((left * right).sum(1), norms)
