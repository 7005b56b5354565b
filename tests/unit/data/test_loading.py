import pytest

from tests.support.datasets import build_card_tables, load_dataset
from wedge_core.data.loading import DataSource
from wedge_core.errors import WedgeError


@pytest.fixture
def events():
    return build_card_tables()[0].assign(is_fraud=[0, 1, 0, 0, None])


def test_outcome_column_does_not_change_the_dataset(events):
    assert (
        load_dataset(events).fingerprint
        == load_dataset(events.drop(columns="is_fraud")).fingerprint
    )


def test_one_bad_event_makes_its_account_bad(events):
    outcome = DataSource(events).read_outcome("is_fraud", load_dataset(events).schema)
    assert outcome.to_dict() == {"a": True, "b": False, "c": False}


def test_feature_column_is_rejected_as_an_outcome(events):
    schema = load_dataset(events, use={"is_fraud": "number"}).schema
    with pytest.raises(WedgeError, match="is evidence here"):
        DataSource(events).read_outcome("is_fraud", schema)
