"""The arguments and options that several commands share, as decorators."""

from collections.abc import Callable
from pathlib import Path

import click

CommandFunction = Callable[..., None]
Decorator = Callable[[CommandFunction], CommandFunction]

# Readers report an unreadable file themselves, with a better message than click's.
PATH = click.Path(path_type=Path, readable=False)
DATE_ORDER = click.Choice(["day-first", "month-first", "year-first"])


def _combine_decorators(*decorators: Decorator) -> Decorator:
    def apply_all(function: CommandFunction) -> CommandFunction:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply_all


dataset_argument = click.argument("dataset")
encoding_option = click.option(
    "--encoding", default="utf-8", show_default=True, help="Of CSV files."
)
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True
)
device_option = click.option(
    "--device", default="auto", show_default=True, help="auto, cpu, cuda or cuda:N."
)
groups_option = click.option(
    "--groups",
    "groups_path",
    type=PATH,
    help="Columns group,id and optionally label (suspicious or fine).",
)
top_option = click.option(
    "--top",
    "top_k",
    type=click.IntRange(0, 10_000),
    default=20,
    show_default=True,
    metavar="K",
    help="How many accounts are printed, given reasons, and reported.",
)
yes_option = click.option(
    "--yes", "is_confirmed", is_flag=True, help="Do not ask for confirmation."
)
verdicts_from_option = click.option(
    "--verdicts-from",
    metavar="COLUMN",
    help="An outcome column, where 1 is fraud; or a side table of outcomes.",
)
verdict_options = _combine_decorators(
    click.option(
        "--verdicts",
        "verdicts_path",
        type=PATH,
        help="Columns id,verdict (fraud, cleared or unsure), and perhaps a date.",
    ),
    click.option("--verdict-id", metavar="COLUMN", help="The verdict table's account id column."),
    click.option("--verdict-column", metavar="COLUMN", help="The verdict table's verdict column."),
)

events_argument = click.argument("events", nargs=-1, required=True)
source_options = _combine_decorators(
    click.option("--query", metavar="SQL", help="The SELECT to run, if EVENTS is a database URL."),
    click.option("--nodes", metavar="FILE", help="A table of account attributes."),
    click.option("--nodes-query", metavar="SQL", help="The same, from --nodes or EVENTS as a URL."),
    click.option("--sheet", help="The sheet of a workbook that has the events."),
    click.option("--node-sheet", help="The sheet that has the accounts."),
    click.option(
        "--side-table",
        "side_tables",
        metavar="[NAME=]FILE",
        multiple=True,
        help="A table by account or event id, such as logins or chargebacks. Repeatable.",
    ),
    click.option(
        "--side-query",
        "side_queries",
        metavar="NAME=SQL",
        multiple=True,
        help="The same, from --side-table NAME=URL or EVENTS as a URL.",
    ),
    click.option(
        "--side-schema",
        metavar="NAME.OPTION=VALUE",
        multiple=True,
        help="How to read one: purpose, key, time, amount, sheet, use.COLUMN and more. Repeatable.",
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="Settles numbers such as 1,234."),
    click.option("--dates", type=DATE_ORDER, help="Settles dates such as 01/02/2025."),
    click.option("--timezone", metavar="ZONE", help="Of times that name none, as Europe/Paris."),
    click.option(
        "--rates",
        metavar="FILE|CODE=RATE",
        multiple=True,
        help="Convert currencies: a table of currency and rate, or EUR=1.08. Repeatable.",
    ),
    click.option(
        "--main-currency", metavar="CODE", help="Keep currencies apart, with this as the amount's."
    ),
    click.option(
        "--id-spellings",
        type=click.Choice(["merge", "keep"]),
        help="Whether ids that differ only in letter case or spaces are one account.",
    ),
    click.option(
        "--placeholders",
        type=click.Choice(["empty", "id"]),
        help="Whether a party such as N/A is an empty cell or an id.",
    ),
    click.option(
        "--header/--no-header", default=None, help="Whether the events' first row names columns."
    ),
    encoding_option,
)
filter_options = _combine_decorators(
    click.option(
        "--ignore", metavar="COLUMN", multiple=True, help="Leave a column out. Repeatable."
    ),
    click.option(
        "--mute",
        metavar="ID",
        multiple=True,
        help="Leave out a known-good account, item or link value. Repeatable.",
    ),
    click.option("--since", metavar="DATE", help="Only events from this year, month or day on."),
    click.option(
        "--until", metavar="DATE", help="Only events up to and including this year, month or day."
    ),
)
executor_options = _combine_decorators(
    click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler to prepare and score on."),
    click.option("--scratch", metavar="FOLDER", help="For working files; shared, on a cluster."),
)
_schema_options = _combine_decorators(
    click.option(
        "--kind",
        type=click.Choice(["reviews", "transactions", "cards", "graph"]),
        help="Guessed if not given, as are the columns.",
    ),
    click.option(
        "--source",
        metavar="COLUMN",
        multiple=True,
        help="The reviewer, sender or customer. Repeat it for a bank and an account.",
    ),
    click.option(
        "--target", metavar="COLUMN", multiple=True, help="The item, recipient or merchant."
    ),
    click.option("--rating", metavar="COLUMN", multiple=True),
    click.option(
        "--amount", metavar="COLUMN", multiple=True, help="Repeat it for money out and money in."
    ),
    click.option(
        "--time", metavar="COLUMN", multiple=True, help="Repeat it for a date, a time and a zone."
    ),
    click.option(
        "--node-id", metavar="COLUMN", multiple=True, help="The account table's id column."
    ),
    click.option(
        "--side",
        type=click.Choice(["source", "target"]),
        help="In reviews and card payments, who is ranked.  [default: source]",
    ),
    click.option("--direction", metavar="COLUMN", help="Says debit or credit, for the source."),
    click.option("--outgoing", metavar="VALUE", help="The --direction in which the source pays."),
    click.option(
        "--sign",
        type=click.Choice(["negative-out", "positive-out", "ignore", "keep"]),
        help="Which amounts the source pays; or absolute values; or negative ones are refunds.",
    ),
    click.option("--currency", metavar="COLUMN", help="The amount's currency."),
    click.option(
        "--schema", type=PATH, help="A reading that `wedge inspect --save-schema` has written."
    ),
    click.option(
        "--use",
        metavar="COLUMN=USE",
        multiple=True,
        help="number, category, link, text, date or 'event id'. Repeatable.",
    ),
)
# Together with `events_argument`, the `load_options` that `inputs.load_study` takes.
loading_options = _combine_decorators(
    source_options, _schema_options, filter_options, executor_options
)
