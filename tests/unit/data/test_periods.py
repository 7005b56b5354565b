import pandas as pd
import pytest

from wedge_core.data.periods import parse_period
from wedge_core.errors import WedgeError


@pytest.mark.parametrize(
    ("value", "first_day", "last_day"),
    [
        *((value, "2025-01-01", "2025-12-31") for value in ("2025", 2025)),
        *(
            (value, "2025-03-01", "2025-03-31")
            for value in ("2025-03", "2025/3", "03/2025", "202503", "March 2025", "mar-2025")
        ),
        ("Feb 2024", "2024-02-01", "2024-02-29"),
        *((value, "2025-04-01", "2025-06-30") for value in ("2025Q2", "Q2 2025", "2Q2025")),
        *((value, "2025-03-14", "2025-03-14") for value in ("2025-03-14", "14 March 2025")),
    ],
)
def test_period_spans_its_first_to_last_second(value, first_day, last_day):
    start, end = (str(pd.Timestamp(int(time), unit="s")) for time in parse_period(value, True))
    assert (start, end) == (f"{first_day} 00:00:00", f"{last_day} 23:59:59")


@pytest.mark.parametrize("step", [2025, 30_000])
def test_number_is_a_step_in_data_without_dates(step):
    assert parse_period(str(step), has_dates=False) == (step, step)


@pytest.mark.parametrize(
    ("value", "has_dates"),
    [("25", True), ("2025.00", True), ("2025-13", True), ("soon", True), ("2025-03", False)],
)
def test_invalid_bound_is_rejected(value, has_dates):
    with pytest.raises(WedgeError, match=repr(value)):
        parse_period(value, has_dates)
