"""Find the columns that say when an event happened."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile

import numpy as np
from pandas.api import types

from wedge_core.data.column_names import (
    ACCOUNT_DATE_WORDS,
    ACCOUNT_WORDS,
    EVENT_WORDS,
    TIME_WORDS,
    is_unnamed,
)
from wedge_core.data.inference.candidates import Candidate, choose_columns
from wedge_core.data.inference.column_statistics import ColumnStatistics, get_evidence
from wedge_core.data.time_columns import is_zone_column
from wedge_core.data.time_parsers import MIN_EPOCH_SECONDS, SECONDS_PER_DAY
from wedge_core.data.time_zones import has_utc_offset, parse_time_zone
from wedge_core.errors import AmbiguousInputError, Choice, WedgeError, format_examples

_NEUTRAL_WORDS = {*TIME_WORDS, *EVENT_WORDS, "at", "on", "of", "utc", "gmt", "local", "ms", "stamp"}
# A date with one of these is a later step in the processing of an event, or not the event's.
_SECONDARY_WORDS = {
    "value", "settled", "settlement", "updated", "update", "modified", "due", "posted", "posting",
    "post", "cleared", "shipped", "ship", "delivery", "delivered", "last", "first", "end",
    "available", "loaded", "load", "ingested", "export", "exported", "completed", "processed",
}  # fmt: skip
# A column that is named by one of these alone is the time, whatever it holds.
_DEFINITE_NAMES = {"date", "time", "timestamp", "datetime"}
_ZONE_WORDS = {"zone", "timezone", "tz", "offset"}
_DURATION_WORDS = {"duration", "elapsed", "length", "spent", "wait"}
# Two timestamps that differ by less are taken as one. A zone's offset is larger.
_MAX_DELAY_SECONDS = 1800
_EPOCH_RANGE = (5e8, 4e9)


def infer_time(
    columns: Sequence[ColumnStatistics], partition_columns: Collection[str]
) -> tuple[ColumnStatistics, ...]:
    """Return the column with the date or step of each event, or its year, month and day."""
    candidates = [
        Candidate(score - 0.3 * (column.name in partition_columns), (column,))
        for column in columns
        if (score := _score_time(column)) > 0
    ]
    parts = _find_parts(columns, ("year", "month", "day"))
    if len(parts) == 3 and parts[0].text.str.fullmatch(r"(19|20)\d\d").all():
        candidates.append(Candidate(1.15, parts))
    return choose_columns("time", "Which column says when each event happened?", candidates, _agree)


def complete_time(
    date: tuple[ColumnStatistics, ...], columns: Sequence[ColumnStatistics], may_ask: bool
) -> tuple[ColumnStatistics, ...]:
    """Append to `date` the columns with its time of day and its zone.

    Raises:
        AmbiguousInputError: If `may_ask`, and a zone may be the time's or only the customer's.
    """
    has_date_parts = len(date) == 3 and date[0].words[-1:] == ["year"]
    if not has_date_parts and (len(date) != 1 or not _has_dates(date[0])):
        return date
    clocks = [column for column in columns if _is_clock(column)]
    clock: tuple[ColumnStatistics, ...] = ()
    if clocks and (has_date_parts or not (date[0].times % SECONDS_PER_DAY).any()):
        clock = (max(clocks, key=lambda column: len({*column.words} & {*date[0].words})),)
        if clock[0].words[-1:] == ["hour"]:
            clock = _find_parts(columns, ("hour", "minute", "second"))
    time = (*date, *clock)
    zones = [column for column in columns if _is_event_zone(column)]
    if not zones or not (has_date_parts or _is_local_time(time[-1]) or _is_local_time(time[0])):
        return time
    if any(
        {"utc", "gmt"} & {*column.words} or has_utc_offset(column.text.head()).any()
        for column in time
    ):
        return time
    zone = zones[0]
    if not is_zone_column(zone.values):
        if not may_ask:
            return time
        raise WedgeError(
            f"Column {zone.name!r} holds {format_examples(zone.text.unique(), 2)}, which is no "
            "known time zone. Name the zone of all times (--timezone), or write names such as "
            "Europe/Paris or offsets such as +05:30."
        )
    # An abbreviation changes with the season, so it belongs to a time rather than to a person.
    is_certain = clock or "local" in date[0].words or zone.text.str.isalpha().all()
    if len(zones) == 1 and is_certain and not zone.text.str.fullmatch(r"-?\d+").any():
        return (*time, zone)
    if not may_ask:
        return time
    names = [column.name for column in time]
    raise AmbiguousInputError(
        f"Are the times in {names[-1]!r} local times, in the zone that {zone.name!r} gives?",
        [
            *(Choice(f"Yes, in the zone of {z.name}", {"time": [*names, z.name]}) for z in zones),
            Choice("No, they are all in one zone already", {"time": names}),
        ],
        get_evidence([*time, *zones]),
    )


def find_header_zone(time_columns: Sequence[str]) -> str | None:
    """Return the zone that a name such as `Date (PST)` gives, unless it is UTC."""
    tokens = [token for name in time_columns for token in re.findall(r"\b[A-Z]{3,4}\b", name)]
    offsets = {token: zone.utcoffset(None) for token in tokens if (zone := parse_time_zone(token))}
    return next((token for token in offsets if offsets[token]), None)


def _find_parts(
    columns: Sequence[ColumnStatistics], units: Sequence[str]
) -> tuple[ColumnStatistics, ...]:
    """Return the columns that are named for the first of `units`, up to one that has none."""
    by_unit = {c.words[-1]: c for c in columns if c.words and {*c.words[:-1]} <= {*EVENT_WORDS}}
    return tuple(by_unit[unit] for unit in takewhile(by_unit.__contains__, units))


def _score_time(column: ColumnStatistics) -> float:
    words = set(column.words)
    if not ACCOUNT_DATE_WORDS.isdisjoint(words) or column.is_time_of_day:
        return 0
    has_time_word = not words.isdisjoint(TIME_WORDS) or column.words[-1:] in (["at"], ["on"])
    is_plain_name = has_time_word and words <= _NEUTRAL_WORDS
    if not (has_time_word or is_unnamed(column.name) or column.has_written_dates):
        return 0
    if _has_dates(column):
        score = 1.5 if is_plain_name else 1.2 if has_time_word else 1.0
        if not words.isdisjoint(_SECONDARY_WORDS):
            score = 0.85
        if not words.isdisjoint(ACCOUNT_WORDS) and words.isdisjoint(EVENT_WORDS):
            return 0
        score -= 0.15 * ("local" in words)
        score += 0.01 * bool((column.times % SECONDS_PER_DAY).any())
    elif is_plain_name and column.numbers is not None and not types.is_bool_dtype(column.cells):
        score = 0.7 if words & {"day", "created"} else 1.0  # step numbers
    else:
        return 0.1 if len(words) == 1 and words <= _DEFINITE_NAMES else 0
    return score * (1 - 0.8 * column.missing_rate)


def _has_dates(column: ColumnStatistics) -> bool:
    """Whether the cells are dates, or numbers that `parse_times` reads as plausible dates."""
    if column.has_written_dates:
        return True
    if not len(column.finite_numbers) or _is_clock(column):
        return False
    low, high = _EPOCH_RANGE if is_unnamed(column.name) else (MIN_EPOCH_SECONDS, np.inf)
    return bool(low < column.times.median() < high)


def _is_clock(column: ColumnStatistics) -> bool:
    """Whether the cells are times of day: `10:30`, or digits as `103000` or hours as `10`."""
    if column.is_time_of_day:
        return _DURATION_WORDS.isdisjoint(column.words)
    if column.words[-1:] == ["hour"] and {*column.words[:-1]} <= {*EVENT_WORDS}:
        return bool(column.text.str.fullmatch(r"[01]?\d|2[0-3]").all())
    if "time" not in column.words or not {*column.words} <= _NEUTRAL_WORDS - {"date", "step"}:
        return False
    if not 0 < column.finite_numbers.max(initial=0) < 240_000 or column.cardinality < 2:
        return False
    width = 6 if column.text.str.len().max() > 4 else 4
    is_valid = column.text.str.zfill(width).str.fullmatch(r"([01]\d|2[0-3])([0-5]\d){1,2}")
    return bool(is_valid.all() and column.text.str.len().max() in (4, 5, 6))


def _is_event_zone(column: ColumnStatistics) -> bool:
    words = set(column.words)
    if (
        not words <= _NEUTRAL_WORDS | _ZONE_WORDS | {"minutes", "hours", "name"}
        or words.isdisjoint(_ZONE_WORDS)
        or column.values.empty
    ):
        return False
    # A bare "zone" or "offset" may be something else, so its cells must agree.
    return words not in ({"zone"}, {"offset"}) or (
        column.numbers is None and is_zone_column(column.values)
    )


def _is_local_time(column: ColumnStatistics) -> bool:
    """Whether the cells are wall-clock times, unlike epoch seconds or timestamps with a zone."""
    if types.is_datetime64_any_dtype(column.cells):
        return column.cells.dt.tz is None
    return column.has_written_dates or column.is_time_of_day


def _agree(first: Candidate, second: Candidate) -> bool:
    """Whether two candidates give the same times, to within the day that a date column loses."""
    if len(first.columns) > 1 or len(second.columns) > 1:
        return True
    differences = (first.columns[0].times - second.columns[0].times).abs()
    has_clocks = all((c.columns[0].times % SECONDS_PER_DAY).any() for c in (first, second))
    return bool(
        differences.quantile(0.8) < (_MAX_DELAY_SECONDS if has_clocks else SECONDS_PER_DAY + 1)
    )
