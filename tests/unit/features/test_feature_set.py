import numpy as np
import pytest

from tests.support.samples import get_small_payments
from wedge_core import WedgeError
from wedge_core.features.definitions import format_feature_id


def test_raw_values_are_found_by_id(small_features):
    dataset = get_small_payments()
    expected = np.bincount(dataset.events["source"], minlength=len(dataset.accounts))
    actual = small_features.get_raw_values(format_feature_id("event_count", end="source"))
    np.testing.assert_array_equal(actual, expected)


def test_column_index_is_found_by_id(small_features):
    ids = [feature.id for feature in small_features.features]
    assert list(map(small_features.get_column_index, ids)) == list(range(len(ids)))


@pytest.mark.parametrize("method", ["get_raw_values", "get_column_index"])
def test_feature_that_the_dataset_lacks_gives_none(small_features, method):
    assert getattr(small_features, method)("exclusive_item_share") is None


@pytest.mark.parametrize("method", ["get_raw_values", "get_column_index"])
def test_display_name_is_not_an_id(small_features, method):
    with pytest.raises(WedgeError, match="Unknown feature id 'transfers sent'"):
        getattr(small_features, method)("transfers sent")
