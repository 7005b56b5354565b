import pytest

from tests.support.datasets import catch_question, list_events, load_csv_text
from wedge_core.errors import WedgeError

UTC_TIME = "2025-01-31T10:00:00Z"


def read_time(header, cells, **schema):
    ((_, time),) = list_events(load_csv_text(f"from,to,{header}\na,b,{cells}\n", **schema), "time")
    return time


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Value Date,Booking Date", "2025-02-03,2025-01-31 10:00"),
        ("updated_at,created_at,signup_date", "2025-02-03,2025-01-31 10:00,2020-01-01"),
        ("response_time,executed", "250,2025-01-31 10:00"),
        ("date,unix_time", "2025-01-31,1738317600"),
        ("TimeZone,Time,Date", "PST,2:00 AM,2025-01-31"),
        ("date,time,tz", "2025-01-31,15:30,+05:30"),
        ("date,time,time_zone", "2025-01-31,11:00,Europe/Paris"),
        ("time_utc,time_zone", "2025-01-31 10:00,Europe/Paris"),
        ("time,user_timezone", "2025-01-31 10:00,Europe/Paris"),
        ("local_time,utc_time", "2025-01-31 19:00,2025-01-31 10:00"),
        ("card_transaction_date,delivery_zone", "2025-01-31 10:00,2"),
        ("Date (PST)", "2025-01-31 02:00"),
        ("date,time,timezone", "2025-01-31,19:00,(GMT+09:00) Tokyo"),
        ("date,call_duration,time", "2025-01-31,00:01:30,10:00"),
        ("txn_year,txn_month,txn_day,hour,minute,tz", "2025,1,31,15,30,Asia/Kolkata"),
        ("Day,Month,Year,Hour", "31,1,2025,10"),
        ("time", "2025-01-31 11:00 Europe/Paris"),
    ],
)
def test_time_is_composed_from_the_right_columns(header, cells):
    assert read_time(header, cells) == UTC_TIME


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("date,unix_time", "2018-01-31,1738317600", {"2018-01-31T00:00:00Z", UTC_TIME}),
        ("time,time_zone", "2025-01-31 05:00,-5", {"2025-01-31T05:00:00Z", UTC_TIME}),
        ("time,utc_offset", "2025-01-31 15:30,330", {"2025-01-31T15:30:00Z", UTC_TIME}),
        ("time", "2025年1月31日 18:00 CST", {"2025-02-01T00:00:00Z", UTC_TIME}),
        ("time", "25-01-31 10:00", {"2031-01-25T10:00:00Z", UTC_TIME}),
    ],
)
def test_ambiguous_time_is_asked_about(header, cells, expected):
    choices = catch_question(f"from,to,{header}\na,b,{cells}\n").choices
    assert {read_time(header, cells, **choice.options) for choice in choices} == expected


@pytest.mark.parametrize("cell", ["2025-01-31 19:00", "2025-01-31T11:00+01:00", "1738317600"])
def test_timezone_option_moves_only_the_times_without_a_zone(cell):
    assert read_time("time", cell, timezone="Asia/Tokyo") == UTC_TIME


def test_summer_time_is_applied_per_row():
    text = "from,to,time\na,b,2025-01-31 11:00\na,c,2025-07-31 12:00\n"
    assert list_events(load_csv_text(text, timezone="Europe/Paris"), "time") == [
        ("a>b", UTC_TIME),
        ("a>c", "2025-07-31T10:00:00Z"),
    ]


def test_two_digit_years_at_the_end_need_no_question():
    text = "from,to,date\na,b,13/01/25\na,c,14/01/25\n"
    assert list_events(load_csv_text(text), "time")[0] == ("a>b", "2025-01-13T00:00:00Z")


def test_zone_column_with_unknown_names_is_not_ignored():
    with pytest.raises(WedgeError, match="'Tokyo Standard Time', which is no known time zone"):
        read_time("time,timezone", "2025-01-31 19:00,Tokyo Standard Time")


def test_unknown_timezone_option_is_rejected():
    with pytest.raises(WedgeError, match="Unknown time zone 'Mars'"):
        read_time("time", "2025-01-31", timezone="Mars")
