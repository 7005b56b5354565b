"""Find and report the cells that a number or time parser could not read."""

import numpy as np
import pandas as pd

from wedge_core.data.import_report import NoteCollector
from wedge_core.data.tables import to_text
from wedge_core.data.value_parsers import NULL_TOKENS, is_blank
from wedge_core.errors import WedgeError, format_examples


def get_unparsed_cells(cells: pd.Series, parsed_values: np.ndarray) -> pd.Series:
    """Return the non-blank `cells` whose parsed value is NaN."""
    missing = cells[np.isnan(parsed_values)]
    return missing[~is_blank(missing)]


def is_mostly_unparsed(cells: pd.Series, parsed_values: np.ndarray) -> bool:
    """Whether the cells that failed to parse, null tokens aside, outnumber the parsed ones."""
    if not np.isnan(parsed_values).any():
        return False
    unparsed = to_text(get_unparsed_cells(cells, parsed_values)).str.lower()
    failure_count = (~unparsed.isin([*NULL_TOKENS, "inf", "-inf"])).sum()
    return bool(failure_count > np.isfinite(parsed_values).sum())


def check_parsed_values(
    cells: pd.Series, values: np.ndarray, role: str, notes: NoteCollector | None
) -> None:
    """Raise `WedgeError` if most `cells` of `role` did not parse; else report the missing ones."""
    if is_mostly_unparsed(cells, values):
        raise WedgeError(
            f"Column {cells.name!r} is the {role}, but holds "
            f"{format_examples(get_unparsed_cells(cells, values), 2)}. Choose another column "
            f"(--{role}), or leave it out (--ignore)."
        )
    if notes:
        report_missing_values(cells, values, notes)


def report_missing_values(cells: pd.Series, values: np.ndarray, notes: NoteCollector) -> None:
    if np.isnan(values).any():
        unparsed = to_text(get_unparsed_cells(cells, values)).unique()
        notes.add_rows(
            f"Column {cells.name!r} has no usable value in",
            cells.index[np.isnan(values)],
            f" (it holds {format_examples(unparsed, 3)})" if len(unparsed) else "",
        )
