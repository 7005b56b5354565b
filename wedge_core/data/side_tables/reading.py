"""From the sources of side tables to `SideTable`s: name, read, infer and parse them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from wedge_core.data.column_schema import ColumnSchema, ColumnType
from wedge_core.data.dataset import Dataset
from wedge_core.data.file_overlap import drop_duplicate_files
from wedge_core.data.import_report import NoteCollector
from wedge_core.data.outcomes import get_flag_meaning
from wedge_core.data.side_tables.inference import infer_side_schema, list_link_columns
from wedge_core.data.side_tables.parsing import parse_side_table
from wedge_core.data.side_tables.questions import create_choice
from wedge_core.data.side_tables.schema import SideTableSchema, validate_table_name
from wedge_core.data.side_tables.table import SideTable
from wedge_core.data.sources import File, TableSource, read_table
from wedge_core.data.tables import align_column_names, find_column, normalize_name
from wedge_core.errors import AmbiguousInputError, WedgeError, format_examples

# Named sources, or files that are named after themselves.
type SideSources = Mapping[str, TableSource] | Sequence[str | File] | str | File

# The questions about these options are answered for one table, whose format may be its own.
_FORMAT_OPTIONS = {"decimal", "dates"}


def name_side_sources(sources: SideSources) -> dict[str, TableSource]:
    """Return `sources` by name. A file without one gets its own: `logins` for `logins.csv.gz`."""
    if isinstance(sources, Mapping):
        names, values = list(sources), list(sources.values())
    else:
        values = list(sources) if isinstance(sources, list | tuple) else [sources]
        names = list(map(get_default_name, values))
    for index, name in enumerate(names):
        validate_table_name(name)
        if normalize_name(name) in map(normalize_name, names[:index]):
            raise WedgeError(f"Two side tables are named {name!r}. Give each its own name.")
    return dict(zip(names, values, strict=True))


def get_default_name(source: object) -> str:
    """Return the name of the file, directory or upload `source`, up to its first dot."""
    path = source if isinstance(source, str | Path) else getattr(source, "name", None)
    if not isinstance(path, str | Path) or isinstance(source, pd.DataFrame) or "://" in str(path):
        raise WedgeError(
            'A side table that is not a file needs a name: write side_tables={"logins": table}, '
            "or in the shell NAME=URL (--side-table)."
        )
    return Path(path).name.partition(".")[0].replace("=", " ").strip()


def read_side_tables(
    sources: Mapping[str, TableSource],
    dataset: Dataset,
    overrides: Mapping[str, SideTableSchema],
    encoding: str = "utf-8",
) -> tuple[list[SideTable], list[str]]:
    """Read and parse `sources`; see `parse_side_tables`."""
    stored_schemas = {name: table.schema for name, table in dataset.side_tables.items()}
    schemas = stored_schemas | {name: schema for name, schema in overrides.items() if schema.sheet}
    return parse_side_tables(read_unparsed_tables(sources, schemas, encoding), dataset, overrides)


def read_unparsed_tables(
    sources: Mapping[str, TableSource], schemas: Mapping[str, SideTableSchema], encoding: str
) -> dict[str, pd.DataFrame]:
    """Read each of `sources`, from the sheet that its schema names."""
    tables = {}
    for name, source in sorted(name_side_sources(sources).items()):
        with _name_errors(name):
            sheet = schemas[name].sheet if name in schemas else None
            tables[name] = read_table(source, encoding, sheet=sheet)
    return tables


def attach_side_tables(
    dataset: Dataset,
    tables: Mapping[str, pd.DataFrame],
    overrides: Mapping[str, SideTableSchema],
    ignore: Collection[str] = (),
) -> Dataset:
    """Return `dataset` with the unparsed `tables`, except for evidence that `ignore` names."""
    parsed_tables, notes = parse_side_tables(tables, dataset, overrides)
    if not parsed_tables:
        return dataset
    ignored_names = set(map(normalize_name, ignore))
    dataset = replace(dataset, report=replace(dataset.report, notes=dataset.report.notes + notes))
    return dataset.with_side_tables(
        table
        for table in parsed_tables
        if not table.is_evidence or normalize_name(table.name) not in ignored_names
    )


def parse_side_tables(
    tables: Mapping[str, pd.DataFrame], dataset: Dataset, overrides: Mapping[str, SideTableSchema]
) -> tuple[list[SideTable], list[str]]:
    """Return the parsed `tables`, and the notes on them.

    A table that `dataset` has already is read as before, in any number and date format. The schema
    of another is inferred, as far as `overrides` leaves it open.
    """
    # A schema file may describe more tables than were given. Other options may be misspelt.
    partial_names = {name for name, schema in overrides.items() if not schema.is_complete}
    if unknown_names := partial_names - tables.keys() - dataset.side_tables.keys():
        raise WedgeError(
            f"There are options for the side table {format_examples(sorted(unknown_names))}, but "
            "no such table was given (--side-table)."
        )
    parsed_tables = []
    all_notes = []
    for name, table in tables.items():
        notes = NoteCollector()
        schema = overrides.get(name, SideTableSchema())
        with _name_errors(name):
            rows = drop_duplicate_files(table, notes)
            if stored := dataset.side_tables.get(name):
                schema = replace(
                    stored.schema,
                    decimal=schema.decimal or stored.schema.decimal,
                    dates=schema.dates or stored.schema.dates,
                )
            else:
                # `Device ID` is the relation `device_id` of the tables before it.
                rows = align_column_names(rows, list_link_columns(dataset))
                schema = infer_side_schema(name, rows, dataset, schema, notes)
            parsed_tables.append(parse_side_table(name, rows, schema, dataset, notes))
        dataset = dataset.with_side_tables([*dataset.side_tables.values(), parsed_tables[-1]])
        all_notes += [f"Side table {name!r}: {note}" for note in notes.format_notes()]
    return parsed_tables, all_notes


def split_column_options(
    schema: ColumnSchema, tables: Mapping[str, pd.DataFrame], main_columns: Collection[str]
) -> tuple[ColumnSchema, dict[str, SideTableSchema]]:
    """Apply `schema.use` and `schema.ignore`, as `COLUMN` or `TABLE.COLUMN`, to the side `tables`.

    Args:
        main_columns: The columns of the events and of the account table.

    Returns:
        `schema` without side tables and without the names that only they have, and their overrides.
    """
    overrides = dict(schema.side_tables)
    side_names = set(map(normalize_name, tables))
    ignored_types: dict[str, ColumnType] = dict.fromkeys(schema.ignore, "nothing")
    for name, column_type in {**schema.use, **ignored_types}.items():
        for table_name, table in tables.items():
            column = find_column(table, name.removeprefix(f"{table_name}."))
            if column is None:
                continue
            side_names.add(normalize_name(name))
            side_schema = overrides.get(table_name, SideTableSchema())
            # An outcome column is ignored to make it the truth, so it remains a table's verdict.
            is_outcome_flag = column_type == "nothing" and get_flag_meaning(column) is not None
            is_declared = column in side_schema.use or column in side_schema.role_columns.values()
            if not is_outcome_flag and (name in schema.ignore or not is_declared):
                overrides[table_name] = side_schema.with_column_type(column, column_type)
    side_names -= set(map(normalize_name, main_columns))
    main_schema = replace(
        schema,
        use={
            name: use for name, use in schema.use.items() if normalize_name(name) not in side_names
        },
        ignore=tuple(name for name in schema.ignore if normalize_name(name) not in side_names),
        side_tables={},
    )
    return main_schema, overrides


@contextmanager
def _name_errors(name: str) -> Iterator[None]:
    """Prefix an error with the name of the side table that it concerns."""
    try:
        yield
    except AmbiguousInputError as error:
        choices = [
            create_choice(name, choice.label, choice.options)
            if choice.options.keys() <= _FORMAT_OPTIONS
            else choice
            for choice in error.choices
        ]
        question = f"Side table {name!r}: {error.question}"
        raise AmbiguousInputError(question, choices, error.evidence) from error
    except WedgeError as error:
        message = str(error).replace("(--sheet)", f"(--side-schema {name}.sheet=SHEET)")
        for role in ("time", "amount"):
            message = message.replace(f"(--{role})", f"(--side-schema {name}.{role}=COLUMN)")
        raise WedgeError(f"Side table {name!r}: {message}") from error
