import pytest

from wedge_core import WedgeError
from wedge_core.models.config import BoosterConfig, TrainingConfig


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoder": "gat"}, "encoder='gat' belongs to the paper's model"),
        ({"seed": -1}, "not -1"),
        ({"model": "paper", "epochs": 0}, "epochs must be at least 1, not 0"),
        ({"model": "paper", "batch": 1}, "batch must be at least 2 groups, not 1"),
    ],
)
def test_invalid_option_is_named(options, message):
    with pytest.raises(WedgeError, match=message):
        TrainingConfig(**options)


def test_leaf_count_is_limited_to_what_the_lookup_supports():
    with pytest.raises(WedgeError, match="leaf_count must be from 2 to 8, not 9"):
        BoosterConfig(leaf_count=9)


def test_description_lists_only_options_that_differ_from_the_defaults():
    config = TrainingConfig("paper", seed=3, device="cpu", epochs=5)
    assert str(config) == "the paper model, seed 3, device cpu, epochs 5"
