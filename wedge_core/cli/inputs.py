"""Read the files and queries that a command's options name.

`load_options` maps the parameter names of `options.loading_options`, and `events`, to their values.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wedge_core.cli.output import print_import_report, print_message
from wedge_core.errors import WedgeError
from wedge_core.formatting import format_count

if TYPE_CHECKING:
    import pandas as pd

    from wedge_core.analysis.study import Study
    from wedge_core.data.labels import Verdict
    from wedge_core.data.outcomes import OutcomeValues
    from wedge_core.data.sources import TableSource
    from wedge_core.executors import ProgressCallback

LoadOptions = Mapping[str, Any]


def load_study(load_options: LoadOptions, progress: ProgressCallback) -> Study:
    """Load the data, and print how it was read."""
    from wedge_core.api import load
    from wedge_core.data.side_tables.summary import describe_side_table

    events, nodes = get_table_sources(load_options)
    study = load(
        events if len(events) > 1 else events[0],
        nodes,
        cluster=load_options["cluster"],
        scratch=load_options["scratch"],
        progress=progress,
        **get_reader_options(load_options),
        schema=load_options["schema"],
        **get_schema_options(load_options),
        **get_side_options(load_options),
        **get_filter_options(load_options),
    )
    dataset = study.dataset
    account_count = format_count(len(dataset.accounts), "account")
    sentences = [describe_side_table(dataset, table) for table in dataset.side_tables.values()]
    print_import_report(study.report, " ".join([f"{account_count}. {dataset.schema}", *sentences]))
    return study


def get_table_sources(load_options: LoadOptions) -> tuple[list[TableSource], TableSource | None]:
    """Return the sources of the events, and that of the account table."""
    from wedge_core.data.readers.query import Query

    events = list(load_options["events"])
    nodes = load_options["nodes"]
    if nodes is None and load_options["node_sheet"]:
        nodes = events[0]
    if nodes_query := load_options["nodes_query"]:
        nodes = Query(nodes or events[0], nodes_query)
    if query := load_options["query"]:
        if len(events) > 1:
            raise WedgeError("--query goes with one database URL, and no files.")
        return [Query(events[0], query)], nodes
    return events, nodes


def get_reader_options(load_options: LoadOptions) -> dict[str, Any]:
    """Return the keyword arguments of `Workspace.delivery`."""
    return {name: load_options[name] for name in ("encoding", "sheet", "node_sheet", "header")}


def get_value_options(load_options: LoadOptions) -> dict[str, Any]:
    """Return the `ColumnSchema` fields among `options.source_options`; None if not given."""
    from wedge_core.data.currencies import read_rates

    rates: dict[str, object] = {}
    for value in load_options["rates"]:
        currency, separator, rate = value.partition("=")
        rates |= {currency: rate} if separator and not Path(value).exists() else read_rates(value)
    names = ("decimal", "dates", "timezone", "main_currency", "id_spellings", "placeholders")
    return {name: load_options[name] for name in names} | {"rates": rates}


def get_schema_options(load_options: LoadOptions) -> dict[str, Any]:
    """Return the keyword arguments of `build_schema`; None if not given."""
    repeatable = ("source", "target", "rating", "amount", "time", "node_id", "ignore")
    single = ("kind", "side", "direction", "outgoing", "sign", "currency")
    return {
        **{name: load_options[name] or None for name in repeatable},
        **{name: load_options[name] for name in single},
        **get_value_options(load_options),
        "use": _parse_column_types(load_options["use"]),
    }


def get_side_options(load_options: LoadOptions) -> dict[str, Any]:
    """Return the arguments `side_tables` and `side_schema` of `load`."""
    from wedge_core.data.readers.query import Query

    locations: dict[str, list[str]] = {}
    for name, location in map(_split_side_table, load_options["side_tables"]):
        locations.setdefault(name, []).append(location)
    sources: dict[str, TableSource] = dict(locations)
    for name, query in (_split_assignment("side-query", a) for a in load_options["side_queries"]):
        urls = locations.get(name) or load_options["events"]
        if len(urls) != 1:
            raise WedgeError(f"--side-query {name} needs one URL: --side-table {name}=URL.")
        sources[name] = Query(urls[0], query)
    side_schema = dict(_split_assignment("side-schema", a) for a in load_options["side_schema"])
    return {"side_tables": sources, "side_schema": side_schema}


def get_filter_options(load_options: LoadOptions) -> dict[str, Any]:
    """Return keyword arguments of `DatasetFilter.from_text`. `ignore` belongs to the schema."""
    return {name: load_options[name] for name in ("mute", "since", "until")}


def list_input_paths(load_options: LoadOptions) -> list[Path]:
    """Return the local files and directories among the sources."""
    side_paths = [location for _, location in map(_split_side_table, load_options["side_tables"])]
    names = (*load_options["events"], load_options["nodes"], *load_options["rates"], *side_paths)
    paths = [Path(name) for name in names if name and "://" not in name]
    return [*paths, *filter(None, [load_options.get("schema")])]


def read_verdict_file(
    path: Path,
    encoding: str,
    accounts: pd.Index,
    id_column: str | None,
    verdict_column: str | None,
    named_values: OutcomeValues | None = None,
) -> dict[str, Verdict]:
    """Read the verdicts at `path`, and print which columns were used."""
    from wedge_core.data.sources import read_table
    from wedge_core.data.verdict_table import VerdictColumns, VerdictTable

    columns = VerdictColumns(id_column, verdict_column, named_values=named_values)
    table = VerdictTable.from_table(read_table(path, encoding), accounts, columns)
    verdicts = table.parse_verdicts()
    print_message(table.describe_columns(with_dates=False))
    return verdicts


def _split_side_table(argument: str) -> tuple[str, str]:
    """Return the name and the location in a value of `--side-table`. A path may contain `=`."""
    from wedge_core.data.side_tables.reading import get_default_name

    name, separator, location = argument.partition("=")
    if separator and "/" not in name and not os.path.lexists(argument):
        return name.strip(), location
    return get_default_name(argument), argument


def _split_assignment(option: str, assignment: str) -> tuple[str, str]:
    name, separator, value = assignment.partition("=")
    if not separator:
        example = "logins.key=user" if option == "side-schema" else "'logins=SELECT ...'"
        raise WedgeError(f"Write --{option} with '=', such as {example}, not {assignment!r}.")
    return name.strip(), value


def _parse_column_types(assignments: Iterable[str]) -> dict[str, str]:
    """Parse the values of `--use`. A column's name may itself contain `=`."""
    column_types = {}
    for assignment in assignments:
        column, separator, column_type = assignment.rpartition("=")
        if not separator:
            raise WedgeError(f"Write --use as COLUMN=USE, such as device=link, not {assignment!r}.")
        column_types[column.strip()] = column_type.strip().lower()
    return column_types
