"""Parse a column of cells into ids or numbers. Ambiguous input raises `AmbiguousInputError`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from wedge_core.data.currency_codes import CURRENCY_PATTERN
from wedge_core.data.parse_hints import DECIMAL_MARK_SUFFIX
from wedge_core.data.tables import format_rows, to_text
from wedge_core.errors import AmbiguousInputError, Choice, WedgeError

DecimalMark = Literal[".", ","]
DateOrder = Literal["day-first", "month-first", "year-first"]

NULL_TOKENS = ["na", "n/a", "nan", "null", "none", "unknown", "-", "?", "\\n"]


# A space inside a number only separates groups of digits, so `02 21, 2014` is no number.
_NON_NUMERIC_PATTERN = r"^[A-Z]{3,4} | [A-Z]{3,4}$|['\x{2019}%]|" + CURRENCY_PATTERN
_STRAY_SPACE_PATTERN = r"\d[.,]? +(?:\d{1,2}|\d{4,})(?:\D|$)"
# By thousands separator.
_GROUPED_INTEGER_PATTERNS = {
    mark: rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{2,3}})*\{mark}\d{{3}}" for mark in ".,"
}


@dataclass
class ParseOptions:
    """The number and date formats of a table.

    Attributes:
        decimal: The decimal mark that the user specified.
        dates: The order of day and month that the user specified.
        hints: The formats that the cells of each column have established. Parsing updates them.
        timezone: The zone of the times that name none; by default UTC.
    """

    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    hints: dict[str, str] = field(default_factory=dict)
    timezone: str | None = None


def parse_ids(cells: pd.Series) -> pd.Series:
    """Return the cells as unmodified text, with "" for nulls.

    Raises:
        WedgeError: If a float conversion has rounded an id.
    """
    is_rounded = (
        cells.abs() >= _get_max_exact_integer(cells) if types.is_float_dtype(cells) else None
    )
    text = to_text(cells)
    if is_rounded is None and text.str.contains("+", regex=False).any():
        is_rounded = text.str.fullmatch(r"-?\d([.,]\d+)?[eE]\+\d\d")  # scientific notation
    if is_rounded is not None and is_rounded.any():
        raise WedgeError(
            f"Column {cells.name!r} holds long ids as decimal numbers, which has rounded them, in "
            f"{format_rows(cells.index[is_rounded.fillna(False)])}. Export it as text or as "
            "integers."
        )
    return text


def _get_max_exact_integer(cells: pd.Series) -> int:
    return 2**24 if cells.dtype.itemsize == 4 else 2**53


def is_blank(cells: pd.Series) -> np.ndarray:
    """Return, per cell, whether it is null or the empty string."""
    if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iubf":
        return np.isnan(cells.to_numpy())
    mask = cells.isna() if cells.dtype.kind in "iufbM" else to_text(cells) == ""
    return mask.to_numpy()


def parse_numbers(cells: pd.Series, options: ParseOptions | None = None) -> np.ndarray:
    """Return floats, with NaN for every cell that is not a finite number."""
    if not types.is_numeric_dtype(cells):
        is_semicolon_separated = cells.attrs.get("separator") == ";"
        shared_options = options or ParseOptions()
        cells = parse_per_file(
            to_text(cells),
            lambda text: _parse_number_text(text, shared_options, is_semicolon_separated),
        )
    numbers = cells.to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def parse_per_file(cells: pd.Series, parse: Callable[[pd.Series], pd.Series]) -> pd.Series:
    """Apply `parse` to each file's cells, because files may differ in format.

    An ambiguous file is parsed again at the end, with the hints that the others have established.
    """
    if not isinstance(cells.index, pd.MultiIndex) or cells.empty:
        return parse(cells)
    files = [file_cells for _, file_cells in cells.groupby(level=0, sort=False)]
    results: list[pd.Series | None] = []
    for file_cells in files:
        try:
            results.append(parse(file_cells))
        except WedgeError:
            results.append(None)
    return pd.concat(
        [
            parse(file_cells) if result is None else result
            for file_cells, result in zip(files, results, strict=True)
        ]
    )


def _parse_number_text(
    text: pd.Series, options: ParseOptions, is_semicolon_separated: bool
) -> pd.Series:
    if (numbers := _parse_plain_numbers(text, options)) is not None:
        return numbers
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC")
    if text.str.contains(r"[^\d.,-]|\d-").any():
        text = text.str.replace(_NON_NUMERIC_PATTERN, "", regex=True).str.replace("\u2212", "-")
        text = text.mask(text.str.contains(_STRAY_SPACE_PATTERN), "?")
        text = text.str.replace(r"[ \t\r\n]", "", regex=True)
        text = text.str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True)  # accounting
    decimal_mark = options.decimal or _infer_decimal_mark(
        text[text.str.fullmatch(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")],
        is_semicolon_separated,
        options.hints,
    )
    thousands_mark = "," if decimal_mark == "." else "."
    is_grouped = text.str.fullmatch(
        rf"{_GROUPED_INTEGER_PATTERNS[thousands_mark]}(\{decimal_mark}\d*)?"
    )
    is_malformed = text.str.contains(thousands_mark, regex=False) & ~is_grouped
    text = text.str.replace(thousands_mark, "").str.replace(decimal_mark, ".")
    text = text.mask(is_malformed, "")
    text = text.str.lower().replace({"true": "1", "yes": "1", "false": "0", "no": "0"})
    is_valid = text.str.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
    return text.where(is_valid).astype(float)


def _parse_plain_numbers(text: pd.Series, options: ParseOptions) -> pd.Series | None:
    """A fast path for integers and for numbers such as `12.50`, whose point must be decimal."""
    if options.decimal == "," or not text.str.fullmatch(r"(-?[0-9]+(\.[0-9]+)?)?").all():
        return None
    if text.str.contains(".", regex=False).any() and not options.decimal:
        if not text.str.contains(r"\.(?:\d\d?|\d{4,})$").any():
            return None
        options.hints[f"{text.name}{DECIMAL_MARK_SUFFIX}"] = "."
    numbers = pc.cast(pa.array(text.mask(text == "")), pa.float64())
    return pd.Series(numbers.to_numpy(zero_copy_only=False), text.index, name=text.name)


def _infer_decimal_mark(
    number_text: pd.Series, is_semicolon_separated: bool, hints: dict[str, str]
) -> str:
    """Return the mark that the unambiguous cells use, or else the hint. `1,234` is ambiguous."""
    by_last_mark = {
        mark: number_text[number_text.str.contains(rf"\{mark}[^.,]*$")] for mark in ".,"
    }
    votes = {
        mark: (~cells.str.fullmatch(_GROUPED_INTEGER_PATTERNS[mark])).sum()
        for mark, cells in by_last_mark.items()
    }
    # A mark that occurs twice in a cell is the thousands separator.
    votes["."] += by_last_mark[","].str.contains(",.*,").sum()
    votes[","] += by_last_mark["."].str.contains(r"\..*\.").sum()
    hint_key = f"{number_text.name}{DECIMAL_MARK_SUFFIX}"
    if votes["."] or votes[","]:
        hints[hint_key] = "." if votes["."] >= votes[","] else ","
    if hint_key in hints:
        return hints[hint_key]
    integers = number_text[~number_text.str.contains("[.,]")]
    dot_may_group = is_semicolon_separated or (len(integers) and integers.str.len().max() <= 3)
    ambiguous = pd.concat([by_last_mark[","], by_last_mark["."] if dot_may_group else None])
    if len(ambiguous):
        raise AmbiguousInputError(
            f"Column {number_text.name!r}, {format_rows(ambiguous.index[:1])}: "
            f"{ambiguous.iloc[0]!r} could hold a decimal mark or a thousands separator. Which is "
            "the decimal mark?",
            [
                Choice("The point, as in 1,234.50", {"decimal": "."}),
                Choice("The comma, as in 1.234,50", {"decimal": ","}),
            ],
            {str(number_text.name): ambiguous.head().tolist()},
        )
    return "."
