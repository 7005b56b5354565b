import pandas as pd
import pytest

from tests.support.datasets import build_card_tables, load_dataset
from wedge_core.data.dataset import Dataset
from wedge_core.errors import WedgeError


def test_item_id_is_rejected_as_an_account():
    dataset = load_dataset(build_card_tables()[0], side="target")
    assert dataset.accounts.tolist() == ["m", "n"]
    with pytest.raises(WedgeError, match="Those are customers; only merchants can be labelled"):
        dataset.require_account_indices(["a"], "A group")


def test_formula_escaped_ids_are_found():
    dataset = load_dataset(pd.DataFrame({"from": ["=1+1"], "to": "-2+3"}))
    indices = dataset.require_account_indices(["'=1+1", "'-2+3"], "A group")
    assert dataset.accounts[indices].tolist() == ["=1+1", "-2+3"]


def test_fingerprint_is_that_of_released_versions():
    assert load_dataset(*build_card_tables()).fingerprint == "34acd2a4fec062d96ef7cd3c"


def test_saved_dataset_is_restored(tmp_path):
    expected = load_dataset(*build_card_tables())
    expected.save(tmp_path)
    actual = Dataset.from_directory(tmp_path)
    assert (actual.schema, actual.report) == (expected.schema, expected.report)
    assert actual.fingerprint == expected.fingerprint
    assert actual.events.equals(expected.events)
    assert actual.profiles.equals(expected.profiles)
