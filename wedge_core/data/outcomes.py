"""Read a column of outcomes. What 1 or "yes" means depends on the column's name."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from wedge_core.data.column_names import ACCOUNT_WORDS, OUTCOME_WORDS, split_words
from wedge_core.data.tables import format_rows, to_text
from wedge_core.errors import WedgeError, format_examples
from wedge_core.formatting import format_count

FLAG_VALUES = dict.fromkeys(["1", "true", "yes", "1.0", "y", "t"], True)
FLAG_VALUES |= dict.fromkeys(["0", "false", "no", "0.0", "n", "f"], False)
_OUTCOME_VALUES = dict.fromkeys(["fraud", "bad", "spam"], True)
_OUTCOME_VALUES |= dict.fromkeys(["cleared", "good", "legit"], False)

_BAD_WORD = "|".join([*OUTCOME_WORDS, r"charged?back|disputes?|launder(ed|ing)?"])
_GOOD_WORD = "cleared|good|legit|legitimate|genuine|benign|clean|safe|falsepositive"
_FILLER_WORD = "|".join(
    ["is|was|has|had|as|any|ever|confirmed|known|marked|final|flag|ind|indicator", *ACCOUNT_WORDS]
)
_BAD_NAME = re.compile(rf"({_FILLER_WORD})*({_BAD_WORD})({_BAD_WORD}|{_FILLER_WORD})*")
_GOOD_NAME = re.compile(
    rf"({_FILLER_WORD})*((not|non|no|never|un){_BAD_NAME.pattern}|({_GOOD_WORD})({_FILLER_WORD})*)"
)
_MAX_LISTED_VALUE_COUNT = 8

NamedValues = Sequence[object] | str | float | None


@dataclass(frozen=True)
class OutcomeValues:
    """The cells that a user named as bad and as good, in any letter case. Falsy if none is named.

    Every other cell is an unknown outcome. `good` may be empty if only one other value exists.
    """

    bad: NamedValues = ()
    good: NamedValues = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "bad", _normalize_named_values(self.bad))
        object.__setattr__(self, "good", _normalize_named_values(self.good))

    def __bool__(self) -> bool:
        return bool(self.bad or self.good)

    def __str__(self) -> str:
        return f"{format_examples(_normalize_named_values(self.bad))} is fraud"


class UnnamedOutcomeError(WedgeError):
    """A column's values do not say which outcome is bad, so the user must name them.

    Attributes:
        value_counts: The number of rows for each non-empty value, most frequent first.
    """

    def __init__(self, problem: str, value_counts: Mapping[str, int]) -> None:
        super().__init__(problem, value_counts)  # the arguments that unpickling passes
        self.problem = problem
        self.value_counts = dict(value_counts)

    def __str__(self) -> str:
        counts = list(self.value_counts.items())
        listed = ", ".join(
            f"{value[:60]!r} ({format_count(count, 'row')})"
            for value, count in counts[:_MAX_LISTED_VALUE_COUNT]
        )
        if len(counts) > _MAX_LISTED_VALUE_COUNT:
            listed += f" and {len(counts) - _MAX_LISTED_VALUE_COUNT:,} more"
        return (
            f"{self.problem} Its values are {listed or 'all empty'}. Look up what they mean, and "
            "name the one for fraud (--bad-value) and the one for no fraud (--good-value). Any "
            "other value then counts as unknown."
        )


def get_flag_meaning(column: str) -> bool | None:
    """Whether 1 means bad: True for `is_fraud`, False for `not_fraud`, None for `fraud_checked`."""
    name = "".join(split_words(column))
    if _GOOD_NAME.fullmatch(name):
        return False
    return True if _BAD_NAME.fullmatch(name) else None


def get_outcome_values(column: str) -> dict[str, bool]:
    """Map each accepted cell of `column` to whether it means bad. By default 1 does."""
    is_inverted = get_flag_meaning(column) is False
    return _OUTCOME_VALUES | {cell: flag != is_inverted for cell, flag in FLAG_VALUES.items()}


def parse_outcomes(
    cells: pd.Series,
    table_name: str,
    named_values: OutcomeValues | None = None,
    unknown_values: Collection[str] = (),
) -> pd.Series:
    """Return whether each cell with a known outcome means bad.

    Args:
        unknown_values: The lowercase cells that, like an empty one, have no outcome.

    Raises:
        UnnamedOutcomeError: If neither `named_values` nor the usual spellings cover the cells.
    """
    keys = _normalize_cells(cells)
    keys = keys[~keys.isin(["", *unknown_values])]
    value_counts = keys.value_counts().to_dict()
    subject = f"{table_name}'s column {cells.name!r}"
    if named_values:
        meanings = _resolve_named_values(named_values, value_counts, subject)
    else:
        meanings = get_outcome_values(str(cells.name))
        if (unknown := keys.index[~keys.isin(list(meanings))]).size:
            raise UnnamedOutcomeError(
                f"{subject} does not say what is fraud: {format_rows(unknown[:1])} has "
                f"{str(cells[unknown[0]])[:60]!r}.",
                value_counts,
            )
    return keys[keys.isin(list(meanings))].map(meanings).astype(bool)


def translate_cells(cells: pd.Series, values: Mapping[str, object], table_name: str) -> pd.Series:
    """Look each cell up in `values`, in any letter case; raise `WedgeError` if one is unknown."""
    keys = to_text(cells).str.strip().str.lower()
    if (unknown := keys.index[~keys.isin(list(values))]).size:
        choices = [key for key in values if key]
        raise WedgeError(
            f"{table_name}, {format_rows(unknown[:1])}: {cells.name} is "
            f"{str(cells[unknown[0]])!r}. Write one of {format_examples(choices, 12)}."
        )
    return keys.map(values)


def _resolve_named_values(
    named_values: OutcomeValues, value_counts: Mapping[str, int], subject: str
) -> dict[str, bool]:
    """Map each value with a known outcome to whether it means bad."""
    bad, good = map(_normalize_named_values, (named_values.bad, named_values.good))
    others = [value for value in value_counts if value not in bad]
    if conflicts := [value for value in bad if value in good]:
        problem = f"{subject} cannot have {conflicts[0]!r} for both fraud and no fraud."
    elif absent := [value for value in (*bad, *good) if value not in value_counts]:
        problem = f"{subject} has no value {format_examples(absent)}."
    elif not bad or (not good and len(others) > 1):
        problem = f"{subject} needs a value for fraud and a value for no fraud."
    else:
        return dict.fromkeys(bad, True) | dict.fromkeys(good or others, False)
    raise UnnamedOutcomeError(problem, value_counts)


def _normalize_named_values(values: NamedValues) -> tuple[str, ...]:
    if values is None:
        return ()
    listed = [values] if isinstance(values, str) or not isinstance(values, Collection) else values
    return tuple(_normalize_cells(pd.Series(list(map(str, listed)), dtype="str")))


def _normalize_cells(cells: pd.Series) -> pd.Series:
    """Return lowercase text in which `2`, `2.0` and `+2` are equal."""
    codes, distinct = cells.factorize(use_na_sentinel=False)
    text = to_text(pd.Series(distinct)).str.strip().str.lower()
    keys = text.str.replace(r"^\+?(-?\d+)(\.0+)?$", r"\1", regex=True)
    return keys.take(codes).set_axis(cells.index)
