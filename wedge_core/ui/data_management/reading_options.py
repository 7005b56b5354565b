"""The options of a reading as one flat mapping, so that a later choice overrides an earlier one.

A key is an option of `wedge_core.load`, or one entry of a mapping: `use.fee`, `rates.EUR`,
`side_schema.logins.key`. An excluded column has the type "nothing". A value of None is inferred.
"""

from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

from wedge_core.data.column_schema import COLUMN_ROLES, ColumnSchema
from wedge_core.data.side_tables.schema import apply_side_options

type ReadingOptions = dict[str, Any]

_SCHEMA_OPTIONS = tuple(field.name for field in fields(ColumnSchema) if field.name != "side_tables")
_MAPPING_OPTIONS = ("use", "rates", "side_schema", "parse_hints")
_COLUMN_OPTIONS = (*COLUMN_ROLES, "node_id", "direction", "currency")


def flatten_options(options: Mapping[str, Any]) -> ReadingOptions:
    """Flatten keyword arguments of `wedge_core.load`, such as those of a `Choice`."""
    flat_options: ReadingOptions = {}
    for name, value in options.items():
        if name in _MAPPING_OPTIONS:
            flat_options |= {f"{name}.{key}": item for key, item in value.items()}
        elif name != "ignore" and value is not None:
            flat_options[name] = value
    ignored_columns = list_column_names(options.get("ignore"))
    return flat_options | {f"use.{column}": "nothing" for column in ignored_columns}


def flatten_schema(schema: ColumnSchema) -> ReadingOptions:
    return flatten_options({name: getattr(schema, name) for name in _SCHEMA_OPTIONS})


def get_entries(options: ReadingOptions, name: str) -> dict[str, Any]:
    """Return the mapping `name` of `options`, such as the types by column for "use"."""
    return {
        key.removeprefix(f"{name}."): value
        for key, value in options.items()
        if key.startswith(f"{name}.") and value is not None
    }


def get_keyword_options(options: ReadingOptions) -> dict[str, Any]:
    """Return `side_schema` and the fields of `ColumnSchema` that `options` set."""
    keywords = {name: options[name] for name in _SCHEMA_OPTIONS if options.get(name) is not None}
    # A column that was given a role keeps it, and its type applies again once it has none.
    role_columns = {
        column
        for name in (*COLUMN_ROLES, "node_id", "direction")
        for column in list_column_names(options.get(name))
    }
    types = {
        name: use for name, use in get_entries(options, "use").items() if name not in role_columns
    }
    collections = {name: get_entries(options, name) for name in _MAPPING_OPTIONS} | {
        "use": {name: use for name, use in types.items() if use != "nothing"},
        "ignore": tuple(name for name, use in types.items() if use == "nothing"),
    }
    return keywords | {name: value for name, value in collections.items() if value}


def select_schema_options(values: Mapping[str, Any]) -> ReadingOptions:
    """Return the entries of `values` that set a field of `ColumnSchema`."""
    return {key: item for key, item in values.items() if key.partition(".")[0] in _SCHEMA_OPTIONS}


def build_overrides(options: ReadingOptions) -> ColumnSchema:
    """Return the schema in which only `options` are set."""
    keywords = get_keyword_options(options)
    side_tables = apply_side_options({}, keywords.pop("side_schema", {}))
    return ColumnSchema(**keywords, side_tables=side_tables)


def select_applicable_options(options: ReadingOptions, columns: Collection[str]) -> ReadingOptions:
    """Return `options` without those that name a column which is not among `columns`."""

    def list_required_columns(key: str) -> tuple[str, ...]:
        name, _, entry = key.partition(".")
        if name == "use":
            return (entry,)
        return list_column_names(options[key]) if name in _COLUMN_OPTIONS else ()

    return {
        key: value
        for key, value in options.items()
        if all(column in columns for column in list_required_columns(key))
    }


def list_column_names(value: str | Collection[str] | None) -> tuple[str, ...]:
    """Normalize an option that names no column, one, or several."""
    return tuple(filter(None, [value] if isinstance(value, str) else value or ()))
