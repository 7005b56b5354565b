"""Resolve the column names that users give, and tell users which columns were held out."""

import warnings
from collections.abc import Collection, Iterable, Mapping

from wedge_core.data.dataset import Dataset
from wedge_core.data.filters import get_optional_columns
from wedge_core.data.tables import normalize_name
from wedge_core.errors import WedgeError, format_examples

# Warnings point at the caller of the `Study` method.
_WARNING_STACK_LEVEL = 3


class LeakageWarning(UserWarning):
    """A column gives the labels away by itself, and so was held out of training."""


def describe_held_out(column: str, evidence: str) -> str:
    return f"{column!r} gives the labels away, so it is held out of training. {evidence}"


def warn_about_held_out(held_out: Mapping[str, str]) -> None:
    for column, evidence in held_out.items():
        warnings.warn(
            f"{describe_held_out(column, evidence)} If it was known before the outcome, say so "
            "(--known-before, or known_before= in Python). Otherwise leave it out (--ignore).",
            LeakageWarning,
            stacklevel=_WARNING_STACK_LEVEL,
        )


def resolve_known_before(dataset: Dataset, names: Iterable[str] | str) -> set[str]:
    return (
        resolve_columns(names, get_optional_columns(dataset), "column in use named")
        if names
        else set()
    )


def resolve_columns(names: Iterable[str] | str, columns: Collection[str], kind: str) -> set[str]:
    """Return each of `names` as `columns` spells it.

    Args:
        kind: What `columns` are, in the singular, for the error message.
    """
    names = [names] if isinstance(names, str) else list(map(str, names))
    by_key = {normalize_name(column): column for column in columns}
    if unknown_names := [name for name in names if normalize_name(name) not in by_key]:
        choices = f"Choose from {format_examples(columns, 12)}." if columns else "There is none."
        raise WedgeError(f"The data has no {kind} {format_examples(unknown_names)}. {choices}")
    return {name if name in columns else by_key[normalize_name(name)] for name in names}
