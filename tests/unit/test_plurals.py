import pytest

from wedge_core.formatting import format_count, format_duration


@pytest.mark.parametrize(
    ("duration", "expected"),
    [(0, "0 steps"), (1, "1 step"), (1.04, "1 step"), (1.5, "1.5 steps"), (1200.4, "1,200 steps")],
)
def test_step_is_singular_only_if_the_rounded_duration_is_one(duration, expected):
    assert format_duration(duration, has_dates=False) == expected


@pytest.mark.parametrize(("count", "expected"), [(1, "1 entry"), (2000, "2,000 entries")])
def test_count_takes_an_irregular_plural(count, expected):
    assert format_count(count, "entry", "entries") == expected
