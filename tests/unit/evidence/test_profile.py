import numpy as np

from wedge_core.evidence.profile import ActivityProfile


def test_rating_distribution_covers_all_rating_values(review_index):
    distribution = ActivityProfile(review_index, np.array([1])).compute_rating_distribution()
    assert distribution["own"].tolist() == [0.5, 0, 0.5, 0]


def test_summary_has_totals_by_direction_and_the_active_period(transfer_index):
    assert ActivityProfile(transfer_index, np.array([0])).summarize_events() == {
        "Received": "10 in 3 transfers",
        "Sent": "9 in 1 transfer",
        "Active": "step 1 to step 3",
    }
