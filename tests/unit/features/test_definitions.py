from dataclasses import replace

import numpy as np
import pytest

from wedge_core import WedgeError
from wedge_core.features.definitions import (
    create_feature,
    divide_or_nan,
    format_feature_id,
    validate_feature_id,
)

AGE = create_feature("attribute", column="age")


@pytest.mark.parametrize(
    ("feature", "expected"),
    [
        (create_feature("degree"), "degree"),
        (AGE, 'attribute(column="age")'),
        (AGE.to_neighbor_mean(2), 'attribute(column="age")@2'),
        (AGE.to_neighbor_mean(1, "ip"), 'attribute(column="age")@1:"ip"'),
        (
            create_feature("value_mean", {"suffix": " sent"}, end="source", column="amount"),
            'value_mean(column="amount",end="source")',
        ),
    ],
)
def test_id_format(feature, expected):
    assert feature.id == expected


def test_display_name_is_not_part_of_the_identity():
    renamed = replace(AGE, name="years")
    assert (renamed, hash(renamed), renamed.id) == (AGE, hash(AGE), AGE.id)


@pytest.mark.parametrize("column", ["", 'a",end="b', "x)@1", "back\\", "{braces}", "größe\n"])
def test_any_column_name_gives_a_valid_id(column):
    feature = create_feature("attribute", column=column)
    validate_feature_id(feature.to_neighbor_mean(1, column).id)
    assert feature.name == column


@pytest.mark.parametrize("feature_id", ["transfers sent", "", 'age(column="age")@1'])
def test_unknown_type_is_rejected(feature_id):
    with pytest.raises(WedgeError, match="Unknown feature id"):
        validate_feature_id(feature_id)


@pytest.mark.parametrize("arguments", [{}, {"side": "source"}, {"end": "source", "column": "x"}])
def test_wrong_argument_names_are_rejected(arguments):
    with pytest.raises(WedgeError, match=r"'event_count' takes the arguments \['end'\]"):
        format_feature_id("event_count", **arguments)


def test_division_by_zero_gives_nan():
    np.testing.assert_array_equal(divide_or_nan(np.array([1, 1]), np.array([2, 0])), [0.5, np.nan])
