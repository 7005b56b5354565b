"""Parse a user-entered period: a year, a month, a day, a time or a step."""

import re
from contextlib import suppress

import pandas as pd

from wedge_core.data.time_parsers import MIN_EPOCH_SECONDS, SECONDS_PER_DAY, parse_timestamp
from wedge_core.errors import WedgeError

# An inclusive end is this many seconds before the next period starts.
_END_MARGIN = 1e-3
_YEAR = r"(19|2[01])\d\d"
_MONTH = r"(\d\d?|[^\W\d_]{3,9}\.?|[Qq][1-4]|[1-4][Qq])"
_YEAR_QUARTER_OR_MONTH = re.compile(
    rf"{_YEAR}|{_YEAR}[-/. ]?{_MONTH}|{_MONTH}(?:[-/. ]|, )\s*{_YEAR}|\d[Qq]{_YEAR}"
)


def parse_period(value: object, has_dates: bool) -> tuple[float, float] | tuple[None, None]:
    """Return the first and the last instant that `value` names; None for an empty value.

    Args:
        has_dates: Whether the dataset's times are dates. If not, `value` is a step number.
    """
    text = "" if value is None else str(value).strip()
    if not text:
        return None, None
    if not has_dates:
        if not re.fullmatch(r"-?\d+(\.\d+)?", text):
            raise WedgeError(
                f"{text!r} is not a step number, and this dataset has no dates to compare it with."
            )
        return float(text), float(text)
    if _YEAR_QUARTER_OR_MONTH.fullmatch(text):
        with suppress(ValueError):
            period = pd.Period(_normalize_month(text))
            return period.start_time.timestamp(), (period + 1).start_time.timestamp() - _END_MARGIN
    time = parse_timestamp(text)
    if (
        re.fullmatch(r"-?[\d.]+", text)
        and time == pd.to_numeric(text, errors="coerce") < MIN_EPOCH_SECONDS
    ):
        raise WedgeError(f"Cannot read {text!r} as a date. Write 2025, 2025-01 or 2025-01-31.")
    return time, time if time % SECONDS_PER_DAY else time + SECONDS_PER_DAY - _END_MARGIN


def _normalize_month(text: str) -> str:
    """Rewrite a numeric month as `YYYY-MM` and a quarter as `YYYYQN`, which pandas reads."""
    if match := re.fullmatch(r"(\d{4})[-/. ]?(\d\d?)", text):
        return f"{match[1]}-{int(match[2]):02}"
    if match := re.fullmatch(r"(\d\d?)[-/. ]\s*(\d{4})", text):
        return f"{match[2]}-{int(match[1]):02}"
    year = re.search(_YEAR, text)
    if year and (quarter := re.fullmatch(r"(?i)\W*(?:q(\d)|(\d)q)\W*", text.replace(year[0], ""))):
        return f"{year[0]}Q{quarter[1] or quarter[2]}"
    return text
