"""The options that say how outcomes are coded, and which columns were known before them."""

from collections.abc import Callable

import click

CommandFunction = Callable[..., None]

known_before_option = click.option(
    "--known-before",
    metavar="COLUMN",
    multiple=True,
    help="Use this column even if it gives the labels away. Repeatable.",
)
_bad_value_option = click.option(
    "--bad-value",
    "bad_values",
    metavar="VALUE",
    multiple=True,
    help="The outcome column's value for fraud, if that is not 1 or yes. Repeatable.",
)
_good_value_option = click.option(
    "--good-value",
    "good_values",
    metavar="VALUE",
    multiple=True,
    help="Its value for no fraud; other values then count as unknown. Repeatable.",
)


def outcome_value_options(function: CommandFunction) -> CommandFunction:
    """Add the parameters `bad_values` and `good_values`, the fields of `OutcomeValues`."""
    return _bad_value_option(_good_value_option(function))
