"""Parse a column of cells into times. Ambiguous input raises `AmbiguousInputError`."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api import types
from pandas.tseries.api import guess_datetime_format

from wedge_core.data.parse_hints import DATE_ORDER_SUFFIX, TIME_UNIT_SUFFIX
from wedge_core.data.tables import format_rows, to_text
from wedge_core.data.time_zones import convert_to_utc, split_time_zones
from wedge_core.data.value_parsers import ParseOptions, parse_numbers, parse_per_file
from wedge_core.errors import AmbiguousInputError, Choice, WedgeError

SECONDS_PER_DAY = 86_400
# Smaller times are step numbers or spreadsheet day numbers, not epoch seconds.
MIN_EPOCH_SECONDS = 1e8
# Larger times are in milliseconds, microseconds or nanoseconds.
_MAX_EPOCH_SECONDS = 1e11
_EPOCH = pd.Timestamp(0, tz="UTC")
# Spreadsheet day numbers count from 1900.
_DAY_NUMBER_1970 = 25_569
_DAY_NUMBER_2100 = 73_051
_DAY_AND_MONTH_PATTERN = (
    r"(?:^|[^\d/.:-])(\d{1,2})[/. -] ?(\d{1,2})(?:[/.-] ?|,? )\d{2,4}(?:$|[^\d:])"
)
TIME_OF_DAY_PATTERN = r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?"
_NUMERIC_TIME_PATTERN = r"-?\d+([.,]\d+)?([eE]\+?\d+)?|\d{1,3}([.,\p{Zs}]\d{3}){2,}"
_LOCAL_ISO_PATTERN = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?"
_SHORT_DATE_PATTERN = r"^(\d\d)([/.-])(\d\d)[/.-](\d\d)\b"
_SHORT_DATE_FORMATS = {"year-first": "%y%m%d", "day-first": "%d%m%y", "month-first": "%m%d%y"}
_DATE_ORDER_LABELS = {
    "day-first": "Day, month, year",
    "month-first": "Month, day, year",
    "year-first": "Year, month, day",
}


def is_time_of_day(cells: pd.Series) -> bool:
    """Whether most of the first cells are times of day without a date."""
    if types.is_numeric_dtype(cells):
        return False
    text = to_text(cells.head(100))
    return bool(text[text != ""].str.fullmatch(TIME_OF_DAY_PATTERN).mean() > 0.5)


def parse_times(cells: pd.Series, options: ParseOptions | None = None) -> np.ndarray:
    """Return epoch seconds or step numbers, with NaN for every cell that is not a time."""
    shared_options = options or ParseOptions()

    def parse_file(file_cells: pd.Series) -> pd.Series:
        return pd.Series(_parse_time_cells(file_cells, shared_options), file_cells.index)

    return parse_per_file(cells, parse_file).to_numpy()


def parse_timestamp(text: object, options: ParseOptions | None = None) -> float:
    """Parse one user-entered time like `parse_times`; raise `WedgeError` if it is invalid."""
    (seconds,) = parse_times(pd.Series([str(text).strip()], [1], name="date"), options)
    if np.isnan(seconds):
        raise WedgeError(f"Cannot read {str(text)!r} as a date. Write it as 2025-01-31.")
    return float(seconds)


def _parse_time_cells(cells: pd.Series, options: ParseOptions) -> np.ndarray:
    if types.is_datetime64_any_dtype(cells):
        seconds = _to_epoch_seconds(pd.to_datetime(cells, utc=True))
        return seconds if cells.dt.tz else _apply_default_zone(seconds, options)
    if not types.is_numeric_dtype(cells):
        text = to_text(cells)
        if text.str.fullmatch(_LOCAL_ISO_PATTERN).all():  # a fast path
            dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
            if dates.notna().all():
                return _apply_default_zone(_to_epoch_seconds(dates), options)
        if text[text != ""].head(1000).str.fullmatch(_NUMERIC_TIME_PATTERN).mean() < 0.5:
            text, zones = split_time_zones(text, options.timezone)
            return convert_to_utc(_to_epoch_seconds(_parse_date_text(text, options)), zones)
    numbers = parse_numbers(cells, options)
    valid = numbers[~np.isnan(numbers)]
    if not len(valid):
        return numbers
    for date_format, scale in (("%Y%m%d", 1), ("%Y%m%d%H%M%S", 10**6)):
        if valid.min() > 1900_01_01 * scale and valid.max() < 2100_01_01 * scale:
            digits = to_text(pd.Series(numbers))
            seconds = _to_epoch_seconds(
                pd.to_datetime(digits, format=date_format, errors="coerce", utc=True)
            )
            if np.isfinite(seconds).sum() == len(valid):
                return _apply_default_zone(seconds, options)
    if valid.max() < MIN_EPOCH_SECONDS:
        # Step numbers may grow into the range of spreadsheet days, so the first file decides.
        is_day_number = valid.min() > _DAY_NUMBER_1970 and valid.max() < _DAY_NUMBER_2100
        hint_key = f"{cells.name}{TIME_UNIT_SUFFIX}"
        if options.hints.setdefault(hint_key, "days" if is_day_number else "steps") == "days":
            seconds = ((numbers - _DAY_NUMBER_1970) * SECONDS_PER_DAY).round()
            return _apply_default_zone(seconds, options)
        return numbers
    while np.nanmax(numbers) > _MAX_EPOCH_SECONDS:
        numbers = np.where(numbers > _MAX_EPOCH_SECONDS, numbers / 1000, numbers)
    return numbers


def _apply_default_zone(local_seconds: np.ndarray, options: ParseOptions) -> np.ndarray:
    if not options.timezone:
        return local_seconds
    return convert_to_utc(local_seconds, pd.Series(options.timezone, range(len(local_seconds))))


def _parse_date_text(text: pd.Series, options: ParseOptions) -> pd.Series:
    if not text.str.isascii().all():
        text = text.str.replace(r"(\d+)年(\d+)月(\d+)日", r"\1-\2-\3", regex=True)
    if _is_year_first(text, options):
        text = text.str.replace(_SHORT_DATE_PATTERN, r"20\1-\3-\4", regex=True)
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    # pandas would give a bare time of day the current date.
    unparsed = text[
        dates.isna() & text.str.contains(r"\d") & ~text.str.fullmatch(TIME_OF_DAY_PATTERN)
    ]
    if unparsed.empty:
        return dates
    # "year-first" says nothing about the dates that end in a year of four digits.
    order = options.dates if options.dates != "year-first" else None
    is_day_first = (order or _infer_date_order(unparsed, options.hints)) == "day-first"
    with warnings.catch_warnings(action="ignore"):
        # A single format is fast; only the cells that do not fit it are parsed one by one.
        first_format = guess_datetime_format(unparsed.iloc[0], dayfirst=is_day_first)
        for date_format in (first_format, "mixed"):
            if date_format and not (date_format.startswith("%Y") and is_day_first):
                parsed = pd.to_datetime(
                    unparsed, format=date_format, dayfirst=is_day_first, errors="coerce", utc=True
                )
                dates = dates.dt.as_unit("us").fillna(parsed.dt.as_unit("us"))
                unparsed = unparsed[parsed.isna()]
    return dates


def _is_year_first(text: pd.Series, options: ParseOptions) -> bool:
    """Whether dates of three two-digit fields start with the year.

    Raises:
        AmbiguousInputError: If they may. Such dates lie closer together in their true order, so
            an order that spreads them over a longer period is not considered.
    """
    order = options.dates or options.hints.get(f"{text.name}{DATE_ORDER_SUFFIX}")
    if order or not text.head(100).str.contains(_SHORT_DATE_PATTERN.replace("(", "(?:")).any():
        return order == "year-first"
    fields = text.str[:9].drop_duplicates().str.extract(_SHORT_DATE_PATTERN).dropna()
    dates = fields[0] + fields[2] + fields[3]
    spans = {}
    for name, date_format in _SHORT_DATE_FORMATS.items():
        days = pd.to_datetime(dates, format=date_format, errors="coerce")
        if days.notna().all():
            spans[name] = days.max() - days.min()
    if "year-first" not in spans or spans["year-first"] > min(spans.values()):
        return False
    if len(spans) == 1:
        options.hints[f"{text.name}{DATE_ORDER_SUFFIX}"] = "year-first"
        return True
    if len(set(spans.values())) == 1 and (fields[1] != "-").all():
        return False  # one day, written as is usual with the year last
    raise _build_date_order_question(
        text, fields.index, "the year or end with it", sorted(spans, key=spans.__getitem__)
    )


def _build_date_order_question(
    text: pd.Series, rows: pd.Index, alternatives: str, orders: Sequence[str]
) -> AmbiguousInputError:
    return AmbiguousInputError(
        f"Column {text.name!r}, {format_rows(rows[:1])}: {text[rows[0]]!r} could start with "
        f"{alternatives}. In which order are the dates written?",
        [Choice(_DATE_ORDER_LABELS[order], {"dates": order}) for order in orders],
        {str(text.name): text[rows].drop_duplicates().head().tolist()},
    )


def _infer_date_order(text: pd.Series, hints: dict[str, str]) -> str:
    """Return the order that a day above 12 establishes, or else the hint."""
    fields = text.str.extract(_DAY_AND_MONTH_PATTERN).dropna().astype(int)
    has_day_first = (fields[0] > 12).any()
    has_month_first = (fields[1] > 12).any()
    ambiguous_rows = fields.index[fields[0] != fields[1]]
    hint_key = f"{text.name}{DATE_ORDER_SUFFIX}"
    if has_day_first != has_month_first:
        hints[hint_key] = "day-first" if has_day_first else "month-first"
    elif len(ambiguous_rows) and (
        has_day_first or hints.get(hint_key, "year-first") == "year-first"
    ):
        raise _build_date_order_question(
            text, ambiguous_rows, "the day or the month", ["day-first", "month-first"]
        )
    return hints.get(hint_key, "month-first") if len(fields) else "month-first"


def _to_epoch_seconds(dates: pd.Series) -> np.ndarray:
    dates = dates.where(dates.dt.year.between(1901, 2199))  # sentinels such as 9999-12-31 are null
    return ((dates - _EPOCH) / pd.Timedelta(seconds=1)).to_numpy(float, na_value=np.nan)
