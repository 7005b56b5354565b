import pandas as pd
import pytest

import wedge_core
from tests.support.datasets import build_card_tables, load_dataset
from wedge_core.data.filters import DatasetFilter, apply_filter, check_filter
from wedge_core.errors import WedgeError


@pytest.fixture(scope="module")
def cards():
    return load_dataset(*build_card_tables())


def build_numeric_reviews():
    """Return a table in which the id 2 is both an account and an item."""
    return pd.DataFrame({"user_id": [1, 2, 2], "item": [2, 2, 3]})


@pytest.fixture(scope="module")
def numeric_reviews():
    return load_dataset(build_numeric_reviews())


def filter_dataset(dataset, **options):
    dataset_filter = DatasetFilter.from_text(dataset.has_dates, **options)
    check_filter(dataset, dataset_filter)
    return apply_filter(dataset, dataset_filter)


def test_muted_item_is_dropped_and_its_accounts_are_kept(cards):
    dataset = filter_dataset(cards, mute=["m"])
    assert dataset.accounts.tolist() == list("abcd")
    assert dataset.items.tolist() == ["n"]


def test_muted_link_value_is_cleared_in_both_tables(cards):
    dataset = filter_dataset(cards, mute=["m", "D2"])
    assert set(dataset.events["device"]) | set(dataset.profiles["device"]) == {""}


def test_unknown_muted_id_is_rejected(cards):
    with pytest.raises(WedgeError, match="no account, item or link value 'typo'"):
        filter_dataset(cards, mute=["typo"])


def test_muted_id_of_both_an_account_and_an_item_is_rejected(numeric_reviews):
    with pytest.raises(WedgeError, match="both an account and an item"):
        filter_dataset(numeric_reviews, mute=[2])


def test_prefix_selects_the_type_of_a_muted_id(numeric_reviews):
    dataset = filter_dataset(numeric_reviews, mute=["item:2"])
    assert dataset.accounts.tolist() == ["1", "2"]
    assert dataset.items.tolist() == ["3"]


def test_load_mutes_a_hub_and_a_link_value():
    dataset = wedge_core.load(*build_card_tables(), mute=["m", "D2"]).dataset
    assert (dataset.accounts.tolist(), dataset.items.tolist()) == (list("abcd"), ["n"])
    assert set(dataset.events["device"]) | set(dataset.profiles["device"]) == {""}


def test_load_mutes_numeric_ids():
    dataset = wedge_core.load(build_numeric_reviews(), mute=[1, "item:3"]).dataset
    assert (dataset.accounts.tolist(), dataset.items.tolist()) == (["2"], ["2"])


@pytest.mark.parametrize(
    ("muted_id", "message"),
    [(2, "both an account and an item"), ("typo", "no account, item or link value 'typo'")],
)
def test_load_rejects_an_ambiguous_or_unknown_muted_id(muted_id, message):
    with pytest.raises(WedgeError, match=message):
        wedge_core.load(build_numeric_reviews(), mute=[muted_id])
