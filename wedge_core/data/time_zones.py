"""Convert time zone names, abbreviations and offsets in the text of times to UTC."""

import re
import zoneinfo
from datetime import timedelta, timezone, tzinfo

import numpy as np
import pandas as pd

from wedge_core.errors import AmbiguousInputError, Choice, WedgeError

_UTC_OFFSET_HOURS = {
    "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3,
    "MSK": 3, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11,
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
# The abbreviations that stand for several zones.
_ZONES_BY_ABBREVIATION = {
    "CST": ("Asia/Shanghai", "America/Chicago"),
    "IST": ("Asia/Kolkata", "Europe/Dublin", "Asia/Jerusalem"),
    "BST": ("Europe/London", "Asia/Dhaka"),
}
_OFFSET = re.compile(r"\(?(?:UTC|GMT)?([-+]?)(\d\d?)(?::?(\d\d)|(\.\d+))?(?:\).*)?")
_ZONE_NAME_PATTERN = r"[A-Z][a-z]+(?:/[A-Z][A-Za-z_-]+){1,2}"
_ZONE_SUFFIX_PATTERN = r":\d\d(?:\.\d+)?(?: ?[AaPp][Mm])? ?(?:Z\b|[-+]\d\d)"


def parse_time_zone(text: str) -> tzinfo | None:
    """Parse an IANA name, an abbreviation, or an offset in hours or minutes; None if invalid."""
    if text in _UTC_OFFSET_HOURS or text == "Z":
        return timezone(timedelta(hours=_UTC_OFFSET_HOURS.get(text, 0)))
    if (
        re.fullmatch(r"[-+]?[1-9]\d\d?", text)
        and 14 < abs(int(text)) <= 840
        and int(text) % 15 == 0
    ):
        return timezone(timedelta(minutes=int(text)))
    if match := _OFFSET.fullmatch(text):
        sign, hours, minutes, fraction = match.groups()
        offset = timedelta(hours=int(hours) + float(fraction or 0), minutes=int(minutes or 0))
        return timezone(-offset if sign == "-" else offset) if int(hours) <= 14 else None
    try:
        return zoneinfo.ZoneInfo(text)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        return None


def is_time_zone(text: str) -> bool:
    return text in _ZONES_BY_ABBREVIATION or parse_time_zone(text) is not None


def check_time_zone(text: str) -> None:
    if parse_time_zone(text) is None:
        raise WedgeError(
            f"Unknown time zone {text!r}. Write a name such as Europe/Paris or an offset such as "
            "+05:30 (--timezone)."
        )


def resolve_abbreviation(
    abbreviation: str, cells: pd.Series, default_zone: str | None, has_chinese_dates: bool = False
) -> str:
    """Return the zone that `abbreviation` in `cells` stands for, as `parse_time_zone` takes it.

    An abbreviation that is unknown or stands for several zones means `default_zone`.
    """
    is_known = abbreviation in _UTC_OFFSET_HOURS
    if default_zone and (abbreviation in _ZONES_BY_ABBREVIATION or not is_known):
        return default_zone
    if is_known and not (abbreviation == "CST" and has_chinese_dates):
        return abbreviation
    problem = f"Column {cells.name!r} names the time zone {abbreviation}"
    if abbreviation not in _ZONES_BY_ABBREVIATION:
        raise WedgeError(f"{problem}, which is unknown. Say which it is, as +05:30 (--timezone).")
    raise AmbiguousInputError(
        f"{problem}, which stands for several. Which is it?",
        [Choice(zone, {"timezone": zone}) for zone in _ZONES_BY_ABBREVIATION[abbreviation]],
        {str(cells.name): cells[cells.str.contains(abbreviation)].head().tolist()},
    )


def split_time_zones(text: pd.Series, default_zone: str | None) -> tuple[pd.Series, pd.Series]:
    """Remove the zone names and abbreviations from `text`, which pandas misreads or rejects.

    Returns:
        The remaining text, and each cell's zone for `convert_to_utc`. A numeric offset stays in
        the text, and its zone is "".
    """
    zones = pd.Series(default_zone or "", text.index, dtype="str")
    if text.str.contains(r"[A-Z]{3}|[a-z]/[A-Z]").any():
        # pandas reads `GMT+1` with the sign reversed.
        text = text.str.replace(r" ?(?:UTC|GMT)([-+]\d[\d:]*)( \(.*\))?$", r" \1", regex=True)
        text = text.str.replace(r" ([-+])(\d)(:\d\d)?$", r" \g<1>0\2\3", regex=True)
        pattern = rf":\d\d[^ ]*?(?: [AP]M)?[ \[]([A-Z]{{3,4}}|{_ZONE_NAME_PATTERN})\b"
        names = text.str.extract(pattern)[0]
        has_chinese_dates = bool(text.str.contains("年").any())
        for name in names.dropna().unique():
            zone = name
            if "/" not in name:
                zone = resolve_abbreviation(name, text, default_zone, has_chinese_dates)
            zones = zones.mask(names == name, zone)
            text = text.str.replace(rf" {name}\b| ?\[{name}\]", "", regex=True)
    elif not default_zone:
        return text, zones
    return text, zones.mask(has_utc_offset(text), "")


def has_utc_offset(text: pd.Series) -> pd.Series:
    return text.str.contains(_ZONE_SUFFIX_PATTERN)


def convert_to_utc(local_seconds: np.ndarray, zones: pd.Series) -> np.ndarray:
    """Return the epoch seconds of wall-clock times, each in its zone of `zones` ("" for UTC).

    A time that occurs twice when clocks go back is taken as the first. An unknown zone gives NaN.
    """
    seconds = local_seconds.copy()
    for name in set(zones.unique()) - {""}:
        rows = np.flatnonzero((zones == name).to_numpy() & np.isfinite(local_seconds))
        if (zone := parse_time_zone(name)) is None:
            seconds[rows] = np.nan
            continue
        whole_seconds = np.floor(seconds[rows]).astype(np.int64)
        times = pd.DatetimeIndex(whole_seconds.astype("datetime64[s]")).tz_localize(
            zone, ambiguous=np.ones(len(rows), bool), nonexistent=pd.Timedelta(hours=1)
        )
        seconds[rows] += times.as_unit("s").astype("int64").to_numpy() - whole_seconds
    return seconds
