"""Choose among scored readings, or ask when none is clearly the best.

A score is about 1 for a column whose name and cells both fit its role, and 0 if nothing is known.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from wedge_core.data.inference.column_statistics import ColumnStatistics, get_evidence
from wedge_core.errors import AmbiguousInputError, Choice

# The lead in score that makes a reading clearly the best.
MIN_MARGIN = 0.125
MAX_CHOICES = 6


@dataclass(frozen=True)
class Candidate:
    """One reading of a role, made of `columns`."""

    score: float
    columns: tuple[ColumnStatistics, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)


def sort_candidates(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Sort by descending score, and then by name, so that the order of columns is irrelevant."""
    return sorted(candidates, key=lambda candidate: (-round(candidate.score, 6), candidate.names))


def find_rivals(
    ranked: Sequence[Candidate], is_equivalent: Callable[[Candidate, Candidate], bool]
) -> list[Candidate]:
    """Return the candidates that score about as high as the first, and read the data otherwise."""
    best, *others = ranked
    return [
        other
        for other in others
        if best.score - other.score < MIN_MARGIN and not is_equivalent(best, other)
    ]


def choose_columns(
    role: str,
    question: str,
    candidates: Iterable[Candidate],
    is_equivalent: Callable[[Candidate, Candidate], bool],
) -> tuple[ColumnStatistics, ...]:
    """Return the columns of the best candidate for `role`, or none if there is no candidate.

    Raises:
        AmbiguousInputError: With `question`, if another candidate is about as good.
    """
    if not (ranked := sort_candidates(candidates)):
        return ()
    if rivals := find_rivals(ranked, is_equivalent):
        offered = [ranked[0], *rivals][:MAX_CHOICES]
        choices = [
            Choice(" and ".join(names), {role: names[0] if len(names) == 1 else list(names)})
            for names in (candidate.names for candidate in offered)
        ]
        columns = [column for candidate in offered for column in candidate.columns]
        raise AmbiguousInputError(question, choices, get_evidence(columns))
    return ranked[0].columns


def have_equal_cells(first: Candidate, second: Candidate) -> bool:
    first_cells, second_cells = (
        pd.concat([column.text for column in candidate.columns]) for candidate in (first, second)
    )
    return bool(first_cells.equals(second_cells))
