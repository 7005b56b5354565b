"""Format numbers, times, counts and lists for the text that investigators read."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime

_SECONDS_PER_UNIT = (
    ("year", 31_557_600),
    ("month", 2_629_800),
    ("day", 86_400),
    ("hour", 3600),
    ("minute", 60),
)


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """Return text such as `1 row` or `1,200 rows`. `plural` defaults to `noun` with an `s`."""
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def format_number(value: float) -> str:
    """Return three significant digits below 1, two decimals otherwise, and `none` for NaN."""
    if math.isnan(value):
        return "none"
    if abs(value) < 1:
        return f"{value:.3g}"
    # Cents are kept: 9,999.99 must not read as 10,000 where that is a reporting limit.
    return f"{value:,.2f}".removesuffix(".00")


def format_duration(duration: float, has_dates: bool) -> str:
    """Format `duration`, which is in seconds if `has_dates` and in time steps otherwise."""
    if math.isnan(duration):
        return "none"
    if duration < 0:
        return f"minus {format_duration(-duration, has_dates)}"
    if not has_dates:
        rounded = round(duration) if duration >= 10 else float(f"{duration:.2g}")
        return format_count(int(rounded), "step") if rounded % 1 == 0 else f"{rounded:g} steps"
    for unit, seconds in _SECONDS_PER_UNIT:
        if duration >= 2 * seconds:
            return format_count(round(duration / seconds), unit)
    return format_count(round(duration), "second")


def format_event_time(time: float, has_dates: bool) -> str:
    """Format `time` as a UTC date if `has_dates`, and as a step number otherwise."""
    if math.isnan(time):
        return "none"
    if not has_dates:
        return f"step {format_number(time)}"
    return f"{datetime.fromtimestamp(time, UTC):%d %b %Y}".lstrip("0")


def format_local_time(time: float) -> str:
    """Format the epoch seconds of a user's action in the server's time zone."""
    return f"{datetime.fromtimestamp(time, UTC).astimezone():%Y-%m-%d %H:%M %Z}"


def capitalize_first(text: str) -> str:
    """Unlike `str.capitalize`, leave the case of the other characters unchanged."""
    return text[:1].upper() + text[1:]


def format_list(names: Sequence[str]) -> str:
    """Return text such as `a, b and c`."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
