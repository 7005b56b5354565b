import numpy as np
import pytest

from tests.support.detectors import generate_noise, make_ids, plant_events, run_detector


@pytest.fixture(scope="module", params=["reviews", "transactions"])
def study(request):
    """Two rings of 25 accounts on 12 items each, with events on popular items as camouflage."""
    rng = np.random.default_rng(0)
    popular_targets = generate_noise(request.param)["target"]
    ring_rows = [
        (f"{ring}{account}", f"{ring}-item{item}", rng.uniform(0, 365), 5)
        for ring in "xy"
        for account in range(25)
        for item in range(12)
        if rng.random() < 0.8
    ]
    camouflage_rows = [
        (f"{ring}{account}", target, rng.uniform(0, 365), 4)
        for ring in "xy"
        for account in range(25)
        for target in rng.choice(popular_targets, 6)
    ]
    return plant_events(request.param, ring_rows + camouflage_rows)


@pytest.mark.slow
@pytest.mark.parametrize("detector", ["fraudar", "lockinfer"])
def test_two_equal_blocks_are_found_separately_despite_camouflage(study, detector):
    blocks = [
        {member for member in members if "item" not in member}
        for members, _ in run_detector(detector, study)
    ]
    assert len(blocks) == 2
    for expected in (make_ids("x", 25), make_ids("y", 25)):
        assert max(len(block & expected) / len(block | expected) for block in blocks) >= 0.85
