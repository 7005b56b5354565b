"""Parse a time that is spread over columns: a date or its parts, a time of day and a zone."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wedge_core.data.import_report import NoteCollector
from wedge_core.data.tables import format_rows, to_text
from wedge_core.data.time_parsers import SECONDS_PER_DAY, parse_times
from wedge_core.data.time_zones import (
    convert_to_utc,
    has_utc_offset,
    is_time_zone,
    resolve_abbreviation,
)
from wedge_core.data.unparsed_cells import check_parsed_values
from wedge_core.data.value_parsers import ParseOptions
from wedge_core.errors import WedgeError

_CLOCK_PATTERN = r"(\d\d?)[:.]?(\d\d)[:.]?(\d\d)"


def parse_time_columns(
    table: pd.DataFrame, names: tuple[str, ...], options: ParseOptions, notes: NoteCollector
) -> np.ndarray:
    """Return the epoch seconds or step numbers that the columns `names` give together."""
    dates, *others = (table[name] for name in names)
    if len(others) >= 2 and to_text(dates).str.fullmatch(r"(19|20)\d\d|").all():
        months, days = (to_text(cells).str.zfill(2) for cells in others[:2])
        dates = (to_text(dates) + "-" + months + "-" + days).rename(dates.name)
        others = others[2:]
    zone_cells = None
    if others and (is_zone_column(others[-1]) or (len(others) > 1 and not _is_digits(others[-1]))):
        zone_cells = others.pop()
    if len(others) > 1:  # the hour, the minute and perhaps the second
        digits = [to_text(cells).str.zfill(2) for cells in others]
        others = [digits[0].str.cat(digits[1:], sep=":").rename(others[0].name)]
    has_parts = bool(others) or zone_cells is not None
    local_options = replace(options, timezone=None) if has_parts else options
    seconds = parse_times(dates, local_options)
    check_parsed_values(dates, seconds, "time", notes)
    if not has_parts:
        return seconds

    zones = pd.Series(options.timezone or "", table.index, dtype="str")
    if zone_cells is not None:
        zones = _parse_zones(zone_cells, options.timezone)
    if others and not np.nan_to_num(seconds % SECONDS_PER_DAY).any():
        clock_text = _normalize_clock(others[0])
        offsets = parse_times(("1970-01-01 " + clock_text).str.strip().rename(others[0].name))
        check_parsed_values(others[0], np.where(clock_text == "", np.nan, offsets), "time", notes)
        seconds = seconds + np.nan_to_num(offsets)
        zones = zones.mask(has_utc_offset(clock_text), "")
    return convert_to_utc(seconds, zones.mask(has_utc_offset(to_text(dates)), ""))


def is_zone_column(cells: pd.Series) -> bool:
    """Whether the first cells name time zones. Bare numbers count only if the name says so."""
    values = [text for text in to_text(cells.head(1000)).unique() if text]
    has_zone_name = any(word in str(cells.name).lower() for word in ("zone", "tz", "offset"))
    is_zone = [is_time_zone(text) and (has_zone_name or text[0].isalpha()) for text in values]
    return bool(values) and 2 * sum(is_zone) > len(values)


def _is_digits(cells: pd.Series) -> bool:
    return bool(to_text(cells).str.fullmatch(r"\d*").all())


def _parse_zones(cells: pd.Series, default_zone: str | None) -> pd.Series:
    text = to_text(cells).str.strip()
    zones = {"": default_zone or ""}
    for name in set(text.unique()) - {""}:
        if name.isalpha() and len(name) in (3, 4):
            zones[name] = resolve_abbreviation(name.upper(), text, default_zone)
        elif is_time_zone(name):
            zones[name] = name
        else:
            raise WedgeError(
                f"Column {cells.name!r} is the time zone, but holds {name!r} in "
                f"{format_rows(text.index[text == name])}. Write a name such as Europe/Paris or an "
                "offset such as +05:30, or leave the column out of the time (--time)."
            )
    return text.map(zones).astype("str")


def _normalize_clock(cells: pd.Series) -> pd.Series:
    """Return times of day as `H:MM:SS`, also from `HHMMSS` digits, `HHMM` digits or hours."""
    text = to_text(cells).str.strip()
    if not _is_digits(text):
        return text
    width = max(2, text.str.len().max() + 1) // 2 * 2
    digits = text.str.zfill(width).str.ljust(6, "0")
    return digits.str.replace(_CLOCK_PATTERN, r"\1:\2:\3", regex=True).where(text != "", "")
