"""Exceptions whose messages the front ends display without a traceback."""

import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any


class WedgeError(ValueError):
    """An error that the user can fix. The message names the cause and the remedy."""


@dataclass(frozen=True)
class Choice:
    """One answer to an `AmbiguousInputError`.

    Attributes:
        label: The answer, in an investigator's words.
        options: The keyword arguments of `wedge_core.load` that apply the answer.
    """

    label: str
    options: Mapping[str, Any]

    def format_flags(self) -> str:
        """Return `options` as command-line flags, quoted for a POSIX shell."""
        words = []
        for name, value in self.options.items():
            flag = name.replace("_", "-")
            if isinstance(value, bool):
                words.append(f"--{flag}" if value else f"--no-{flag}")
                continue
            if isinstance(value, Mapping):
                value = [f"{key}={item}" for key, item in value.items()]
            for item in (value or [""]) if isinstance(value, list | tuple) else [value]:
                words += [f"--{flag}", str(item)]
        return shlex.join(words)


class AmbiguousInputError(WedgeError):
    """The input has several plausible readings, and the user must choose one.

    Attributes:
        question: What is ambiguous, without any option name.
        choices: The readings, most plausible first.
        evidence: A few cells of each column that the question concerns, by column name.
    """

    def __init__(
        self,
        question: str,
        choices: Sequence[Choice],
        evidence: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        super().__init__(question, choices, evidence)  # the arguments that unpickling passes
        self.question = question
        self.choices = tuple(choices)
        self.evidence = dict(evidence or {})

    def format_choices(self) -> list[str]:
        """Return one indented line per choice, with the flags that apply it."""
        return [f"  {choice.format_flags()}: {choice.label}" for choice in self.choices]

    def __str__(self) -> str:
        return "\n".join([self.question, *self.format_choices()])


class PermissionDeniedError(WedgeError):
    """The user's role does not permit the operation."""


class DatabaseUnavailableError(WedgeError):
    """The workspace database is unreachable or full. A retry may succeed."""


class ConflictError(WedgeError):
    """A concurrent write changed the target first, so the operation changed nothing."""


class DamagedFileError(WedgeError):
    """A file in the workspace is truncated, altered or missing, and cannot be rebuilt."""


class CancelledError(Exception):
    """Raised by a progress callback to cancel the job that called it."""


def format_examples(values: Collection[object], max_count: int = 5) -> str:
    """Format the first `max_count` values for an error message: `'a', 'b' and 7 more`."""
    examples = ", ".join(
        repr(value[:60]) if isinstance(value, str) else str(value)
        for value in islice(values, max_count)
    )
    omitted_count = len(values) - max_count
    return f"{examples} and {omitted_count:,} more" if omitted_count > 0 else examples


def validate_choices(name: str, values: Iterable[object], choices: Collection[object]) -> None:
    """Raise `WedgeError` if any of `values`, given for the option `name`, is not in `choices`."""
    if invalid_values := set(values) - set(choices):
        raise WedgeError(
            f"Unknown {name} {format_examples(invalid_values)}. "
            f"Choose from {format_examples(choices, 20)}."
        )
