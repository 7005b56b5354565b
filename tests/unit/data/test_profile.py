"""The profile of a dataset, on tables that can be checked by hand."""

import json

import numpy as np
import pandas as pd
import pytest

import wedge_core
from tests.support.commands import parse_table
from wedge_core.data.profile import compute_profile, find_gaps

LEDGER = (
    "from,to,amount,date,channel / a,b,1.5,2025-01-01,web / a,c,2,2025-01-01, / "
    "a,b,,2025-01-20,web / c,b,4,2025-01-21,"
)
# Days 0 and 1 of every 7 are a weekend.
WEEKDAYS = [day for day in range(70) if day % 7 > 1]


def profile_table(table, **options):
    return compute_profile(wedge_core.load(table, **options).loaded)


@pytest.fixture(scope="module")
def profile():
    return profile_table(parse_table(LEDGER))


def test_profile_is_json(profile):
    assert json.loads(json.dumps(profile, allow_nan=False)) == profile


def test_period_and_total(profile):
    assert profile["period"] == {"start": "2025-01-01T00:00:00Z", "end": "2025-01-21T00:00:00Z"}
    assert profile["totals"] == [{"currency": None, "amount": 7.5, "event_count": 3}]


def test_timeline_includes_empty_bins(profile):
    assert profile["timeline"]["unit"] == "day"
    assert profile["timeline"]["starts"][1] == "2025-01-02T00:00:00Z"
    assert profile["timeline"]["event_counts"] == [2, *[0] * 18, 1, 1]


def test_busiest_ids_have_their_share(profile):
    assert profile["busiest_accounts"] == [
        {"id": "a", "event_count": 3, "share": 0.75},
        {"id": "c", "event_count": 1, "share": 0.25},
    ]
    assert profile["busiest_counterparties"][0] == {"id": "b", "event_count": 3, "share": 0.75}


def test_missing_cells_are_counted_by_column(profile):
    counts = [(entry["column"], entry["count"]) for entry in profile["missing_cells"]]
    assert counts == [("channel", 2), ("amount", 1)]


def test_chunks_do_not_change_the_profile(profile, monkeypatch):
    monkeypatch.setattr("wedge_core.data.dataset.CHUNK_ROWS", 1)
    assert profile_table(parse_table(LEDGER)) == profile


def test_currencies_have_separate_totals():
    table = parse_table("from,to,amount,currency / a,b,1,USD / a,c,2,USD / c,b,500,IDR")
    profile = profile_table(table, main_currency="USD")
    totals = [(total["currency"], total["amount"]) for total in profile["totals"]]
    assert totals == [("USD", 3), ("IDR", 500)]
    assert profile["missing_cells"] == []


def test_graph_counts_both_endpoints_and_has_no_period():
    profile = profile_table(parse_table("source,target / a,b / b,c"))
    assert profile["busiest_accounts"][0] == {"id": "b", "event_count": 2, "share": 1}
    assert (profile["busiest_counterparties"], profile["totals"]) == ([], [])
    assert profile["period"] is None


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (
            pd.bdate_range("2025-01-01", "2025-02-28").drop(
                pd.bdate_range("2025-02-04", periods=3)
            ),
            {"start": "2025-02-04T00:00:00Z", "end": "2025-02-06T23:59:59Z", "length": 3},
        ),
        (pd.Index([*range(20), *range(25, 40)]), {"start": 20, "end": 24, "length": 5}),
    ],
    ids=["dates", "steps"],
)
def test_gap_is_reported_with_its_bounds(times, expected):
    events = pd.DataFrame({"from": "a", "to": "b", "time": times.repeat(10)})
    assert profile_table(events)["gaps"] == [expected]


@pytest.mark.parametrize(
    ("days", "daily_count", "expected"),
    [
        (WEEKDAYS, 50, []),
        ([day for day in WEEKDAYS if day != 31], 50, [(31, 31)]),
        ([day for day in WEEKDAYS if day != 31], 2, []),
        ([day for day in range(70) if day not in (28, 29)], 50, [(28, 29)]),
        (range(0, 720, 30), 500, []),
        ([day for day in range(0, 720, 30) if day != 300], 500, [(271, 329)]),
        ([*WEEKDAYS, 9000], 1, [(70, 8999)]),
    ],
    ids=[
        "weekends",
        "missing weekday",
        "too few events to tell",
        "missing weekend of a daily business",
        "monthly batches",
        "missing batch",
        "outlying date",
    ],
)
def test_gaps_are_relative_to_the_regular_intervals(days, daily_count, expected):
    assert find_gaps(pd.Series(daily_count, list(days)), 7) == expected


@pytest.mark.parametrize("daily_rate", [0.2, 1, 3, 8])
def test_steady_random_events_have_no_gap(daily_rate):
    counts = pd.Series(np.random.default_rng(0).poisson(daily_rate, 700))
    assert find_gaps(counts[counts > 0], 7) == []
