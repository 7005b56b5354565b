from tests.support.detectors import make_ids, plant_events, run_detector


def plant_mules(delay):
    """Six accounts each forward five payments to "boss", `delay` after they receive them."""
    rows = []
    for mule in range(6):
        for payment in range(1, 6):
            day = 40 * payment + mule
            amount = 500 + 100 * payment
            rows.append((str(day), f"m{mule}", float(day), amount))
            rows.append((f"m{mule}", "boss", day + delay, 0.95 * amount))
    return plant_events("transactions", rows)


def plant_cycles(delay):
    """Money passes through four accounts five times, with `delay` between consecutive hops."""
    rows = [
        (f"c{hop}", f"c{(hop + 1) % 4}", 60.0 * cycle + delay * hop, 900 - 10 * hop)
        for cycle in range(1, 6)
        for hop in range(4)
    ]
    return plant_events("transactions", rows)


def test_pass_through_ring_is_found_with_its_collector():
    ((members, evidence),) = run_detector("pass-through", plant_mules(delay=0.2))
    assert members == make_ids("m", 6) | {"boss"}
    assert evidence == (
        "6 accounts passed on 30 payments almost whole, typically within 0.2 steps, mostly to boss."
    )


def test_payment_before_receipt_is_not_pass_through():
    assert run_detector("pass-through", plant_mules(delay=-0.2)) == []


def test_cycle_in_time_order_is_found():
    ((members, evidence),) = run_detector("cycles", plant_cycles(delay=1))
    assert members == make_ids("c", 4)
    assert evidence == (
        "Money went round 4 accounts and back to its start 5 times, typically within 3 steps."
    )


def test_cycle_in_reverse_time_order_is_ignored():
    assert run_detector("cycles", plant_cycles(delay=-1)) == []
