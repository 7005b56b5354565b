import numpy as np
import pandas as pd
import pytest

from wedge_core.data.time_parsers import parse_times
from wedge_core.data.value_parsers import ParseOptions, parse_numbers
from wedge_core.errors import WedgeError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(5.50)", -5.5),
        ("1 000.25", 1000.25),
        ("\u22123", -3),
        ("12-", -12),
        ("USD \uff14", 4),
        ("1e3", 1000),
        ("1,23,456.00", 123456),
        ("R$ 1,5", 1.5),
        ("2,5 zł", 2.5),
        ("EUR3,5", 3.5),
        ("₩4", 4),
    ],
)
def test_number_format_is_parsed(text, expected):
    assert parse_numbers(pd.Series([text])).tolist() == [expected]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["(5.50)", "1 000.25", "\u22123", "12-", "USD \uff14", "1e3", "1,23,456.00"],
            [-5.5, 1000.25, -3, -12, 4, 1000, 123456],
        ),
        (["R$ 1,5", "2,5 zł", "EUR3,5", "₩4"], [1.5, 2.5, 3.5, 4]),
    ],
)
def test_number_formats_may_differ_within_a_column(cells, expected):
    assert parse_numbers(pd.Series(cells)).tolist() == expected


def test_sentinel_dates_are_missing():
    times = parse_times(pd.Series(["1970-01-02", "9999-12-31", "0001-01-01"]))
    assert np.array_equal(times, [86400, np.nan, np.nan], equal_nan=True)


@pytest.mark.parametrize(
    "text", ["2 Jan 2025", "January 2, 2025", "2025/01/02", "20250102", "45659", "1735776000"]
)
def test_date_format_is_parsed(text):
    assert parse_times(pd.Series([text])).tolist() == [1735776000]


@pytest.mark.parametrize(
    "text",
    [
        "Fri, 31 Jan 2025 10:00:00 GMT",
        "2025-01-31 02:00:00 PST",
        "Fri Jan 31 11:00:00 CET 2025",
        "1/31/2025 5:00 AM EST",
        "31 Jan 2025 15:30 UTC+05:30",
        "Fri Jan 31 2025 11:00:00 GMT+0100 (Central European Time)",
        "2025-01-31 11:00 GMT+1",
        "31-JAN-25 10:00",
        "2025年1月31日 10:00",
        "20250131100000",
        "1738317600000000",
        "1,738,317,600",
        "1\u202f738\u202f317\u202f600",
        "1\u00a0738\u00a0317\u00a0600",
    ],
)
def test_timestamp_is_converted_to_utc(text):
    assert parse_times(pd.Series([text])).tolist() == [1738317600]


def test_year_first_does_not_settle_dates_that_end_in_the_year():
    with pytest.raises(WedgeError, match="the day or the month"):
        parse_times(pd.Series(["01/02/2025"]), ParseOptions(dates="year-first"))


def test_ambiguous_time_zone_is_rejected():
    with pytest.raises(WedgeError, match="time zone IST"):
        parse_times(pd.Series(["2025-01-31 10:00 IST"]))


DAY_FIRST_TEMPLATES = ["{}. 02. 2025", "Mon {}/02/2025", "00:00 {}/02/2025", "{} 02 2025"]


@pytest.mark.parametrize("template", DAY_FIRST_TEMPLATES)
def test_ambiguous_date_order_is_rejected(template):
    with pytest.raises(WedgeError, match="the day or the month"):
        parse_times(pd.Series([template.format("03")]))


@pytest.mark.parametrize("template", DAY_FIRST_TEMPLATES)
def test_day_above_twelve_resolves_the_date_order(template):
    cells = pd.Series([template.format("03"), template.format(24)])
    assert parse_times(cells).tolist() == [1738540800, 1740355200]
