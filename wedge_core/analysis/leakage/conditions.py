"""List the conditions on one column that could record an outcome. No label is read.

An outcome is a state, such as a status or a date being filled in. So the tail of a smooth
distribution is no condition, and neither is one value of a link column, such as a device.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from wedge_core.data.column_schema import ColumnType
from wedge_core.features.extractors.text import normalize_text
from wedge_core.formatting import format_event_time, format_list, format_number

# A column with at most this many distinct values has a condition for each.
_MAX_STATE_COUNTS: dict[ColumnType, int] = {"category": 100, "number": 12, "date": 0}
# Any other column has one for this many of its most frequent values, such as a limit of 0.
_MODE_COUNTS: dict[ColumnType, int] = {"category": 10, "number": 3, "date": 0}
_MAX_WORD_COUNT = 100
# A number other than its two most frequent values would be a tail rather than a state.
_MAX_USUAL_VALUE_COUNTS: dict[ColumnType, int] = {"category": 3, "number": 1, "date": 1}
_MAX_VALUE_LENGTH = 60
_HISTOGRAM_BIN_COUNT = 32
_WINDOW_BIN_COUNT = 4
# The densest window of each cluster has this many times the rows of the window between them, and
# exceeds it by this many standard errors.
_MIN_DENSITY_RATIO = 2
_MIN_Z_SCORE = 3


class Condition(NamedTuple):
    """A predicate on the rows of one column.

    Attributes:
        phrase: Text that follows "have", such as `status = closed`.
        mask: Whether each row satisfies it.
        is_measurement: Whether the column is a number with more than the two values of a flag.
    """

    phrase: str
    mask: np.ndarray
    is_measurement: bool = False


def list_conditions(
    name: str, cells: pd.Series, column_type: ColumnType, use_words: bool = True
) -> Iterator[Condition]:
    """Yield the conditions on `cells`, the simplest first. `name` is used in their phrases.

    Args:
        use_words: Whether a text column has a condition for each of its most frequent words.
    """
    is_empty = get_empty_mask(cells)
    gaps = [(f"{name} filled in", ~is_empty), (f"{name} empty", is_empty)] if is_empty.any() else []
    if column_type not in _MAX_STATE_COUNTS or is_empty.all():
        yield from (Condition(*gap) for gap in gaps)
        if column_type == "text" and use_words:
            yield from _list_word_conditions(name, cells)
        return
    codes, values = cells.factorize()
    counts = np.bincount(codes[~is_empty], minlength=len(values))
    frequent_codes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    has_many_values = len(frequent_codes) > _MAX_STATE_COUNTS[column_type]
    is_measurement = column_type == "number" and len(frequent_codes) > 2
    yield from (Condition(*gap, is_measurement) for gap in gaps)

    state_codes = frequent_codes
    if has_many_values:
        state_codes = frequent_codes[: _MODE_COUNTS[column_type]]
        if column_type == "category":
            # As in `Relation.max_informative_count`, a rarer value may be one ring's postcode.
            state_codes = state_codes[counts[state_codes] > 2 * len(cells) ** 0.5]
    for code in state_codes:
        phrase = f"{name} = {_format_value(values[code], column_type)}"
        yield Condition(phrase, codes == code, is_measurement)
    is_unusual = ~is_empty
    usual_values = []
    for code in frequent_codes[: _MAX_USUAL_VALUE_COUNTS[column_type]]:
        is_unusual = is_unusual & (codes != code)
        usual_values.append(_format_value(values[code], column_type))
        yield Condition(
            f"{name} other than {format_list(usual_values)}", is_unusual, is_measurement
        )
    if column_type != "category" and (split := _find_valley(cells.to_numpy())) is not None:
        text = _format_value(split, column_type)
        yield Condition(f"{name} above {text}", (cells > split).to_numpy(), is_measurement)
        yield Condition(f"{name} up to {text}", (cells <= split).to_numpy(), is_measurement)


def _list_word_conditions(name: str, cells: pd.Series) -> Iterator[Condition]:
    """Yield a condition for each of the most frequent words of the text column `cells`."""
    codes, texts = cells.factorize()
    tokens = pc.utf8_split_whitespace(normalize_text(pd.Series(texts, dtype="str")))
    words = tokens.flatten().dictionary_encode()
    word_indices = words.indices.to_numpy()
    text_indices = pc.list_parent_indices(tokens).to_numpy()
    counts = np.bincount(word_indices, np.bincount(codes)[text_indices])
    for index in np.argsort(-counts, kind="stable")[:_MAX_WORD_COUNT]:
        if word := words.dictionary[index].as_py():
            has_word = np.zeros(len(texts), bool)
            has_word[text_indices[word_indices == index]] = True
            yield Condition(f"“{word[:_MAX_VALUE_LENGTH]}” in {name}", has_word[codes])


def get_empty_mask(cells: pd.Series) -> np.ndarray:
    return np.asarray(cells.isna() if cells.dtype.kind in "iuf" else cells == "")


def _find_valley(values: np.ndarray) -> float | None:
    """Return the value between two separate clusters of `values`, if there are two."""
    values = values[np.isfinite(values)]
    if not len(values):
        return None
    low, high = np.quantile(values[:: 1 + len(values) // 100_000], [0.001, 0.999])
    if np.isclose(low, high, rtol=1e-9, atol=0):
        return None
    counts, edges = np.histogram(values.clip(low, high), _HISTOGRAM_BIN_COUNT, (low, high))
    windows = np.convolve(counts, np.ones(_WINDOW_BIN_COUNT, int), "valid")
    peaks = np.minimum(np.maximum.accumulate(windows), np.maximum.accumulate(windows[::-1])[::-1])
    z_scores = (peaks - windows) / np.sqrt(np.maximum(peaks + windows, 1))
    z_scores[peaks < _MIN_DENSITY_RATIO * windows] = 0
    index = int(np.argmax(z_scores))
    if z_scores[index] < _MIN_Z_SCORE:
        return None
    return float(edges[index + _WINDOW_BIN_COUNT // 2])


def _format_value(value: str | float, column_type: ColumnType) -> str:
    if isinstance(value, str):
        return value[:_MAX_VALUE_LENGTH]
    return format_event_time(value, True) if column_type == "date" else format_number(value)
