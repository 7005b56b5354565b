import pytest

from wedge_core.detectors.registry import DETECTORS
from wedge_core.embeddings.config import DETECTOR_DISPLAY_NAMES, EmbeddingConfig


def test_every_detector_can_supply_pseudo_labels():
    assert set(DETECTOR_DISPLAY_NAMES) == {*DETECTORS, "all", "groups"}


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("gal", "GAL · Fast · All detectors"),
        ("walk", "Random walk · Fast"),
        ("wedge", "Wedge's own embedding"),
    ],
)
def test_description_lists_only_the_options_that_the_loss_uses(loss, expected):
    assert str(EmbeddingConfig(loss)) == expected
