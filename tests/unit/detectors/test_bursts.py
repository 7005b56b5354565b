import pytest

from tests.support.detectors import make_ids, plant_events, run_detector


def test_bursts_by_the_same_accounts_form_one_campaign():
    rows = [
        (f"x{account}", item, 100 + 30 * position + 2 * account / 19, 5)
        for account in range(20)
        for position, item in enumerate(["1", "2", "3"])
    ]
    ((members, evidence),) = run_detector("bursts", plant_events("reviews", rows))
    assert len(members & make_ids("x", 20)) >= 17
    assert "mostly gave a rating of 5 to the same 3 items, each within about" in evidence


@pytest.mark.parametrize("detector", ["fan-in", "fan-out"])
def test_fan_is_found_but_recurring_payments_are_not(detector):
    burst = [(str(account), "hub", 50 + account / 20) for account in range(30)]
    payroll = [(str(account), "boss", 30.0 * month) for account in range(30) for month in range(12)]
    rows = [
        (partner, hub, time, 100) if detector == "fan-in" else (hub, partner, time, 100)
        for partner, hub, time in burst + payroll
    ]
    ((members, evidence),) = run_detector(detector, plant_events("transactions", rows))
    assert "hub" in members
    assert evidence.startswith("hub ")
